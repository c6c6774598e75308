//===- Reader.cpp - A tolerant PTX reader ---------------------------------===//

#include "Reader.h"
#include "DeclarationParser.h"
#include "Instructions.h"
#include "TextEdits.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

class Parser {
public:
  Parser(Module &M, bool IsInlineAsm)
      : M(M), Lex(M.Text, IsInlineAsm), Names(M.Storage),
        Operands(Lex, Names, M.Storage), Declarations(Lex, Names, Operands),
        IsInlineAsm(IsInlineAsm) {}

  Error parseModule();
  Error parseInlineAsm();
  Error parseFunctionOf(const Module &Parent);

private:
  void parseVersion();
  void parseTarget();
  void parseFile();
  void parseLoc();
  void parseIntermediateLoc(const Function &F);
  void parseTopLevel();

  void parseFunction(StringRef Start, Linkage Link);
  void parseAttributes(Function &F);

  void parseBody(Function &F);
  void parseDirective(Statement &S);
  void parseLabel(Statement &S, StringRef Name, unsigned Index);
  void parseLabelOrInstruction(Statement &S, unsigned Index);
  void checkNames(const Function &F);

  Module &M;
  Lexer Lex;
  Scopes Names;
  OperandParser Operands;
  DeclarationParser Declarations;
  bool IsInlineAsm;
  StringRef Newline = getNewline(M.Text);
  const SourceLine *Loc = nullptr;
};

} // namespace

static std::optional<Linkage> getLinkage(StringRef Directive) {
  return StringSwitch<std::optional<Linkage>>(Directive)
      .Case(".visible", Linkage::Visible)
      .Case(".extern", Linkage::Extern)
      .Case(".weak", Linkage::Weak)
      .Case(".common", Linkage::Common)
      .Default(std::nullopt);
}

static bool isSection(StringRef Directive) {
  return Directive == ".section" ||
         Directive == ".nv_intermediate_source_section";
}

static Operand nameOf(const Symbol *Sym) {
  return {.What = Operand::Kind::Name, .Text = Sym->Name, .Sym = Sym};
}

//===----------------------------------------------------------------------===//
// Directives that end without a semicolon
//===----------------------------------------------------------------------===//

void Parser::parseVersion() {
  Lex.take();
  Token Number = Lex.expect(Token::Kind::Number, "a version such as 8.6");
  auto [MajorText, MinorText] = Number.Text.split('.');
  uint8_t Major = 0, Minor = 0;
  if (MajorText.getAsInteger(10, Major) || MinorText.getAsInteger(10, Minor))
    Lex.fail(Number.Text, "expected a version such as 8.6");
  M.Version = Major * 10 + Minor;
  M.VersionText = Number.Text;
}

void Parser::parseTarget() {
  Lex.take();
  do {
    StringRef Word =
        Lex.expect(Token::Kind::Word, "a target such as sm_90a").Text;
    if (Word.starts_with("sm_") || Word.starts_with("compute_"))
      M.Target = Word;
    M.IsDebug |= Word == "debug";
  } while (Lex.consume(','));
}

void Parser::parseFile() {
  Lex.take();
  uint32_t Number = Lex.expectInteger("a file number");
  StringRef Quoted = Lex.expect(Token::Kind::String, "a file name").Text;
  M.Files[Number] = Quoted.slice(1, Quoted.size() - 1);
  while (Lex.consume(','))
    Lex.expectInteger("a time stamp or a size");
}

void Parser::parseLoc() {
  auto *Line = new (M.Storage) SourceLine;
  StringRef Start = Lex.take().Text;
  Line->File = Lex.expectInteger("a file number");
  Line->Line = Lex.expectInteger("a line number");
  Line->Column = Lex.expectInteger("a column number");
  // `, function_name label+4, inlined_at 1 7 3`
  while (Lex.consume(',')) {
    if (Lex.expect(Token::Kind::Word, "'function_name' or 'inlined_at'").Text ==
        "function_name")
      Lex.take();
    while (Lex.peek().is('+') || Lex.peek().is(Token::Kind::Number))
      Lex.take();
  }
  Line->Text = Lex.spanFrom(Start);
  Loc = Line;
}

