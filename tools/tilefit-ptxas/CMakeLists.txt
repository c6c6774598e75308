add_tilefit_tool(tilefit-ptxas tilefit-ptxas.cpp LINK_LIBS TileFitDriver)
