//===- TileFit.h - The C API: PTX in, PTX and findings out --------*- C -*-===//
//
// Link with -ltilefit. Any function may be called from any thread at any time,
// and a result may be read by several at once. See docs/c-api.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_C_TILEFIT_H
#define TILEFIT_C_TILEFIT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TileFitResult TileFitResult;

typedef struct TileFitLocation {
  /// Empty if the place is not known.
  const char *File;
  /// From 1; 0 if not known.
  unsigned Line, Column;
} TileFitLocation;

/// A decision and its reason. No string is null. Later versions may add members
/// at the end.
typedef struct TileFitFinding {
  /// "rewritten", "refused", "note" or "warning".
  const char *Outcome;
  /// A stable name, such as "copy-localized".
  const char *Code;
  const char *Message;
  /// What the author can do about it. May be empty.
  const char *Remedy;
  /// Empty for a finding about the whole module.
  const char *Function;
  /// The place in the input and, by `.loc`, in its source.
  TileFitLocation InPTX, InSource;
  /// All of it as `tilefit opt` prints it, with a final newline.
  const char *Text;
} TileFitFinding;

/// A kernel that must be launched with a new size. Later versions may add
/// members at the end.
typedef struct TileFitLaunchSize {
  const char *Kernel;
  /// All the dynamic shared memory that its launches must pass, in bytes.
  size_t DynamicShared;
} TileFitLaunchSize;

/// One verified build of a module. Later versions may add members at the end.
typedef struct TileFitCandidate {
  /// Such as "stock", "default" or "recompute=30/6,blocks=+1".
  const char *Recipe;
  /// Its text, findings and launch sizes. It is freed with the list.
  const TileFitResult *Result;
  const char *Cubin;
  size_t CubinSize;
  /// What ptxas got beside the caller's flags. It ends with a null pointer.
  const char *const *PtxasFlags;
  /// The most registers of any kernel, and the spill stores of all functions.
  unsigned Registers;
  size_t SpillBytes;
} TileFitCandidate;

/// Such as "0.1.0".
const char *tilefitGetVersion(void);

/// Does what `tilefit opt` does to the \p Size bytes at \p PTX, which may end
/// in a NUL. \p Name stands for the input in findings. \p Options is a list of
/// that command's options, such as "--chunk=32", that ends with a null pointer.
/// Either may be null. The result is never null, even on failure.
TileFitResult *tilefitOptimizePTX(const char *PTX, size_t Size,
                                  const char *Name, const char *const *Options);

/// Frees \p Result and all that was got from it. Null is allowed.
void tilefitDisposeResult(TileFitResult *Result);

/// Why an option or the input was refused, or null on success.
const char *tilefitGetError(const TileFitResult *Result);

/// The new text, followed by a NUL. After a failure it is the input, so that a
/// caller may carry on. Unless \p Size is null it gets the length.
const char *tilefitGetPTX(const TileFitResult *Result, size_t *Size);

size_t tilefitGetNumFindings(const TileFitResult *Result);

/// Null if \p Index is out of range.
const TileFitFinding *tilefitGetFinding(const TileFitResult *Result,
                                        size_t Index);

/// Only "--dynamic-smem=N" lets a kernel ask for a size. One that is not listed
/// keeps its launch.
size_t tilefitGetNumLaunchSizes(const TileFitResult *Result);

/// Null if \p Index is out of range.
const TileFitLaunchSize *tilefitGetLaunchSize(const TileFitResult *Result,
                                              size_t Index);

/// Builds \p Recipes, or if that is null or empty the builds most worth timing,
/// with "stock" first. \p PtxasFlags, which may be null, go to every run of
/// ptxas. Both lists end with a null pointer. The rest is as for
/// tilefitOptimizePTX, but the result's own text is the input.
TileFitResult *tilefitMakeCandidates(const char *PTX, size_t Size,
                                     const char *Name,
                                     const char *const *Options,
                                     const char *const *PtxasFlags,
                                     const char *const *Recipes);

size_t tilefitGetNumCandidates(const TileFitResult *Result);

/// Null if \p Index is out of range.
const TileFitCandidate *tilefitGetCandidate(const TileFitResult *Result,
                                            size_t Index);

enum { TileFitProfileKeySize = 33 };

/// Writes the key under which a profile lists this text, with a final NUL.
void tilefitGetProfileKey(const char *PTX, size_t Size,
                          char Key[TileFitProfileKeySize]);

#ifdef __cplusplus
}
#endif

#endif // TILEFIT_C_TILEFIT_H
