//===- Solver.cpp - The provenance solver ---------------------------------===//
//
// A bulk copy into `.shared::cluster` may name any CTA of the cluster. On
// sm_120 ptxas turns that form into a system call, and a kernel that makes one
// loses its setmaxnreg. The `.shared::cta` form costs nothing, but is undefined
// for a peer's address. So before
//
//   mov.u32 %r1, tiles;
//   mad.lo.u32 %r2, %stage, 16384, %r1;
//   cp.async.bulk.shared::cluster.global... [%r2], [%rd1], 16384, [full];
//
// can become `cp.async.bulk.shared::cta.global...`, both %r2 and `full` have to
// be proved local. A shared address is `rank << 24 | offset`, which makes the
// proof a matter of showing that nothing between a shared variable and the copy
// touches bits 24 and up. Types cannot say that: by the time it reaches inline
// asm or PTX, an address is a 32-bit integer.
//
// The lattice (Provenance.h) has three levels:
//
//   Unreached  <  Shared, Generic, Window, Stack(object)  <  Number
//
// The middle ones are addresses whose base is known. A Number is anything else,
// and remembers the node that kept it from being an address, which gives the
// answer "peer" or "unknown" and the wording of a refusal.
//
// A Number may be added to an address if its range is known (Offsets.cpp), or
// if the kernel cannot reach a peer at all (Isolation.h). In such a kernel only
// what plainly aims at a peer is refused, for which a Number carries the bits
// that depend on some CTA's rank and the largest coefficient in it. Tracking
// ranks by the bit is what tells alignment padding (`-p & 1023`) from the way
// to rank 0 (`-(p & 0xFF000000)`) with no pattern for either.
//
// The solver is optimistic. Every node starts Unreached, and a phi ignores such
// operands, so a pointer that walks a ring buffer is taken for local until its
// back edge says otherwise. A node only ever joins its old state with its new
// one, and intervals and coefficients are widened after a fixed number of
// changes, so each node is visited a bounded number of times.
//
// Each function is solved once for each chain of calls that reaches it, within
// a budget (Contexts.h). Parameters, results and local variables are all stack
// objects (Memory.cpp), so one mechanism carries addresses through calls,
// structs and unoptimised code. Nothing is rewritten until the solver is done;
// Plan.cpp then groups the contexts that agree into clones.
//
//===----------------------------------------------------------------------===//

#include "Solver.h"
#include "Forwarding.h"
#include "Isolation.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;
using Kind = Provenance::Kind;

Solver::Solver(const AddressProgram &Program, const LocalizeOptions &Options)
    : Program(Program), Contexts(unfoldCalls(Program)),
      Shapes(Program.Functions.size()), Seen(Shapes.size() + 1),
      Suspicions(Shapes.size() + 1) {
  for (unsigned F = 0; F != Shapes.size(); ++F)
    buildShape(F);
  std::vector<PeerSign> ByFunction = findPeerSigns(Program);
  auto GetSign = [&](unsigned Kernel) {
    if (Options.Strict)
      return PeerSign::Strict;
    if (Kernel == Context::None)
      return PeerSign::UnseenCaller;
    return Program.Functions[Kernel].ClusterOfOne ? PeerSign::None
                                                  : ByFunction[Kernel];
  };
  RunsAny.resize(Seen.size());
  RunsAny.back() = true;
  Task Tasks = 0;
  for (unsigned C = 0; C != Contexts.size(); ++C) {
    Signs.push_back(GetSign(Contexts[C].Kernel));
    for (auto [Call, Callee] : zip(getFunction(C).Calls, Contexts[C].Callees))
      if (Callee == Context::None ? Call.MaySynchronize
                                  : Contexts[Callee].Kernel == Context::None)
        RunsAny[getRoot(C)] = true;
    if (getFunction(C).Sign == PeerSign::UnseenCode)
      RunsAny[getRoot(C)] = true;
    const AddressFunction &F = getFunction(C);
    Shapes[Contexts[C].Function].Contexts.push_back(C);
    States.emplace_back(F.Graph.size());
    FirstTask.push_back(Tasks);
    Tasks += F.Graph.size() + F.Steps.size();
  }
  Queued.resize(Tasks);
  solve();
}

