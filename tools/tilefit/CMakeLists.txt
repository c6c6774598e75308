add_tilefit_tool(tilefit
  OptCommand.cpp
  ReportCommand.cpp
  RunCommand.cpp
  RunSummary.cpp
  VerifyCommand.cpp
  tilefit.cpp
  LINK_LIBS TileFitInputs
)
