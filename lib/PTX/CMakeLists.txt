add_tilefit_library(TileFitPTX
  ControlFlow.cpp
  Drain/Description.cpp
  Drain/Drain.cpp
  Drain/PlanWriter.cpp
  Instructions.cpp
  Lexer.cpp
  Module.cpp
  OperandParser.cpp
  Reader.cpp
  Scopes.cpp
  TensorLoads.cpp
  TextEdits.cpp
  LINK_LIBS TileFitCore
)
