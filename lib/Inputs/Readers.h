//===- Readers.h - One reader for each kind of file -------------*- C++ -*-===//
//
// An error says what is wrong, and leaves it to the caller to name the file.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_INPUTS_READERS_H
#define TILEFIT_LIB_INPUTS_READERS_H

#include "Unit.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilefit::inputs {

/// A cubin, or an object, a library or a program with fat binaries in it.
llvm::Error readELF(llvm::StringRef Bytes, Unit &U, Allowance &Room);

llvm::Expected<Cubin> readCubin(llvm::StringRef Bytes);

/// Those that lie whole and uncompressed in data of any format.
void readEmbeddedCubins(llvm::StringRef Bytes, Unit &U);

bool isFatBinary(llvm::StringRef Bytes);
/// \p Bytes may hold several, one after the other.
llvm::Error readFatBinaries(llvm::StringRef Bytes, Unit &U, Allowance &Room);

/// The output of `cuobjdump -ptx`.
bool isDump(llvm::StringRef Text);
void readDump(llvm::StringRef Text, Unit &U);

/// Compiles the CUDA source at U.Name.
llvm::Error readSource(llvm::StringRef Nvcc,
                       llvm::ArrayRef<std::string> NvccFlags,
                       llvm::ArrayRef<std::string> Architectures, Unit &U);

/// If Triton's metadata lies beside the PTX or cubin at U.Name, reads all three
/// and returns true.
llvm::Expected<bool> readTritonKernel(Unit &U);

/// Calls \p Visit with each member of a zip file that \p IsWanted accepts by
/// its name and first bytes. No member is written under its own name.
llvm::Error forEachZipMember(
    llvm::StringRef Bytes, Allowance &Room,
    llvm::function_ref<bool(llvm::StringRef Name, llvm::StringRef Start)>
        IsWanted,
    llvm::function_ref<void(llvm::StringRef Name,
                            llvm::Expected<llvm::StringRef> Contents)>
        Visit);

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
mapFile(const llvm::Twine &Path);

} // namespace tilefit::inputs

#endif // TILEFIT_LIB_INPUTS_READERS_H
