//===- OpaqueZero.h - A zero that ptxas cannot know -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_OPAQUEZERO_H
#define TILEFIT_LIB_PTX_TRANSFORMS_OPAQUEZERO_H

#include "PTX/IR/Editor.h"

namespace tilefit::ptx {

/// The name of a new register that is zero, since a grid is at most 65535
/// blocks deep. The validator knows it only if \p Entry is in the entry block.
inline std::string addOpaqueZero(Editor &E, Editor::Position Entry) {
  std::string Depth = E.addRegister("%zero", "b32");
  std::string Zero = E.addRegister("%zero", "b32");
  E.insert(Entry, "mov.u32 " + Depth + ", %nctaid.z;");
  E.insert(Entry, "shr.u32 " + Zero + ", " + Depth + ", 16;");
  return Zero;
}

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_OPAQUEZERO_H
