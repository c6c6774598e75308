add_tilefit_tool(tilefit
  OptCommand.cpp
  ReportCommand.cpp
  VerifyCommand.cpp
  tilefit.cpp
  LINK_LIBS TileFitInputs
)
