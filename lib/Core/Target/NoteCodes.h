//===- NoteCodes.h - The numbers of ptxas's notes ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_TARGET_NOTECODES_H
#define TILEFIT_LIB_CORE_TARGET_NOTECODES_H

namespace tilefit::fit {

enum NoteCode : unsigned {
  Relocatable = 7504,
  Debug = 7505,
  OpaqueCall = 7506,
  TooFewRegisters = 7507,
  NoEntryBound = 7508,
  WgmmaOpaqueCall = 7509,
  WgmmaCall = 7510,
  WgmmaPipelineRegisters = 7511,
  WgmmaFunctionRegisters = 7512,
  WgmmaInputWritten = 7513,
  WgmmaAccumulatorRead = 7514,
  WgmmaAccumulatorWritten = 7515,
};

} // namespace tilefit::fit

#endif // TILEFIT_LIB_CORE_TARGET_NOTECODES_H