void Solver::buildShape(unsigned Function) {
  const AddressFunction &F = Program.Functions[Function];
  Shape &S = Shapes[Function];
  S.Users.resize(F.Graph.size());
  S.Forwarded = forwardStores(F);
  auto Use = [&](ValueId V, uint32_t User) {
    if (V != NoValue)
      S.Users[V].push_back(User);
  };
  auto UseFields = [&](ValueId V, uint32_t User) {
    for (ValueId Input : getFieldInputs(F.Graph, S, V))
      Use(Input, User);
  };
  for (ValueId V = 0; V != F.Graph.size(); ++V) {
    if (getTakenHalf(F.Graph, V))
      UseFields(F.Graph[V].Operands[0], V);
    for (ValueId Operand : F.Graph[V].Operands)
      Use(Operand, V);
    Use(S.Forwarded.lookup_or(V, NoValue), V);
  }
  for (auto [I, Action] : enumerate(F.Steps)) {
    uint32_t User = F.Graph.size() + I;
    Use(Action.Address, User);
    Use(Action.Value, User);
    if (Action.What == Step::Kind::Store)
      UseFields(Action.Value, User);
    if (Action.What != Step::Kind::Call)
      continue;
    Use(F.Calls[Action.Index].ResultAddress, User);
    for (const CallArgument &Argument : F.Calls[Action.Index].Arguments) {
      Use(Argument.Value, User);
      UseFields(Argument.Value, User);
    }
  }
}

void Solver::solve() {
  do {
    for (Task T = 0; T != Queued.size(); ++T)
      enqueue(T);
    drain();
    // A read of what was never written must not hide its users' other operands.
    for (unsigned C = 0; C != Contexts.size(); ++C)
      for (ValueId V = 0; V != States[C].size(); ++V)
        if (get(C, V).is(Kind::Unreached)) {
          update(C, V,
                 Provenance::number(getFunction(C).Graph[V].Bits,
                                    Obstacle::NoAddress, getRef(C, V)));
          drain();
        }
  } while (updateSuspicions());
}

void Solver::drain() {
  while (!Worklist.empty()) {
    Task T = Worklist.front();
    Worklist.pop_front();
    Queued[T] = false;
    unsigned C = upper_bound(FirstTask, T) - FirstTask.begin() - 1;
    const AddressFunction &F = getFunction(C);
    uint32_t Index = T - FirstTask[C];
    if (Index < F.Graph.size())
      update(C, Index, evaluate(C, Index));
    else
      execute(C, F.Steps[Index - F.Graph.size()], T);
    settleEscapes();
  }
}

/// Code that any kernel may run is suspect if any kernel is, and a kernel that
/// may run such code shares the suspicion on it.
bool Solver::updateSuspicions() {
  unsigned Any = Shapes.size();
  std::vector<Suspicion> New = Seen;
  auto Share = [](Suspicion &To, const Suspicion &From) {
    To.LeaksPeer |= From.LeaksPeer;
    To.SharesAddress |= From.SharesAddress;
    To.VisitsPeer |= From.VisitsPeer;
  };
  for (unsigned Root = 0; Root != Any; ++Root)
    if (RunsAny[Root])
      Share(New[Root], New[Any]);
  for (unsigned Root = 0; Root != Any; ++Root)
    Share(New[Any], New[Root]);
  for (Suspicion &Doubt : New)
    Doubt.LeaksPeer |= Doubt.SharesAddress && Doubt.VisitsPeer;
  return std::exchange(Suspicions, New) != New;
}

void Solver::enqueue(Task T) {
  if (Queued[T])
    return;
  Queued[T] = true;
  Worklist.push_back(T);
}

