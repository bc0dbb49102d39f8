#include "ops/pooling.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "core/interruption.hpp"
#include "ops/elements.hpp"
#include "ops/reduction.hpp"
#include "ops/registry.hpp"
#include "ops/wide_range.hpp"

namespace muntin::ops {
namespace {

/// The elements of a channels-last image that one pooled element comes from.
struct Patch {
  /// Calls `visit(pixel, value)` for each that is not padding.
  template <class Visitor>
  void for_each(const Visitor& visit) const {
    // The kernel may be far larger than the image, so the padding is not walked.
    Dims first;
    Shape inside;
    for (int i = 0; i < max_spatial_rank; ++i) {
      first.push_back(axes[i].taps_before(position[i], 0));
      inside.push_back(axes[i].taps_before(position[i], axes[i].input) - first[i]);
    }
    for_each_position(inside, [&](Dims tap) {
      for (int i = 0; i < max_spatial_rank; ++i) tap[i] += first[i];
      const Index pixel = *axes.source_pixel(position, tap);
      visit(pixel, real_at(image, (((batch * pixels) + pixel) * image.shape()[-1]) + channel));
    });
  }

  double sum() const {
    double total = 0;
    for_each([&](Index /*pixel*/, double value) { total += value; });
    return total;
  }

  /// The first pixel that has the largest value or a NaN, and that value. -1 if all is padding.
  std::pair<Index, double> largest() const {
    std::pair<Index, double> best{-1, -std::numeric_limits<double>::infinity()};
    for_each([&](Index pixel, double value) {
      if (best.first < 0 || !(value <= best.second || std::isnan(best.second)))
        best = {pixel, value};
    });
    return best;
  }

  const ConstTensorView& image;
  const Geometry& axes;
  Index pixels = axes.sizes(&SlidingAxis::input).elements();
  Index batch = 0;
  Dims position{};
  Index channel = 0;
};

/// Fills `output` with `summarise(patch)`.
template <class Summarise>
void pool_patches(const Geometry& axes, const ConstTensorView& image, const TensorView& output,
                  const Summarise& summarise) {
  Index written = 0;
  for (Patch patch{image, axes}; patch.batch < image.shape()[0]; ++patch.batch) {
    for_each_position(axes.sizes(&SlidingAxis::output), [&](const Dims& position) {
      allow_interruption(1000);
      patch.position = position;
      for (patch.channel = 0; patch.channel < image.shape()[-1]; ++patch.channel) {
        set_real(output, written++, summarise(patch));
      }
    });
  }
}

/// What a call to any pool has.
struct Pooling {
  Pooling(Call& call, Pool::Kind kind)
      : kernel(call.attributes.required<Dims>("kernel_shape")),
        pool(kind, kernel, Sliding(call.attributes, kernel.rank())),
        is_channels_last(call.attributes.flag("channels_last")) {
    pool.sliding.rounds_up = call.attributes.flag("ceil_mode");
  }

  /// Applies an operator on channels-last images to one in the call's layout.
  template <class Op>
  Value apply(const Op& op, Value image) const {
    if (is_channels_last) return emit(op, image);
    return to_channels_first(emit(op, to_channels_last(image, kernel.rank())), kernel.rank());
  }

