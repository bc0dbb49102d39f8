#include "ops/resize.hpp"

#include <array>
#include <cmath>

#include "core/interruption.hpp"
#include "core/math.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"
#include "ops/unary.hpp"

namespace muntin::ops {
namespace {

/// What happens to one axis.
struct Stretch {
  double scale() const { return numerator / denominator; }
  /// The output's length before it is made whole.
  double length() const { return static_cast<double>(input) * numerator / denominator; }

  int axis = 0;
  Index input = 0;
  Index output = 0;
  double numerator = 1;
  double denominator = 1;
  double crop_start = 0;
  double crop_end = 1;
};

/// A list of at most one item for each axis, which allocates nothing.
template <class Item>
class PerAxis {
 public:
  void push_back(const Item& item) { items_[size_++] = item; }
  int size() const { return size_; }
  const Item& operator[](int index) const { return items_[index]; }
  Item* begin() { return items_.data(); }
  Item* end() { return items_.data() + size_; }

 private:
  std::array<Item, max_rank> items_{};
  int size_ = 0;
};

bool is_given(const InputViews& inputs, int input) {
  return inputs.has(input) && inputs.info(input).elements() > 0;
}

void keep_aspect(PerAxis<Stretch>& stretches, Resize::Aspect aspect) {
  const auto [least, most] = std::ranges::minmax(stretches, {}, &Stretch::scale);
  const Stretch common = aspect == Resize::Aspect::NotLarger ? least : most;
  for (Stretch& stretch : stretches) {
    stretch.numerator = common.numerator;
    stretch.denominator = common.denominator;
    require(stretch.length() <= max_elements, "the scale {} is out of range", stretch.scale());
    stretch.output =
        std::llround(static_cast<float>(stretch.scale()) * static_cast<float>(stretch.input));
  }
}

Stretch stretch_by_size(Stretch stretch, Index size) {
  require(size >= 0 && (stretch.input > 0 || size == 0), "it cannot resize {} positions to {}",
          stretch.input, size);
  stretch.output = size;
  stretch.numerator = static_cast<double>(size);
  stretch.denominator = static_cast<double>(std::max<Index>(stretch.input, 1));
  return stretch;
}

Stretch stretch_by_scale(Stretch stretch, double scale) {
  // In float, as exporters compute it: 10 × 0.7f is 7 there, and less in float64.
  const float size = static_cast<float>(scale) * static_cast<float>(stretch.input);
  require(scale > 0 && size <= max_elements, "the scale {} is out of range", scale);
  stretch.output = scale == 1 ? stretch.input : static_cast<Index>(size);
  stretch.numerator = scale;
  return stretch;
}

PerAxis<Stretch> stretches_of(const Resize& op, const InputViews& inputs) {
  const Dims axes = op.axes.resolve(inputs);
  const bool by_size = is_given(inputs, Resize::sizes);
  require(by_size != is_given(inputs, Resize::scales), "it needs either scales or sizes");
  const ConstTensorView& amounts = inputs[by_size ? Resize::sizes : Resize::scales];
  require(amounts.info().elements() == axes.rank(), "{} axes need as many scales or sizes, not {}",
          axes.rank(), amounts.info().elements());
  const bool crops = op.mapping == Resize::Mapping::Crop && is_given(inputs, Resize::region);
  require(!crops || inputs.info(Resize::region).elements() == 2 * axes.rank(),
          "roi must have {} numbers", 2 * axes.rank());

  PerAxis<Stretch> stretches;
  for (int i = 0; i < axes.rank(); ++i) {
    Stretch stretch{.axis = static_cast<int>(axes[i]), .input = inputs.shape(0)[axes[i]]};
    if (crops) {
      stretch.crop_start = real_at(inputs[Resize::region], i);
      stretch.crop_end = real_at(inputs[Resize::region], axes.rank() + i);
    }
    stretches.push_back(by_size ? stretch_by_size(stretch, integer_at(amounts, i))
                                : stretch_by_scale(stretch, real_at(amounts, i)));
  }
  if (by_size && op.aspect != Resize::Aspect::Stretch) keep_aspect(stretches, op.aspect);
  return stretches;
}

/// Where in the input an output position lies. Other runtimes compute this in float32, in just
/// these steps, so that is the type for whatever jumps with the position.
template <class Real>
Real source_position(Resize::Mapping mapping, const Stretch& stretch, Index position) {
  using enum Resize::Mapping;
  const auto x = static_cast<Real>(position);
  const auto scale = static_cast<Real>(stretch.scale());
  const auto input = static_cast<Real>(stretch.input);
  const auto output = static_cast<Real>(stretch.output);
  const auto start = static_cast<Real>(stretch.crop_start);
  const auto end = static_cast<Real>(stretch.crop_end);
  const Real centre = (x + Real{0.5}) / scale;
  switch (mapping) {
    case HalfPixel: return centre - Real{0.5};
    case HalfPixelSymmetric: {
      const Real margin = input / 2 * (1 - (output / (scale * input)));
      return static_cast<Real>(margin + ((x + 0.5) / scale) - 0.5);
    }
    case PytorchHalfPixel: return output == 1 ? 0 : centre - Real{0.5};
    case TensorflowHalfPixel: return centre;
    case AlignCorners: return output == 1 ? 0 : x * (input - 1) / (output - 1);
    case Asymmetric: return x / scale;
    case Crop:
      if (output == 1) return (start + end) / 2 * (input - 1);
      return (start * (input - 1)) + (x * (end - start) * (input - 1) / (output - 1));
  }
  return x;
}

/// TensorFlow multiplies by the distance between outputs, where others divide by the scale.
Index nearest_as_tensorflow(Resize::Mapping mapping, const Stretch& stretch, Index position) {
  const bool aligns = mapping == Resize::Mapping::AlignCorners && stretch.output > 1;
  const Index ends = aligns ? 1 : 0;
  const float step =
      static_cast<float>(stretch.input - ends) / static_cast<float>(stretch.output - ends);
  const float offset = mapping == Resize::Mapping::TensorflowHalfPixel ? 0.5F : 0;
  const float x = (static_cast<float>(position) + offset) * step;
  return std::llround(aligns ? x : std::floor(x));
}

Index nearest(const Resize& op, const Stretch& stretch, Index position) {
  using enum Resize::Rounding;
  if (op.rounding == Tensorflow) return nearest_as_tensorflow(op.mapping, stretch, position);
  const auto x = source_position<float>(op.mapping, stretch, position);
  // As in ONNX Runtime, a position this close to halfway is a tie.
  constexpr float slack = 1e-6F;
  const bool is_tie = std::abs(x - std::floor(x) - 0.5F) <= slack;
  if (!is_tie && (op.rounding == PreferFloor || op.rounding == PreferCeil)) return std::llround(x);
  const bool up = op.rounding == PreferCeil || op.rounding == Ceil ||
                  (op.rounding == Legacy && stretch.scale() < 1);
  return std::llround(up ? std::ceil(x) : std::floor(x));
}

/// The triangle, or Keys' cubic, at distance d.
double filter_weight(const Resize& op, double d) {
  if (op.filter == Resize::Filter::Linear) return std::max(1 - d, 0.0);
  const double a = op.cubic_coefficient;
  if (d <= 1) return ((((a + 2) * d) - (a + 3)) * d * d) + 1;
  return d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

/// The filter along one axis whose output is not empty.
class AxisFilter {
 public:
  /// The filter laid over the input for one output position.
  struct Footprint {
    double centre = 0;
    /// The input position under the first tap, which may lie beyond either end.
    Index first = 0;
    /// Of the taps' weights, before they are made to add up to 1.
    double total = 0;
    /// Whether the output takes the extrapolation value instead.
    bool is_outside = false;
  };

  AxisFilter() = default;
  AxisFilter(const Resize& op, const Stretch& stretch)
      : op_(&op),
        stretch_(stretch),
        // Antialiasing widens the filter by the factor that the image shrinks by.
        narrowing_(op.antialias ? std::min(stretch.scale(), 1.0) : 1),
        radius_(
            std::llround(std::ceil((op.filter == Resize::Filter::Cubic ? 2 : 1) / narrowing_))) {}

  int axis() const { return stretch_.axis; }
  Index size() const { return stretch_.output; }
  Index taps() const { return is_nearest() ? 1 : 2 * radius_; }

  Footprint at(Index position) const {
    Footprint footprint{.is_outside = is_outside(position)};
    if (!footprint.is_outside) {
      footprint.centre = source_position<double>(op_->mapping, stretch_, position);
      footprint.first = is_nearest() ? nearest(*op_, stretch_, position)
                                     : std::llround(std::floor(footprint.centre)) + 1 - radius_;
    }
    for (Index tap = 0; tap < taps(); ++tap) footprint.total += raw_weight(footprint, tap);
    return footprint;
  }

  Index source(const Footprint& footprint, Index tap) const {
    return std::clamp<Index>(footprint.first + tap, 0, last());
  }
  double weight(const Footprint& footprint, Index tap) const {
    return raw_weight(footprint, tap) / footprint.total;
  }

  bool changes_nothing() const {
    if (op_->mapping != Resize::Mapping::Crop && stretch_.scale() == 1) return true;
    if (stretch_.output != stretch_.input) return false;
    for (Index position = 0; position < size(); ++position) {
      const Footprint footprint = at(position);
      if (footprint.is_outside) return false;
      for (Index tap = 0; tap < taps(); ++tap) {
        if (weight(footprint, tap) != 0 && source(footprint, tap) != position) return false;
      }
    }
    return true;
  }

 private:
  bool is_nearest() const { return op_->filter == Resize::Filter::Nearest; }
  Index last() const { return stretch_.input - 1; }

  bool is_outside(Index position) const {
    if (op_->mapping != Resize::Mapping::Crop) return false;
    const auto x = source_position<float>(op_->mapping, stretch_, position);
    return !(x >= 0 && x <= static_cast<float>(last()));
  }

  double raw_weight(const Footprint& footprint, Index tap) const {
    if (is_nearest()) return 1;
    const Index position = footprint.first + tap;
    if (op_->excludes_outside && (position < 0 || position > last())) return 0;
    return filter_weight(*op_,
                         std::abs(static_cast<double>(position) - footprint.centre) * narrowing_);
  }

  const Resize* op_ = nullptr;
  Stretch stretch_;
  double narrowing_ = 1;
  Index radius_ = 0;
};

/// Those that change something. An axis that becomes empty has none, since its scale may be 0.
PerAxis<AxisFilter> filters_of(const Resize& op, const InputViews& inputs) {
  PerAxis<AxisFilter> filters;
  PerAxis<Stretch> stretches = stretches_of(op, inputs);
  // ONNX Runtime ignores a scale too near 1 to change the shape or, with antialiasing,
  // its own axis.
  const auto keeps_size = [&](const Stretch& stretch) {
    return stretch.output == stretch.input && op.mapping != Resize::Mapping::Crop;
  };
  if (std::ranges::all_of(stretches, keeps_size)) return filters;
  for (const Stretch& stretch : stretches) {
    if (stretch.output == 0 || (op.antialias && keeps_size(stretch))) continue;
    const AxisFilter filter(op, stretch);
    if (!filter.changes_nothing()) filters.push_back(filter);
  }
  return filters;
}

Resampling tabulate(const AxisFilter& filter) {
  Resampling table{.axis = filter.axis(), .taps = filter.taps()};
  for (Index position = 0; position < filter.size(); ++position) {
    const AxisFilter::Footprint footprint = filter.at(position);
    if (footprint.is_outside) table.outside.push_back(position);
    for (Index tap = 0; tap < table.taps; ++tap) {
      table.sources.push_back(filter.source(footprint, tap));
      table.weights.push_back(filter.weight(footprint, tap));
    }
  }
  return table;
}

ValueList define_resize(Call& call) {
  using Filter = Resize::Filter;
  using Aspect = Resize::Aspect;
  using enum Resize::Mapping;
  using enum Resize::Rounding;
  Attributes& attributes = call.attributes;
  Resize op;
  op.filter = attributes.choice<Filter>(
      "mode", {{"nearest", Filter::Nearest}, {"linear", Filter::Linear}, {"cubic", Filter::Cubic}});
  op.mapping = attributes.choice<Resize::Mapping>("coordinate_transformation_mode",
                                                  {{"half_pixel", HalfPixel},
                                                   {"half_pixel_symmetric", HalfPixelSymmetric},
                                                   {"pytorch_half_pixel", PytorchHalfPixel},
                                                   {"tf_half_pixel_for_nn", TensorflowHalfPixel},
                                                   {"align_corners", AlignCorners},
                                                   {"asymmetric", Asymmetric},
                                                   {"tf_crop_and_resize", Crop}});
  op.rounding =
      attributes.choice<Resize::Rounding>("nearest_mode", {{"round_prefer_floor", PreferFloor},
                                                           {"round_prefer_ceil", PreferCeil},
                                                           {"floor", Floor},
                                                           {"ceil", Ceil},
                                                           {"legacy", Legacy},
                                                           {"tensorflow", Tensorflow}});
  op.aspect =
      attributes.choice<Aspect>("keep_aspect_ratio_policy", {{"stretch", Aspect::Stretch},
                                                             {"not_larger", Aspect::NotLarger},
                                                             {"not_smaller", Aspect::NotSmaller}});
  if (const auto axes = attributes.take<Dims>("axes")) op.axes = Axes(*axes);
  op.antialias = attributes.flag("antialias");
  op.excludes_outside = attributes.flag("exclude_outside");
  op.cubic_coefficient = attributes.real("cubic_coeff_a", -0.75F);
  op.extrapolation = attributes.real("extrapolation_value", 0);
  const DataType type = call[0].type();
  const bool is_byte = type == DataType::U8 || type == DataType::S8;
  if (op.filter == Filter::Nearest || is_float(type) || is_byte) return emit(op, call.inputs);
  call.inputs[0] = cast(call[0], element_size(type) <= 2 ? DataType::F32 : DataType::F64);
  return cast(unary({Activation::Function::Round}, emit(op, call.inputs)), type);
}

}  // namespace

DefinitionTable resize_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Resize", 1, 4, define_resize},
  });
  return definitions;
}

