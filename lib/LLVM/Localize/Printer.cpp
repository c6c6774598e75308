//===- Printer.cpp - Showing the solver's answers -------------------------===//
//
//   opt -load-pass-plugin=TileFitLLVM.so -passes='print<tilefit-locality>'
//
//===----------------------------------------------------------------------===//

#include "IRAddresses.h"
#include "Localize.h"
#include "Target.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tilefit;

static void print(raw_ostream &OS, const Proof &P) {
  OS << toString(P.getAnswer());
  if (!P.isLocal())
    OS << " (" << P.getReason() << ')';
  OS << '\n';
}

PreservedAnalyses LocalityPrinterPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isForNVPTX(M))
    return PreservedAnalyses::all();
  IRAddresses Addresses(M);
  LocalityAnalysis Analysis(Addresses.Program, Options);
  ModuleSlotTracker Slots(&M);
  for (unsigned Index = 0; Index != Addresses.Functions.size(); ++Index) {
    const Function &F = *Addresses.Functions[Index];
    Slots.incorporateFunction(F);
    OS << "Locality in '" << F.getName() << "':\n";
    auto PrintPointer = [&](const Value &V) {
      if (!V.getType()->isPointerTy())
        return;
      unsigned Space = V.getType()->getPointerAddressSpace();
      bool IsGeneric = Space == NVPTXAS::ADDRESS_SPACE_GENERIC;
      if (!IsGeneric && Space != NVPTXAS::ADDRESS_SPACE_SHARED &&
          Space != NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER)
        return;
      NodeRef Ref{Index, Addresses.Builders[Index]->get(&V)};
      V.printAsOperand(OS << "  ", /*PrintType=*/false, Slots);
      print(OS << ": ",
            IsGeneric ? Analysis.proveGeneric(Ref) : Analysis.proveShared(Ref));
    };
    for_each(F.args(), PrintPointer);
    for_each(instructions(F), PrintPointer);

    for (auto [I, Copy] : enumerate(Addresses.Program.Functions[Index].Copies))
      if (Copy.Readable) {
        print(OS << "  copy " << I + 1 << " destination: ",
              Analysis.proveShared({Index, Copy.Destination}));
        print(OS << "  copy " << I + 1 << " mbarrier: ",
              Analysis.proveShared({Index, Copy.Barrier}));
      }
  }
  return PreservedAnalyses::all();
}