  Dims kernel;
  Pool pool;
  bool is_channels_last;
};

ValueList define_max_pool(Call& call) {
  const Pooling pooling(call, Pool::Kind::Max);
  const MaxPoolIndices indices(pooling.pool, call.attributes.flag("storage_order"));
  ValueList results = pooling.apply(pooling.pool, call[0]);
  if (call.outputs == 1) return results;
  // F32 holds every narrower type, and has a kernel.
  const bool is_narrow = element_size(call[0].type()) < element_size(DataType::F32);
  results.push_back(pooling.apply(indices, is_narrow ? cast(call[0], DataType::F32) : call[0]));
  return results;
}

ValueList define_average_pool(Call& call) {
  const bool counts_padding = call.attributes.flag("count_include_pad");
  const Pooling pooling(call,
                        counts_padding ? Pool::Kind::AverageWithPadding : Pool::Kind::Average);
  return pooling.apply(pooling.pool, call[0]);
}

Value pool_globally(Call& call, Reduction reduction, Value image) {
  const int rank = image.rank();
  require(rank >= 2, "the input must be [N, C, ...], but has rank {}", rank);
  const int first = call.attributes.flag("channels_last") ? 1 : 2;
  return reduce(reduction, image, subshape(identity_order(rank), first, first + rank - 2));
}

template <Reduction Which>
ValueList define_global_pool(Call& call) {
  return pool_globally(call, Which, call[0]);
}

template <bool IsGlobal>
ValueList define_lp_pool(Call& call) {
  require_float(call[0].type());
  const auto p = static_cast<double>(call.attributes.integer("p", 2));
  require(p > 0, "p must be positive, not {}", p);
  const auto power = [](Value x, double exponent) {
    return ops::call("Pow", {x, x.literal(exponent)});
  };
  const Value powers = power(ops::call("Abs", in_wide_range(call[0])), p);
  const auto sums = [&] {
    if (IsGlobal) return pool_globally(call, Reduction::Sum, powers);
    const Pooling pooling(call, Pool::Kind::Sum);
    return pooling.apply(pooling.pool, powers);
  };
  return cast(power(sums(), 1 / p), call[0].type());
}

}  // namespace

DefinitionTable pooling_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"AveragePool", 1, 1, define_average_pool},
      {"GlobalAveragePool", 1, 1, define_global_pool<Reduction::Mean>},
      {"GlobalLpPool", 1, 1, define_lp_pool<true>},
      {"GlobalMaxPool", 1, 1, define_global_pool<Reduction::Max>},
      {"LpPool", 1, 1, define_lp_pool<false>},
      {"MaxPool", 1, 1, define_max_pool},
  });
  return definitions;
}

std::string Pool::name() const {
  if (kind == Kind::Sum) return "SumPool";
  return kind == Kind::Max ? "MaxPool" : "AveragePool";
}

Index Pool::divisor(Kind kind, const SlidingAxis& axis, Index position) {
  if (kind == Kind::Max || kind == Kind::Sum) return 1;
  const bool is_inside =
      axis.source(position, 0) >= 0 && axis.source(position, axis.kernel - 1) < axis.input;
  if (is_inside) return axis.kernel;
  const Index count = kind == Kind::Average
                          ? axis.taps_before(position, axis.input) - axis.taps_before(position, 0)
                          : axis.taps_before(position, axis.input + axis.pad_after);
  return std::max<Index>(count, 1);
}

InfoList Pool::infer(const InputViews& inputs) const {
  // Bytes are exact in the reference's float64, and their maximum is a byte.
  const DataType type = inputs.type(0);
  if (kind != Kind::Max || (type != DataType::U8 && type != DataType::S8)) require_float(type);
  const Shape& image = inputs.shape(0);
  const Geometry axes = geometry(inputs);
  return {with_shape(inputs.info(0), axes.image(image, &SlidingAxis::output, image[-1]))};
}

void Pool::evaluate(const InputViews& inputs, Results outputs) const {
  const Geometry axes = geometry(inputs);
  pool_patches(axes, inputs[0], outputs[0], [&](const Patch& patch) {
    if (kind == Kind::Max) return patch.largest().second;
    double result = patch.sum();
    for (int i = 0; i < max_spatial_rank; ++i) {
      result /= static_cast<double>(divisor(kind, axes[i], patch.position[i]));
    }
    return result;
  });
}

PartialInfo MaxPoolIndices::partial_info(PartialInfoList inputs, int /*output*/) const {
  return PartialInfo::of_rank(DataType::S64, inputs[0].rank());
}

InfoList MaxPoolIndices::infer(const InputViews& inputs) const {
  return {TensorInfo(pool.infer(inputs)[0].shape(), DataType::S64)};
}

void MaxPoolIndices::evaluate(const InputViews& inputs, Results outputs) const {
  const Geometry axes = pool.geometry(inputs);
  pool_patches(axes, inputs[0], outputs[0], [&](const Patch& patch) {
    Index pixel = patch.largest().first;
    if (pixel < 0) return -1.0;
    Index offset = (patch.batch * inputs.shape(0)[-1]) + patch.channel;
    if (!column_major) return static_cast<double>((offset * patch.pixels) + pixel);
    for (auto axis = axes.rbegin(); axis != axes.rend(); pixel /= axis++->input) {
      offset = (offset * axis->input) + (pixel % axis->input);
    }
    return static_cast<double>(offset);
  });
}

}  // namespace muntin::ops
