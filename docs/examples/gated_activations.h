//===- gated_activations.h - SwiGLU and its relatives -----------*- C++ -*-===//

#ifndef TILEFIT_EXAMPLES_GATED_ACTIVATIONS_H
#define TILEFIT_EXAMPLES_GATED_ACTIVATIONS_H

#include "tilefit/Host/RuntimeDispatch.h"

/// The f in `Y = f(Gate) * Up`.
enum class Activation {
  SwiGLU, ///< x * sigmoid(x)
  GeGLU,  ///< x * Phi(x), with the exact normal distribution
  ReGLU,  ///< max(x, 0)
  QGeGLU, ///< x * sigmoid(1.702 * x)
  SReGLU, ///< max(x, 0) squared
};

enum class ElementType { F32, BF16, F16 };
enum class Direction { Forward, Backward };

/// Every matrix is dense and row-major. The sizes are positive.
struct GatedProblem {
  Activation Function;
  int Rows, Columns;
  /// Gate and Up; backward, also the gradient of Y.
  const void *Inputs[3];
  /// Y; backward, the gradients of Gate and Up.
  void *Outputs[2];
  cudaStream_t Stream = nullptr;
};

/// Use as `gatedActivation(ElementType::BF16, Direction::Forward).launch(P)`.
tilefit::RuntimeDispatcher<GatedProblem> &gatedActivation(ElementType Type,
                                                          Direction Pass);

#endif // TILEFIT_EXAMPLES_GATED_ACTIVATIONS_H