InfoList Resize::infer(const InputViews& inputs) const {
  Shape shape = inputs.shape(0);
  for (const Stretch& stretch : stretches_of(*this, inputs)) shape[stretch.axis] = stretch.output;
  return {with_shape(inputs.info(0), shape)};
}

std::vector<Resampling> Resize::resamplings(const InputViews& inputs) const {
  std::vector<Resampling> tables;
  for (const AxisFilter& along : filters_of(*this, inputs)) tables.push_back(tabulate(along));
  return tables;
}

void Resize::evaluate(const InputViews& inputs, Results outputs) const {
  PerAxis<AxisFilter> filters = filters_of(*this, inputs);
  Shape taps;
  for (const AxisFilter& along : filters) taps.push_back(along.taps());
  std::array<AxisFilter::Footprint, max_rank> footprints;
  Index next = 0;
  for_each_position(outputs[0].shape(), [&](const Dims& at) {
    allow_interruption(1000);
    const Index written = next++;
    for (int i = 0; i < filters.size(); ++i) {
      footprints[i] = filters[i].at(at[filters[i].axis()]);
      if (footprints[i].is_outside) return set_real(outputs[0], written, extrapolation);
    }
    double sum = 0;
    Dims from = at;
    for_each_position(taps, [&](const Dims& tap) {
      double weight = 1;
      for (int i = 0; i < filters.size(); ++i) {
        from[filters[i].axis()] = filters[i].source(footprints[i], tap[i]);
        weight *= filters[i].weight(footprints[i], tap[i]);
      }
      sum += weight * real_at(inputs[0], dot(from, inputs.info(0).strides()));
    });
    if (!is_float(inputs.type(0))) sum = std::nearbyint(sum);
    if (filter != Filter::Nearest) return set_real(outputs[0], written, sum);
    // Copied, since float64 does not hold every integer.
    copy_run(inputs[0], dot(from, inputs.info(0).strides()), outputs[0], written, 1);
  });
}

}  // namespace muntin::ops
