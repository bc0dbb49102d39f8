#include "gles/launches/tuner.hpp"

#include <algorithm>
#include <chrono>

#include "core/error.hpp"
#include "core/shape_math.hpp"
#include "gles/context_state.hpp"
#include "gles/dispatch.hpp"

namespace muntin::gles {
namespace {

using Seconds = std::chrono::duration<double>;

std::array<Operand*, 4> tensors_of(GemmDescriptor& gemm) {
  return {&gemm.a.tensor, &gemm.b.tensor, &gemm.addend, &gemm.dst};
}

/// All that the speed of a tiling depends on, and all that decides which are tried.
std::string key_of(GemmDescriptor gemm, std::span<const Tiling> candidates) {
  const auto layout = [](const Operand* tensor) {
    return text("{} at {}", tensor->info, tensor->offset % 4);
  };
  const auto slide = [](const ops::SlidingAxis& axis) {
    return text("{}/{}/{}", axis.kernel, axis.stride, axis.dilation);
  };
  return text("tiling of {}; panels {} {}; {} {}; among {}", join(tensors_of(gemm), ", ", layout),
              gemm.a.panel, gemm.b.panel,
              gemm.geometry ? join(*gemm.geometry, " ", slide) : "matrix", gemm.activation,
              join(candidates, "; "));
}

/// A tensor that is laid out and aligned like `operand`, and holds ordinary numbers.
Tensor stand_in(const Context& context, const Operand& operand) {
  if (!operand) return {};
  const Reach reach = reach_of(operand.info);
  const Index first = (4 * -reach.low) + (operand.offset % 4);
  const muntin::Tensor values(with_shape(operand.info, {first + reach.high}));
  // Two such bytes are near 1 as an F16, and four are near 0.01 as an F32.
  std::fill_n(data_of<std::uint8_t>(values), values.info().bytes(), 0x3c);
  return Tensor::copy_of(context, values).view(first, operand.info);
}

/// The least of a few rounds, each long enough that the wait at its end does not count.
Seconds time_of(const Sequence& sequence) {
  const auto round = [&](int runs) {
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < runs; ++run) sequence.enqueue();
    sequence.context.finish();
    return Seconds(std::chrono::steady_clock::now() - start) / runs;
  };
  round(1);  // A driver may put off compiling until here.
  const Seconds once = round(1);
  const auto runs = static_cast<int>(std::clamp(Seconds(1e-3) / once, 1.0, 32.0));
  return runs == 1 ? once : std::min(round(runs), round(runs));
}

Tiling fastest(const Context& context, GemmDescriptor gemm, std::span<const Tiling> candidates) {
  Context::State& state = state_of(context);
  ++state.counters.tunings;
  const auto places = tensors_of(gemm);
  std::array<Tensor, 4> tensors;
  std::ranges::transform(places, tensors.begin(),
                         [&](const Operand* operand) { return stand_in(context, *operand); });
  std::vector<Timing> timings;
  for (const Tiling& tiling : candidates) {
    Sequence sequence(context);
    for (std::size_t i = 0; i < places.size(); ++i) *places[i] = sequence.operand_of(tensors[i]);
    add_gemm_launches(sequence, gemm, tiling);
    timings.push_back({tiling, time_of(sequence).count()});
  }
  if (state.on_tuned) state.on_tuned(problem_of(gemm), timings);
  return std::ranges::min(timings, {}, &Timing::seconds).tiling;
}

}  // namespace

Tiling choose_tiling(const LaunchBuilder& builder, const GemmDescriptor& gemm) {
  Context::State& context = state_of(builder.context);
  const Problem problem = problem_of(gemm);
  if (!context.tunes || gemm.dst.info.elements() == 0) return default_tiling(builder, problem);

  const std::vector<Tiling> candidates = candidate_tilings(builder, problem);
  const std::string key = key_of(gemm, candidates);
  const auto [known, is_new] = context.tuned.try_emplace(key);
  if (is_new) known->second = context.cache.find(key).value_or("");
  for (const Tiling& tiling : candidates) {
    if (to_string(tiling) == known->second) return tiling;
  }
  const Tiling best = fastest(builder.context, gemm, candidates);
  context.cache.store(key, known->second = to_string(best));
  return best;
}

}  // namespace muntin::gles
