//===- Zip.cpp - Read the members of a wheel ------------------------------===//
//
// LLVM has no reader for zip files. This one follows the central directory, as
// pip does, and holds each member to the size and checksum that it declares.
//
//===----------------------------------------------------------------------===//

#include "Readers.h"
#include "Support/Files.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/raw_ostream.h"

#define ZLIB_CONST
#include <zlib.h>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::inputs;

namespace {

struct Member {
  StringRef Name, Packed;
  uint64_t Size = 0;
  uint32_t Checksum = 0;
  bool IsDeflated = false, IsSupported = false;
};

} // namespace

/// A little-endian field, or 0 if it lies beyond \p Bytes.
static uint64_t getField(StringRef Bytes, uint64_t Offset, unsigned Size) {
  return DataExtractor(Bytes, /*IsLittleEndian=*/true, 8)
      .getUnsigned(&Offset, Size);
}

static Expected<std::vector<Member>> readDirectory(StringRef Bytes,
                                                   Allowance &Room) {
  auto Damaged = [] { return createStringError("the zip file is damaged"); };
  StringRef Tail = Bytes.take_back(UINT16_MAX + 42);
  size_t End = Tail.rfind("PK\5\6");
  if (End == StringRef::npos || Tail.size() - End < 22)
    return Damaged();
  uint64_t Count = getField(Tail, End + 10, 2);
  uint64_t Start = getField(Tail, End + 16, 4);
  if (End >= 20 && Tail.substr(End - 20).starts_with("PK\6\7")) {
    StringRef Zip64 = Bytes.substr(getField(Tail, End - 12, 8));
    if (!Zip64.starts_with("PK\6\6"))
      return Damaged();
    Count = getField(Zip64, 32, 8);
    Start = getField(Zip64, 48, 8);
  }

  std::vector<Member> Members;
  for (StringRef Entry = Bytes.substr(Start); Count; --Count) {
    if (!Entry.starts_with("PK\1\2") || Entry.size() < 46)
      return Damaged();
    uint64_t NameSize = getField(Entry, 28, 2);
    uint64_t ExtraSize = getField(Entry, 30, 2);
    // The size, the packed size and the offset. Zip64 has those that overflow.
    uint64_t Fields[] = {getField(Entry, 24, 4), getField(Entry, 20, 4),
                         getField(Entry, 42, 4)};
    StringRef Extra = Entry.substr(46 + NameSize, ExtraSize);
    while (!Extra.empty() && getField(Extra, 0, 2) != 1)
      Extra = Extra.substr(4 + getField(Extra, 2, 2));
    Extra = Extra.substr(4);
    for (uint64_t &Field : Fields) {
      if (Field != UINT32_MAX)
        continue;
      Field = getField(Extra, 0, 8);
      Extra = Extra.substr(8);
    }
    auto [Size, PackedSize, Offset] = Fields;
    // Members may overlap, so even those that come to nothing have a price.
    if (Error E = Room.spend(std::max({Size, PackedSize, uint64_t(4096)})))
      return E;

    StringRef Local = Bytes.substr(Offset);
    if (!Local.starts_with("PK\3\4"))
      return Damaged();
    uint64_t Method = getField(Entry, 10, 2);
    bool IsEncrypted = getField(Entry, 8, 2) & 1;
    Members.push_back(
        {Entry.substr(46, NameSize),
         Local.substr(30 + getField(Local, 26, 2) + getField(Local, 28, 2),
                      PackedSize),
         Size, uint32_t(getField(Entry, 16, 4)), Method == Z_DEFLATED,
         !IsEncrypted && (Method == 0 || Method == Z_DEFLATED)});
    Entry = Entry.substr(46 + NameSize + ExtraSize + getField(Entry, 32, 2));
  }
  return Members;
}

/// Writes the first \p Limit bytes of \p M, or as many as can be read.
static void unpack(const Member &M, uint64_t Limit, raw_ostream &OS) {
  if (!M.IsDeflated) {
    OS << M.Packed.take_front(Limit);
    return;
  }
  z_stream Stream{};
  if (inflateInit2(&Stream, -MAX_WBITS) != Z_OK)
    return;
  scope_exit Close([&] { inflateEnd(&Stream); });
  std::vector<char> Chunk(std::min<uint64_t>(Limit, 1 << 20));
  for (int Status = Z_OK; Status == Z_OK && Stream.total_out < Limit;) {
    StringRef Rest = M.Packed.substr(Stream.total_in, UINT32_MAX);
    Stream.next_in = Rest.bytes_begin();
    Stream.avail_in = Rest.size();
    size_t Wanted = std::min<uint64_t>(Chunk.size(), Limit - Stream.total_out);
    Stream.next_out = reinterpret_cast<Bytef *>(Chunk.data());
    Stream.avail_out = Wanted;
    Status = inflate(&Stream, Z_NO_FLUSH);
    OS.write(Chunk.data(), Wanted - Stream.avail_out);
  }
}

/// A library may be larger than the memory at hand, so it goes through a file.
static Expected<std::unique_ptr<MemoryBuffer>> extract(const Member &M) {
  Expected<ScratchFile> File = ScratchFile::create("member");
  if (!File)
    return File.takeError();
  std::error_code EC;
  if (raw_fd_ostream OS(File->getPath(), EC); !EC) {
    unpack(M, M.Size + 1, OS);
    OS.close();
    EC = OS.error();
    OS.clear_error();
  }
  if (EC)
    return createStringError("cannot write a temporary file: " + EC.message());
  auto Contents = mapFile(File->getPath());
  if (!Contents)
    return Contents;
  StringRef Bytes = (*Contents)->getBuffer();
  if (Bytes.size() != M.Size ||
      crc32_z(0, Bytes.bytes_begin(), Bytes.size()) != M.Checksum)
    return createStringError("it lacks the size or checksum that it declares");
  return Contents;
}

Error inputs::forEachZipMember(
    StringRef Bytes, Allowance &Room,
    function_ref<bool(StringRef, StringRef)> IsWanted,
    function_ref<void(StringRef, Expected<StringRef>)> Visit) {
  Expected<std::vector<Member>> Members = readDirectory(Bytes, Room);
  if (!Members)
    return Members.takeError();
  if (!all_of(*Members, [](const Member &M) { return M.IsSupported; }))
    return createStringError(
        "it is encrypted, or packed by another method than deflate");
  for (const Member &M : *Members) {
    if (Room.isSpent())
      break;
    std::string Start;
    raw_string_ostream OS(Start);
    constexpr uint64_t Enough = 512;
    unpack(M, Enough, OS);
    if (Start.size() >= std::min(Enough, M.Size) && !IsWanted(M.Name, Start))
      continue;
    if (auto Contents = extract(M))
      Visit(M.Name, (*Contents)->getBuffer());
    else
      Visit(M.Name, Contents.takeError());
  }
  return Error::success();
}
