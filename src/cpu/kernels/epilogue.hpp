#pragma once

#include <limits>

#include "microkernels/elementwise/unary.hpp"

namespace muntin::cpu {

/// A fused activation, as a clamp that a micro-kernel does in registers or else as a second
/// micro-kernel that runs while the result is still in L1.
class Epilogue {
 public:
  Epilogue(Isa isa, const Activation& activation)
      : activation_(activation), unary_(micro::select(micro::unary_table(), isa).function) {}

  bool clamps() const { return activation_.function == Activation::Function::Clamp; }
  float min() const { return clamps() ? activation_.alpha : -infinity; }
  float max() const { return clamps() ? activation_.beta : infinity; }

  /// Does all of it.
  void apply(micro::Rows<float> result, micro::Extent extent) const {
    if (!activation_.is_identity()) unary_(activation_, result, result, extent);
  }
  /// Does what the clamp did not.
  void finish(micro::Rows<float> result, micro::Extent extent) const {
    if (!clamps()) apply(result, extent);
  }

 private:
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  Activation activation_;
  micro::Unary unary_;
};

}  // namespace muntin::cpu