void Solver::update(unsigned C, ValueId V, const Provenance &New) {
  if (!merge(States[C][V], New, getRef(C, V)))
    return;
  for (uint32_t User : getShape(C).Users[V])
    enqueue(FirstTask[C] + User);
  if (auto It = Based.find({C, V}); It != Based.end())
    for (ValueId User : It->second)
      enqueue(FirstTask[C] + User);
}

bool Solver::merge(Provenance &Into, const Provenance &From, NodeRef At) {
  if (Into.is(Kind::Unreached) || From.is(Kind::Unreached))
    return Into.join(From, At);
  if (!Into.isLike(From)) {
    expose(Into);
    expose(From);
  }
  return Into.join(From, At);
}

/// The value of \p V when it comes from code or memory that is not followed.
Provenance Solver::getUnseen(unsigned C, ValueId V, Obstacle Why,
                             bool BelieveType) const {
  const AddressFunction &F = getFunction(C);
  const ValueNode &N = F.Graph[V];
  bool Leaked =
      Suspicions[getRoot(C)].LeaksPeer &&
      (Why == Obstacle::UnseenCaller
           ? F.AddressTaken
           : Why != Obstacle::KernelParameter && Why != Obstacle::Instruction);
  if (BelieveType && N.Type == ValueType::SharedPointer && !Leaked) {
    Provenance P = Provenance::local(Kind::Shared, N.Bits);
    P.TypeAlone = !isIsolated(C);
    return P;
  }
  Provenance P = Provenance::number(N.Bits, Why, getRef(C, V));
  P.Wide = N.Bits > 32;
  if (Leaked)
    P.Ranked = ~uint64_t(0);
  else if (N.Type != ValueType::Bits)
    P.Ranked = RankMask;
  return P;
}

Provenance Solver::evaluateChoice(unsigned C, ValueId V,
                                  ArrayRef<ValueId> Arms) {
  Provenance P;
  for (ValueId Arm : Arms)
    if (getFunction(C).Graph[Arm].Op != ValueOp::Undef)
      merge(P, get(C, Arm), getRef(C, V));
  return improveByRange(C, V, P);
}

Provenance Solver::evaluateOpaque(unsigned C, ValueId V) {
  const ValueNode &N = getFunction(C).Graph[V];
  Obstacle Why = Obstacle::Instruction;
  if (N.Source == OpaqueSource::Memory)
    Why = Obstacle::Memory;
  else if (N.Source == OpaqueSource::InlineAsm)
    Why = Obstacle::InlineAsm;

  Provenance P = getUnseen(C, V, Why, /*BelieveType=*/Why == Obstacle::Memory);
  if (N.Source == OpaqueSource::Permutation || Why == Obstacle::InlineAsm)
    P.Scale = UINT64_MAX;
  for (ValueId Operand : N.Operands) {
    const Provenance &Input = get(C, Operand);
    if (Input.is(Kind::Unreached))
      continue;
    expose(Input);
    Provenance Mixed = Provenance::number(N.Bits, Why, getRef(C, V));
    Mixed.Ranked = Input.Ranked || !Input.is(Kind::Number) ? ~uint64_t(0) : 0;
    Mixed.HoldsAddress = Input.mayHoldAddress();
    if (Input.is(Kind::Number)) {
      Mixed.Scale = N.Source == OpaqueSource::BitCount ? 1 : Input.Scale;
      if (Input.Blame.Why >= Obstacle::ClusterRank)
        Mixed.Blame = Input.Blame;
    }
    P.join(Mixed, getRef(C, V));
  }
  return P;
}

