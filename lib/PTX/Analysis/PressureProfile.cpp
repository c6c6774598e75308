//===- PressureProfile.cpp - Live registers at each instruction -----------===//

#include "Check.h"
#include "PTX/Transforms/Stream/Description.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

std::vector<StatementPressure>
ptx::getPressureProfile(const Function &F, const LaunchBounds &Bounds,
                        bool KeepsSetmaxnreg) {
  DrainDescription D = describeForDrains(F, ControlFlow(F));
  D.Model.Bounds = Bounds;
  if (!KeepsSetmaxnreg)
    for (DrainOp &Op : D.Model.Ops)
      Op.SetsBudget = 0;
  std::vector<StatementPressure> Profile;
  for (auto [Index, Pressure] :
       zip(D.StatementOf, tilefit::getPressureProfile(D.Model)))
    if (F.Body[Index].isInstruction())
      Profile.push_back({&F.Body[Index], Pressure});
  return Profile;
}
