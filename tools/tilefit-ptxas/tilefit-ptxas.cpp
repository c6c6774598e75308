//===- tilefit-ptxas.cpp - A stand-in for ptxas ---------------------------===//

#include "Wrappers/FrontEnds.h"

int main(int Argc, char **Argv) {
  return tilefit::runPtxasStandIn({Argv + 1, Argv + Argc});
}
