#pragma once

/// @file
/// Without dot-product instructions, the fastest tiles add 2 or 4 products of bytes in 16 bits.
/// That would saturate where weights of one sign add up to more than 128, which in trained models
/// few do. Those weights are clipped, and what they lose, their *excess*, is multiplied one by one.

#include <cstdint>
#include <span>

#include "cpu/kernels/range.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "muntin/tensor.hpp"

namespace muntin::cpu {

/// What `clip_weights` may count on.
struct ClippingLimits {
  /// The most products that a tile can add in 16 bits.
  int short_sum;
  Index panel_width;
};

/// For the panels of a tile that reads bytes. It gives bytes: the clipped panels, and then their
/// `ExcessList`. There are none if so many weights would need clipping that another tile is faster.
Tensor clip_weights(const ConstTensorView& panels, ClippingLimits limits);

/// A view of the excess of some consecutive panels.
class ExcessList {
 public:
  struct Entry {
    /// Along K.
    std::int32_t element;
    /// In its panel.
    std::int16_t column;
    std::int16_t amount;
  };

  ExcessList() = default;
  ExcessList(const void* list, Index first_panel);

  explicit operator bool() const { return starts_ != nullptr; }

  /// The tile that the weights were clipped for.
  static int short_sum(const void* list) { return *static_cast<const std::int32_t*>(list); }

  /// Completes the sums of a strip that a tile has computed, for these steps of K and panels.
  void add_to(const micro::GemmStrip<std::int32_t>& strip, Range steps, Range panels,
              Index panel_width) const;

 private:
  /// Each panel's first entry, and the end.
  const std::int32_t* starts_ = nullptr;
  const Entry* entries_ = nullptr;
};

}  // namespace muntin::cpu
