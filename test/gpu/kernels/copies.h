//===- copies.h - What the copy kernels and their test agree on -*- C++ -*-===//
//
// Each kernel takes (Map, Source, Requests, Out, Mode). A block of BoxWords
// threads copies the box that its request names, and writes it to Out.
// copies.mlir repeats these numbers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_TEST_GPU_COPIES_H
#define TILEFIT_TEST_GPU_COPIES_H

constexpr int BoxWords = 256;

/// Modes 1 to 5 are tiled copies of that rank.
enum : int { BulkMode = 0, Im2colMode = 6, NumModes };

/// Coordinates, innermost first. Bulk: a word offset. im2col: the channel, the
/// pixel, the image, and the offset within the filter.
struct Request {
  int At[5];
};

#endif // TILEFIT_TEST_GPU_COPIES_H
