#include "ops/pooling.hpp"

#include <array>
#include <limits>

#include "core/scalar_arithmetic.hpp"
#include "ops/elements.hpp"
#include "ops/reduction.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

Values define_pool(Call& call, Pool::Kind kind) {
  const auto kernel = call.attributes.required<Dims>("kernel_shape");
  const int rank = kernel.rank();
  Sliding sliding(call.attributes, rank);
  sliding.rounds_up = call.attributes.flag("ceil_mode");
  if (call.attributes.flag("channels_last")) return emit(Pool(kind, kernel, sliding), call.inputs);
  return to_channels_first(emit(Pool(kind, kernel, sliding), {to_channels_last(call[0], rank)}),
                           rank);
}

Values define_max_pool(Call& call) {
  call.attributes.ignore("storage_order");  // It concerns only the indices, which are refused.
  return define_pool(call, Pool::Kind::Max);
}

Values define_average_pool(Call& call) {
  const bool counts_padding = call.attributes.flag("count_include_pad");
  return define_pool(call, counts_padding ? Pool::Kind::AverageWithPadding : Pool::Kind::Average);
}

template <Reduction Which>
Values define_global_pool(Call& call) {
  const int rank = call[0].rank();
  require(rank >= 2, "the input must be [N, C, ...], but has rank {}", rank);
  const int first = call.attributes.flag("channels_last") ? 1 : 2;
  return reduce(Which, call[0], subshape(identity_order(rank), first, first + rank - 2));
}

}  // namespace

Definitions pooling_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"AveragePool", 1, 1, define_average_pool},
      {"GlobalAveragePool", 1, 1, define_global_pool<Reduction::Mean>},
      {"GlobalMaxPool", 1, 1, define_global_pool<Reduction::Max>},
      {"MaxPool", 1, 1, define_max_pool},
  });
  return definitions;
}

Index Pool::divisor(Kind kind, const SlidingAxis& axis, Index position) {
  Index count = 0;
  for (Index tap = 0; tap < axis.kernel; ++tap) {
    const Index source = axis.source(position, tap);
    const bool counts =
        kind == Kind::Average ? axis.is_inside(source) : source < axis.input + axis.pad_after;
    if (counts) ++count;
  }
  return std::max<Index>(count, 1);
}

Infos Pool::infer(const Operands& inputs) const {
  // Bytes are exact in the reference's float64, and their maximum is a byte.
  if (kind != Kind::Max || element_size(inputs.type(0)) != 1) require_float(inputs.type(0));
  const Shape& image = inputs.shape(0);
  const Geometry axes = geometry(inputs);
  return {with_shape(inputs.info(0), axes.image(image, &SlidingAxis::output, image[-1]))};
}

void Pool::evaluate(const Operands& inputs, Results outputs) const {
  const Geometry axes = geometry(inputs);
  const Index channels = inputs.shape(0)[-1];
  const Index pixels = axes.sizes(&SlidingAxis::input).elements();
  const auto pool = [&](Index batch, const Dims& position, Index channel) {
    double result = kind == Kind::Max ? -std::numeric_limits<double>::infinity() : 0;
    for_each_position(axes.sizes(&SlidingAxis::kernel), [&](const Dims& tap) {
      const std::optional<Index> pixel = axes.source_pixel(position, tap);
      if (!pixel) return;
      const double value = real_at(inputs[0], (((batch * pixels) + *pixel) * channels) + channel);
      result = kind == Kind::Max ? apply(ArithmeticOperation::Max, result, value) : result + value;
    });
    for (int i = 0; i < max_spatial_rank && kind != Kind::Max; ++i) {
      result /= static_cast<double>(divisor(kind, axes[i], position[i]));
    }
    return result;
  };
  Index written = 0;
  for (Index batch = 0; batch < inputs.shape(0)[0]; ++batch) {
    for_each_position(axes.sizes(&SlidingAxis::output), [&](const Dims& position) {
      for (Index channel = 0; channel < channels; ++channel) {
        set_real(outputs[0], written++, pool(batch, position, channel));
      }
    });
  }
}

}  // namespace muntin::ops
