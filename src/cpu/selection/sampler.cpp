#include "cpu/selection/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/random.hpp"

namespace muntin::cpu {

void check_sampling(const SamplingOptions& options) {
  require(options.temperature >= 0 && std::isfinite(options.temperature),
          "the temperature must be finite and not negative, but it is {}", options.temperature);
  require(options.top_p > 0 && options.top_p <= 1, "top_p must be above 0 and at most 1, not {}",
          options.top_p);
}

Sampler::Sampler(Isa isa)
    : row_max_(micro::select(micro::row_max_table(), isa).function),
      softmax_(micro::select(micro::softmax_table(false), isa).function) {}

double Sampler::keep_likeliest(double share) {
  // All that are less likely than this cannot add up to the rest, so they need no sorting.
  const auto least = static_cast<float>((1 - share) / static_cast<double>(probabilities_.size()));
  candidates_.clear();
  candidates_.reserve(probabilities_.size());
  for (std::int32_t token = 0; token < std::ssize(probabilities_); ++token) {
    if (probabilities_[token] >= least && probabilities_[token] > 0) candidates_.push_back(token);
  }
  const auto is_likelier = [&](std::int32_t a, std::int32_t b) {
    return std::pair(probabilities_[a], b) > std::pair(probabilities_[b], a);
  };
  // A few usually do, so ever longer runs are sorted as they are needed.
  double total = 0;
  auto end = candidates_.begin();
  for (auto sorted = share < 1 ? end : candidates_.end(); end != candidates_.end() && total < share;
       ++end) {
    if (end == sorted) {
      sorted +=
          std::min(std::max<Index>(3 * (end - candidates_.begin()), 64), candidates_.end() - end);
      std::nth_element(end, sorted, candidates_.end(), is_likelier);
      std::sort(end, sorted, is_likelier);
    }
    total += probabilities_[*end];
  }
  candidates_.erase(end, candidates_.end());
  return total;
}

Index Sampler::draw(std::span<const float> logits, const SamplingOptions& options, Index position) {
  const Index count = std::ssize(logits);
  float max = 0;
  row_max_({logits.data(), count, &max, 1, 1, count});
  // With no early exit, so that the compiler vectorises it.
  int not_numbers = 0;
  for (const float logit : logits) not_numbers |= static_cast<int>(std::isnan(logit));
  require(std::isfinite(max) && not_numbers == 0,
          "no token can be drawn, since the model's logits are not finite");
  const float sharpness = 1 / options.temperature;
  if (std::isinf(sharpness)) return std::ranges::find(logits, max) - logits.begin();

  probabilities_.resize(count);
  std::ranges::transform(logits, probabilities_.begin(),
                         [=](float logit) { return (logit - max) * sharpness; });
  const float zero = 0;
  softmax_({.src = probabilities_.data(),
            .src_stride = count,
            .max = &zero,
            .dst = probabilities_.data(),
            .dst_stride = count,
            .rows = 1,
            .columns = count});
  double rest =
      keep_likeliest(options.top_p) * unit_from(split_mix(split_mix(*options.seed, 0), position));
  for (const std::int32_t token : candidates_) {
    if ((rest -= probabilities_[token]) < 0) return token;
  }
  return candidates_.back();
}

}  // namespace muntin::cpu
