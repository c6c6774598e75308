//===- PtxasLog.cpp - Read what ptxas prints ------------------------------===//

#include "PtxasLog.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;

/// The number in front of \p Unit: 8 in "8 bytes smem". 0 if there is none.
static uint64_t getCount(StringRef Line, StringRef Unit) {
  size_t End = Line.find(Unit);
  if (End == StringRef::npos)
    return 0;
  StringRef Before = Line.take_front(End).rtrim();
  uint64_t Count = 0;
  Before.substr(Before.find_last_not_of("0123456789") + 1)
      .getAsInteger(10, Count);
  return Count;
}

/// The name behind the last \p Intro, with or without quotes.
static StringRef getName(StringRef Line, StringRef Intro) {
  return Line.rsplit(Intro).second.ltrim("' ").take_while(
      [](char C) { return isAlnum(C) || C == '_' || C == '$' || C == '%'; });
}

/// 7506 for a line with "(C7506)". 0 if it has no code.
static unsigned getCode(StringRef Line) {
  unsigned Code = 0;
  Line.split("(C").second.split(')').first.getAsInteger(10, Code);
  return Code;
}

Assembly tilefit::parseAssemblerLog(std::string Log) {
  Assembly Result{.Log = std::move(Log)};
  for (StringRef Line : split(Result.Log, '\n')) {
    if (StringRef Name = getName(Line, "Function properties for ");
        !Name.empty()) {
      Result.Functions.push_back({Name.str()});
    } else if (unsigned Code = getCode(Line)) {
      Result.Notes.push_back({Code, Line.split(") ").second.trim().str(),
                              getName(Line, " function ").str()});
    } else if (Result.Functions.empty()) {
      continue;
    } else if (Line.contains("bytes spill stores")) {
      Result.Functions.back().SpillStores =
          getCount(Line, "bytes spill stores");
      Result.Functions.back().SpillLoads = getCount(Line, "bytes spill loads");
      Result.Functions.back().Stack = getCount(Line, "bytes stack frame");
    } else if (Line.contains(": Used ")) {
      Result.Functions.back().Registers = getCount(Line, "registers");
      Result.Functions.back().StaticShared = getCount(Line, "bytes smem");
      Result.Functions.back().Barriers = getCount(Line, "barriers");
      Result.Functions.back().Stack =
          std::max(Result.Functions.back().Stack,
                   getCount(Line, "bytes cumulative stack size"));
    }
  }
  return Result;
}

std::vector<Complaint> tilefit::findComplaints(StringRef Log) {
  std::vector<Complaint> Complaints;
  for (StringRef Line : split(Log, '\n')) {
    auto [Head, Message] = Line.split(" : ");
    Head = Head.rtrim();
    if ((!Head.ends_with("error") && !Head.ends_with("fatal")) ||
        Message.contains("aborted due to errors"))
      continue;
    Complaint C{.Message = Message.trim(), .Code = getCode(Message)};
    if (Head.rsplit(", line ").second.consumeInteger(10, C.Line))
      Message.split(" at line ").second.consumeInteger(10, C.Line);
    Complaints.push_back(C);
  }
  return Complaints;
}

std::string tilefit::dropStatistics(StringRef Log) {
  std::string Rest;
  for (StringRef Line : split(Log, '\n')) {
    bool IsInfo = Line.contains(" info    : ") && !Line.contains("(C") &&
                  !Line.contains("Advisory");
    if (!Line.empty() && !IsInfo && !Line.contains("bytes stack frame,"))
      Rest += Line.str() + "\n";
  }
  return Rest;
}
