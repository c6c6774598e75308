//===- tilefit-ptxas.cpp - A stand-in for ptxas ---------------------------===//

#include "tilefit/Driver/FrontEnds.h"

int main(int Argc, char **Argv) {
  return tilefit::runPtxasStandIn({Argv + 1, Argv + Argc});
}
