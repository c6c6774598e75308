add_tilefit_tool(tilefit
  OptCommand.cpp
  ReportCommand.cpp
  tilefit.cpp
  LINK_LIBS TileFitDriver
)
target_compile_definitions(tilefit PRIVATE TILEFIT_VERSION="${PROJECT_VERSION}")
