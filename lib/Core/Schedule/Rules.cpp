//===- Rules.cpp - The names of the legality rules ------------------------===//

#include "Rules.h"

bool tilefit::drain::isEnforced(llvm::StringLiteral Rule) { return true; }
