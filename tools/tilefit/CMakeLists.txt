add_tilefit_tool(tilefit
  DescribeCommand.cpp
  OptCommand.cpp
  ReportCommand.cpp
  RunCommand.cpp
  RunSummary.cpp
  VerifyCommand.cpp
  tilefit.cpp
  LINK_LIBS TileFitInputs
)