/// Joins it to its `.loc`, so that an instruction that moves takes both along.
void Parser::parseIntermediateLoc(const Function &F) {
  StringRef Start = Lex.take().Text;
  for (const char *What : {"a file number", "a line number", "a column number"})
    Lex.expectInteger(What);
  auto *Line = new (M.Storage)
      SourceLine(F.Locs.empty() ? SourceLine() : *F.Locs.back());
  Line->Text = StringSaver(M.Storage).save(Line->Text + Newline + "\t" +
                                           Lex.spanFrom(Start));
  Loc = Line;
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

void Parser::parseAttributes(Function &F) {
  while (Lex.atDotWord()) {
    if (Lex.at(".pragma")) {
      Declarations.skipDirective();
      continue;
    }
    // ptxas lets a prototype end without its semicolon.
    if (Declarations.atDeclaration() ||
        is_contained<StringRef>(
            {".func", ".entry", ".alias", ".file", ".target"},
            Lex.peek().Text) ||
        isSection(Lex.peek().Text) || getLinkage(Lex.peek().Text))
      return;
    Attribute &A = F.Attributes.emplace_back();
    A.Name = Lex.take().Text.drop_front();
    for (bool More = Lex.peek().is(Token::Kind::Number) ||
                     Lex.peek().is(Token::Kind::String) || Lex.at("WARP_SZ");
         More; More = Lex.consume(','))
      A.Values.push_back(parseLiteral(Lex.take().Text).value_or(0));
  }
}

void Parser::parseFunction(StringRef Start, Linkage Link) {
  Function F;
  F.IsKernel = Lex.take().Text == ".entry";
  if (Lex.consume(".attribute"))
    Lex.skipBalanced('(', ')');
  Loc = nullptr;
  Names.enterFunction(F);
  Declarations.parseParameters(F.Results);
  F.Name = Lex.expect(Token::Kind::Word, "the function's name").Text;
  Symbol *Sym = Names.declareFunction(F.Name);
  F.Sym = Sym;
  Declarations.parseParameters(F.Params);
  parseAttributes(F);

  StringRef Open = Lex.peek().Text;
  F.HasBody = Lex.consume('{');
  if (F.HasBody) {
    parseBody(F);
    if (!Lex.consume('}'))
      Lex.fail(Open, "the body of '" + F.Name + "' is never closed");
  } else if (!Lex.atDotWord() && !Lex.atEnd()) {
    Lex.expect(';', "or '{' after the function's header");
  }
  Names.leaveFunction();
  checkNames(F);

  if (F.HasBody || Sym->Index == Symbol::None) {
    Sym->Index = M.Functions.size();
    Sym->Link = Link == Linkage::Internal && Sym->Link != Linkage::Extern
                    ? Sym->Link
                    : Link;
  }
  F.Text = Lex.spanFrom(Start);
  F.Body.shrink_to_fit();
  M.Functions.push_back(std::move(F));
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

void Parser::parseDirective(Statement &S) {
  std::optional<Linkage> Link = getLinkage(Lex.peek().Text);
  if (Link)
    Lex.take();
  if (!Declarations.atDeclaration()) {
    S.What = Statement::Kind::Directive;
    S.Opcode = Lex.peek().Text.substr(1);
    if (is_contained<StringRef>({"pragma", "alias", "func", "entry"}, S.Opcode))
      return Declarations.skipDirective();
    return Declarations.skipUnknownDirective();
  }
  S.What = Statement::Kind::Declaration;
  auto Variables = map_to_vector(
      Declarations.parseDeclaration(Link.value_or(Linkage::Internal)), nameOf);
  S.Operands = ArrayRef(Variables).copy(M.Storage);
}

void Parser::parseLabel(Statement &S, StringRef Name, unsigned Index) {
  Symbol *Label = Names.defineLabel(Name, Index);
  if (!Label)
    return Lex.fail(Name, "the label '" + Name + "' is defined twice");
  if (Lex.consume(".branchtargets")) {
    S.What = Statement::Kind::Targets;
    S.Operands = Operands.parseList(';');
  } else if (Lex.at(".calltargets") || Lex.at(".callprototype")) {
    S.What = Statement::Kind::Directive;
    S.Opcode = Lex.take().Text.drop_front();
    Declarations.skipDirective();
  } else {
    S.What = Statement::Kind::Label;
    S.Operands = *new (M.Storage) Operand(nameOf(Label));
  }
}

void Parser::parseLabelOrInstruction(Statement &S, unsigned Index) {
  if (Lex.consume('@'))
    S.Guard = Operands.parseGuard();
  // ptxas ignores a backslash here.
  Lex.consume('\\');
  StringRef Word = Lex.expect(Token::Kind::Word, "an instruction").Text;
  if (!S.Guard && Lex.consume(':'))
    return parseLabel(S, Word, Index);

  S.Opcode = Word;
  SmallVector<StringRef, 8> Qualifiers;
  while (Lex.atDotWord())
    Qualifiers.push_back(Lex.take().Text.drop_front());
  S.Qualifiers = ArrayRef(Qualifiers).copy(M.Storage);
  S.Operands = Operands.parseList(';', /*InCall=*/Word == "call");
}

/// Stops at the brace that closes the function, or at the end of the text.
void Parser::parseBody(Function &F) {
  size_t Outermost = Names.depth();
  while (!Lex.atEnd() && !(Lex.peek().is('}') && Names.depth() == Outermost)) {
    if (Lex.at(".loc")) {
      parseLoc();
      F.Locs.push_back(Loc);
      continue;
    }
    if (Lex.at(".loc_intermediate")) {
      parseIntermediateLoc(F);
      continue;
    }
    if (Lex.consume(';'))
      continue;

    StringRef Start = Lex.peek().Text;
    Statement S{.Loc = Loc};
    if (Lex.consume('{')) {
      S.What = Statement::Kind::ScopeBegin;
      Names.push();
      if (Names.depth() - Outermost > MaxNesting)
        Lex.fail(Start, "scopes nest more than " + Twine(MaxNesting) + " deep");
    } else if (Lex.consume('}')) {
      S.What = Statement::Kind::ScopeEnd;
      Names.pop();
    } else if (Lex.at(".file")) {
      S.What = Statement::Kind::Directive;
      parseFile();
    } else if (Lex.at(".target")) {
      S.What = Statement::Kind::Directive;
      parseTarget();
    } else if (Lex.atDotWord()) {
      parseDirective(S);
    } else {
      parseLabelOrInstruction(S, F.Body.size());
    }
    S.Text = Lex.spanFrom(Start);
    F.Body.push_back(S);
  }
  if (IsInlineAsm && (!Lex.atEnd() || Names.depth() != Outermost))
    Lex.fail(Lex.peek().Text, "the braces are not balanced");
}

void Parser::checkNames(const Function &F) {
  for (const Statement &S : F.Body) {
    // Any other unknown name may be a special register that is newer than this.
    const Operand *Unknown = nullptr;
    if (S.isInstruction() && !S.Operands.empty())
      S.Operands[0].forEachName([&](const Operand &Name) {
        if (!Unknown && Name.Sym->What == Symbol::Kind::Undeclared)
          Unknown = &Name;
      });
    if (Unknown && describe(S).HasResult)
      Lex.fail(Unknown->Text, "'" + Unknown->Sym->Name + "' is not declared");
    if (S.Opcode != "bra" && S.Opcode != "brx")
      continue;
    const Symbol *Target = S.Operands.empty() ? nullptr : S.Operands.back().Sym;
    if (!Target || Target->What == Symbol::Kind::Undeclared)
      Lex.fail(S.Text, "this branch has no label to go to");
  }
}

void Parser::parseTopLevel() {
  StringRef Start = Lex.peek().Text;
  Linkage Link = Linkage::Internal;
  while (std::optional<Linkage> Stated = getLinkage(Lex.peek().Text)) {
    Link = *Stated;
    Lex.take();
  }
  if (Lex.at(".entry") || Lex.at(".func")) {
    parseFunction(Start, Link);
  } else if (Declarations.atDeclaration()) {
    append_range(M.Variables, Declarations.parseDeclaration(Link));
  } else if (Lex.at(".target")) {
    parseTarget();
  } else if (Lex.consume(".address_size")) {
    M.AddressSize = Lex.expectInteger("an address size");
  } else if (Lex.at(".file")) {
    parseFile();
  } else if (Lex.at(".loc")) {
    parseLoc();
  } else if (isSection(Lex.peek().Text)) {
    while (!Lex.atEnd() && !Lex.peek().is('{'))
      Lex.take();
    Lex.skipBalanced('{', '}');
  } else if (Lex.atDotWord()) {
    Declarations.skipDirective();
  } else if (Lex.peek().is('@')) {
    Lex.skipLine(); // @@DWARF
  } else if (!Lex.consume(';')) {
    Lex.failExpected("a directive");
  }
}

Error Parser::parseModule() {
  if (!Lex.at(".version"))
    Lex.failExpected("'.version', with which PTX begins");
  parseVersion();
  if (!Lex.at(".target"))
    Lex.failExpected("'.target' after '.version'");
  while (!Lex.atEnd())
    parseTopLevel();
  return Lex.takeError();
}

Error Parser::parseFunctionOf(const Module &Parent) {
  for (const Symbol *Variable : Parent.Variables)
    Names.declare(*Variable);
  SmallVector<std::pair<Symbol *, unsigned>> Indices;
  for (const Function &F : Parent.Functions)
    Indices.emplace_back(Names.declare(*F.Sym), F.Sym->Index);
  while (!Lex.atEnd())
    parseTopLevel();
  for (auto [Sym, Index] : Indices)
    Sym->Index = Index;
  return Lex.takeError();
}

Error Parser::parseInlineAsm() {
  Function &F = M.Functions.emplace_back();
  F.Text = M.Text;
  F.HasBody = true;
  Names.enterFunction(F);
  parseBody(F);
  Names.leaveFunction();
  return Lex.takeError();
}

/// Names the cause where the text is plainly some other kind of file.
static StringRef describeOtherFormat(StringRef Text) {
  if (Text.size() > MaxTextSize)
    return TooLargeMessage;
  if (Text.ltrim().empty())
    return "the input is empty";
  if (Text.ltrim().starts_with("//") && Text.contains('\r') &&
      !Text.contains('\n'))
    return "the lines end with a bare CR, so the first comment never ends";
  StringRef Other;
  if (!Text.contains(".version") && Text.contains("__global__"))
    Other = "this is CUDA source, not PTX; compile it with 'nvcc -ptx'";
  return StringSwitch<StringRef>(Text)
      .StartsWith("\177ELF", "this is a cubin or an object file, not PTX")
      .StartsWith("\x50\xED\x55\xBA", "this is a fat binary, not PTX")
      .StartsWith("BC\xC0\xDE", "this is LLVM bitcode, not PTX")
      .StartsWith("; ModuleID", "this is LLVM IR, not PTX")
      .StartsWith("\xEF\xBB\xBF",
                  "the text begins with a byte-order mark, which ptxas rejects")
      .StartsWith("\xFF\xFE", "the text is in UTF-16, but PTX is ASCII")
      .StartsWith("\xFE\xFF", "the text is in UTF-16, but PTX is ASCII")
      .Default(Other);
}

static Expected<std::unique_ptr<Module>> readText(StringRef Text,
                                                  bool IsInlineAsm) {
  auto M = std::make_unique<Module>();
  M->Text = Text;
  Parser P(*M, IsInlineAsm);
  if (Error E = IsInlineAsm ? P.parseInlineAsm() : P.parseModule())
    return E;
  return M;
}

Expected<std::unique_ptr<Module>> ptx::readModule(StringRef Text) {
  if (StringRef Cause = describeOtherFormat(Text); !Cause.empty())
    return make_error<ReadError>(0, Cause.str());
  return readText(Text, /*IsInlineAsm=*/false);
}

Expected<std::unique_ptr<Module>> ptx::readFunction(const Module &Parent,
                                                    StringRef Text) {
  auto M = std::make_unique<Module>();
  M->Text = Text;
  if (Error E = Parser(*M, /*IsInlineAsm=*/false).parseFunctionOf(Parent))
    return E;
  return M;
}

Expected<std::unique_ptr<Module>> ptx::readInlineAsm(StringRef Text) {
  return readText(Text, /*IsInlineAsm=*/true);
}
