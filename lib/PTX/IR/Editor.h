//===- Editor.h - Change a PTX function -------------------------*- C++ -*-===//
//
// A transform looks at a view of the function, which stays as it is, and makes
// its edits here. To see their result, it commits them: the function is printed
// and read again, so a view always means what its text means.
//
//   StatementId Copy = E.clone(Def, E.before(Use));
//   std::string Temp = E.addRegister("%again", "b32");
//   E.renameResult(Copy, Reg, Temp);
//   E.renameInputs(Use, Reg, Temp);
//
// The editor sees to the text: what no edit touches prints byte for byte, and
// each statement keeps its `.loc`. Whether an edit is legal is the transform's
// business; see FunctionAnalyses.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_IR_EDITOR_H
#define TILEFIT_LIB_PTX_IR_EDITOR_H

#include "Printer.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/StringSaver.h"
#include <map>

namespace tilefit::ptx {

/// Names a statement for as long as its editor lives.
enum class StatementId : unsigned {};

class Editor {
public:
  /// A statement of the view, or any statement by its id.
  class Ref {
  public:
    Ref(const Statement &S) : Viewed(&S) {}
    Ref(StatementId Id) : Id(Id) {}

  private:
    friend class Editor;
    const Statement *Viewed = nullptr;
    StatementId Id{};
  };

  /// The place just before some statement, which must not have been erased.
  /// What is put there comes in the order of the calls.
  enum class Position : unsigned {};

  /// \p F has a body, or is inline asm.
  Editor(const Module &M, const Function &F);

  /// The view: the function as it was at the last commit.
  const Function &getFunction() const { return *View; }
  StatementId getId(Ref S) const;
  /// Null if the view does not have it.
  const Statement *getStatement(StatementId Id) const;
  /// The statement of the input that \p S is or was made from, for findings.
  /// Null if there is none.
  const Statement *getSource(Ref S) const { return get(S).Source; }

  Position before(Ref S) const { return Position(getId(S)); }
  Position after(Ref S) const { return Position(get(S).Next); }
  Position atEnd() const { return Position(getSentinel()); }

  /// \p Text is one statement. It takes the source and the `.loc` of \p Like.
  StatementId insert(Position At, const llvm::Twine &Text,
                     std::optional<Ref> Like = std::nullopt);
  /// Inserts \p Text directly after \p S, on the same line.
  StatementId append(Ref S, const llvm::Twine &Text);
  /// The clone has the changes made so far, and the operands of \p S.
  StatementId clone(Ref S, Position At);
  /// Until the next commit, move() can bring \p S back.
  void erase(Ref S);
  void move(Ref S, Position At);
  /// Moves statements of the view together with the text between them.
  void moveRange(llvm::ArrayRef<Statement> Range, Position At);

  /// The edits of the text of \p S, whose spans are its opcode, qualifiers and
  /// operands in the view. A span may be changed once between two commits.
  TextEdits &change(Ref S);
  /// Renames \p Reg in the guard of \p S and in each operand but its result.
  void renameInputs(Ref S, const Symbol &Reg, llvm::StringRef Name);
  void renameResult(Ref S, const Symbol &Reg, llvm::StringRef Name);

  /// Declares a register of \p Type, such as "b64", for the whole body. Its new
  /// name begins with \p Stem, such as "%park", which ends in no digit.
  std::string addRegister(llvm::StringRef Stem, llvm::StringRef Type);
  /// Sets a directive such as "maxnreg". With no \p Values, removes it.
  void setAttribute(llvm::StringRef Name, llvm::ArrayRef<uint64_t> Values);
  /// Puts a comment or a module-level declaration on a line before the
  /// function.
  void addPreamble(const llvm::Twine &Line);
  /// Indents the lines that are added from now on like \p S, not by a tab.
  void indentLike(const Statement &S);

  /// Makes the view show the edits. That ends the life of its old statements
  /// and symbols, unless they are the input's. Fails if the result cannot be
  /// read.
  llvm::Error commit();
  /// How often the view has changed.
  unsigned getNumCommits() const { return Commits; }

  /// All edits since the input, committed or not. They lie within its text.
  void print(TextEdits &Into) const;
  /// Leaves the input as it is, and adds the result as a private function
  /// \p Name. Its prototype goes before \p FirstMention.
  void printAsClone(llvm::StringRef Name, const Function &FirstMention,
                    TextEdits &Into) const;

private:
  static constexpr unsigned Erased = ~0U;

  struct Node : EditedStatement {
    /// The statement of the view whose text it has, or null.
    const Statement *Parsed = nullptr;
    unsigned Prev = Erased, Next = Erased;
  };
  struct RegisterRange {
    std::string Prefix;
    StatementId Declaration{};
    unsigned Count = 0;
  };

  unsigned getSentinel() const { return Input.Body.size(); }
  Node &get(Ref S) { return Nodes[unsigned(getId(S))]; }
  const Node &get(Ref S) const { return Nodes[unsigned(getId(S))]; }
  StatementId add(Node N, Position At);
  void rename(Ref S, llvm::ArrayRef<Operand> Operands, const Symbol &Reg,
              llvm::StringRef Name);
  void printAttributes(TextEdits &Into) const;

  const Module &M;
  const Function &Input;
  llvm::StringRef Newline, Indent = "\t";
  llvm::BumpPtrAllocator Storage;
  llvm::StringSaver Strings{Storage};

  /// By id: the input's statements, the list's sentinel, and all that is new.
  std::vector<Node> Nodes;
  /// By stem and type.
  std::map<std::pair<std::string, std::string>, RegisterRange> Ranges;
  std::map<std::string, llvm::SmallVector<uint64_t, 3>> Attributes;
  std::string Preamble;
  bool IsEdited = false;

  const Function *View;
  unsigned Commits = 0;
  /// These are empty while the view is the input.
  std::vector<StatementId> ViewIds;
  std::unique_ptr<std::string> ViewText;
  std::unique_ptr<Module> ViewModule;
};

/// \p Stem with as many underscores as keep it from occurring in \p Text.
std::string makeUniquePrefix(llvm::StringRef Stem, llvm::StringRef Text);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_EDITOR_H
