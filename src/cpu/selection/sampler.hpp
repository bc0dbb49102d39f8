#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "microkernels/softmax/softmax.hpp"
#include "muntin/decoder.hpp"

namespace muntin::cpu {

/// Throws unless tokens can be drawn so.
void check_sampling(const SamplingOptions& options);

/// Draws tokens from logits. It allocates only for a larger vocabulary than it has met.
class Sampler {
 public:
  explicit Sampler(Isa isa);

  /// Equal logits, seeds and positions give equal tokens. The options have a seed.
  Index draw(std::span<const float> logits, const SamplingOptions& options, Index position);

 private:
  /// Leaves in `candidates_` the fewest of the likeliest tokens that have this share of the
  /// probability, and returns what they have.
  double keep_likeliest(double share);

  ReductionFunction row_max_;
  SoftmaxFunction softmax_;
  std::vector<float> probabilities_;
  std::vector<std::int32_t> candidates_;
};

}  // namespace muntin::cpu