Provenance Solver::evaluate(unsigned C, ValueId V) {
  const ValueNode &N = getFunction(C).Graph[V];
  NodeRef At = getRef(C, V);
  Provenance P = Provenance::number(N.Bits, Obstacle::NoAddress, At);
  if (std::optional<uint64_t> Max = getMaxValue(N)) {
    P.Known.Zero.setBitsFrom(std::min<unsigned>(bit_width(*Max), N.Bits));
    if (N.Op == ValueOp::ClusterRank) {
      P.Blame.Why = Obstacle::ClusterRank;
      P.Ranked = *Max;
    }
    return P;
  }
  uint32_t Bytes = divideCeil(N.Bits, 8);

  switch (N.Op) {
  case ValueOp::Constant:
    return Provenance::constant(N.Bits, N.Imm, At);
  case ValueOp::Undef:
    return P;
  case ValueOp::Symbol:
    if (N.Space == MemorySpace::Shared && N.Bits >= 32)
      return Provenance::local(Kind::Shared, N.Bits);
    if (N.Space == MemorySpace::Local || N.Space == MemorySpace::Param) {
      P = Provenance::stack(getVariable(C, N.Origin), N.Bits);
      P.Scale = N.Imm;
      return P;
    }
    P.Ranked = RankMask;
    return P;
  case ValueOp::ParamAddress:
    return Provenance::stack(getParameter(C, N.Imm), N.Bits);
  case ValueOp::Opaque:
    return evaluateOpaque(C, V);
  case ValueOp::MapToPeer:
    for (ValueId Operand : N.Operands)
      expose(get(C, Operand));
    P.Blame.Why = Obstacle::Mapa;
    P.Ranked = RankMask;
    return P;
  case ValueOp::Phi:
    return evaluateChoice(C, V, N.Operands);
  case ValueOp::Select:
    return evaluateChoice(C, V, ArrayRef(N.Operands).drop_front());
  case ValueOp::Shuffle:
    return evaluateShuffle(C, V);
  case ValueOp::Load:
    return evaluateLoad(C, V);
  case ValueOp::Argument:
    return read(C, V, getParameter(C, N.Imm), Place::at(N.Offset, Bytes),
                N.Bits);
  case ValueOp::CallResult:
    if (unsigned Callee = Contexts[C].Callees[N.Imm]; Callee != Context::None)
      return read(C, V, getParameter(Callee, ValueNode::ResultSlot),
                  Place::at(N.Offset, Bytes), N.Bits);
    return getUnseen(C, V, Obstacle::UnseenCallee);
  default:
    return evaluateArithmetic(C, V);
  }
}

Provenance Solver::evaluateArithmetic(unsigned C, ValueId V) {
  const ValueNode &N = getFunction(C).Graph[V];
  const Provenance &A = get(C, N.Operands.front()),
                   &B = get(C, N.Operands.back());
  if (A.is(Kind::Unreached) || B.is(Kind::Unreached))
    return {};
  if (std::optional<Provenance> Half = evaluateHalf(C, V))
    return *Half;
  Provenance P = transfer(N, getRef(C, V), A, B, isIsolated(C));
  if (!P.is(Kind::Stack) && !isComparison(N.Op)) {
    expose(A);
    expose(B);
  }
  bool Moves = (N.Op == ValueOp::Add || N.Op == ValueOp::Sub) &&
               (A.isAddress() || B.isAddress());
  return Moves ? improveByRange(C, V, P) : P;
}

Proof Solver::prove(unsigned C, ValueId V, Kind Wanted, ValueId When,
                    bool AnyMemory) const {
  unsigned Kernel = Contexts[C].Kernel;
  if (Wanted == Kind::Shared && Kernel != Context::None &&
      Program.Functions[Kernel].ClusterOfOne)
    return {};
  Provenance P = get(C, V);
  if (P.is(Kind::Number) || (AnyMemory && P.Wide))
    P = findByRange(C, V, When).value_or(P);
  if (!P.is(Wanted) || P.Shift)
    return P.asNumber(Obstacle::NoAddress, getRef(C, V)).Blame;
  if (P.TypeAlone)
    return {Obstacle::TypeAlone, getRef(C, V)};
  if (AnyMemory && P.Wide)
    return {Obstacle::UnboundedOffset, getRef(C, V)};
  return {};
}
