add_tilefit_tool(tilefit
  OptCommand.cpp
  ReportCommand.cpp
  tilefit.cpp
  LINK_LIBS TileFitDriver
)
