#include "ops/sampling.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "core/interruption.hpp"
#include "core/limits.hpp"
#include "core/scalar_arithmetic.hpp"
#include "core/visit_type.hpp"
#include "ops/elements.hpp"
#include "ops/indexing.hpp"
#include "ops/registry.hpp"
#include "ops/stencil.hpp"
#include "ops/wide_range.hpp"

namespace muntin::ops {
namespace {

Shape spatial_sizes(const Shape& image) { return subshape(image, 1, image.rank() - 1); }

/// The grid of points that affine maps give. Inputs: the maps, [N, axes, axes + 1], and the shape
/// of the channels-first image that is wanted.
struct AffineGrid final : Operator {
  explicit AffineGrid(bool aligns_corners) : aligns_corners(aligns_corners) {}

  std::string name() const override { return "AffineGrid"; }
  bool shapes_need(int input) const override { return input == 1; }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return PartialInfo::of_rank(inputs[0].type, inputs[1].elements());
  }

  InfoList infer(const InputViews& inputs) const override {
    require_float(inputs.type(0));
    const Shape image = inputs.integers(1);
    const int axes = image.rank() - 2;
    require(axes >= 1 && inputs.shape(0) == Shape{image[0], axes, axes + 1},
            "the maps {} do not suit the size {}", inputs.shape(0), list(image));
    const Shape grid = concatenated({image[0]}, subshape(image, 2, image.rank()));
    return {with_shape(inputs.info(0), concatenated(grid, {axes}))};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const Shape& shape = outputs[0].shape();
    const auto axes = static_cast<int>(shape[-1]);
    const auto coordinate = [&](int axis, Index position) {
      const Index extent = std::max<Index>(shape[axis] - (aligns_corners ? 1 : 0), 1);
      return static_cast<double>((2 * position) + 1 - shape[axis]) / static_cast<double>(extent);
    };
    const double first = coordinate(axes, 0);
    const double step = coordinate(axes, 1) - first;
    Shape lines = shape;
    lines[axes] = 1;
    visit_type(inputs.type(0), [&]<class T>() {
      // A coordinate of the result is linear along the last spatial axis.
      for_each_position(lines, [&](const Dims& at) {
        const Index row = ((at[0] * axes) + at[-1]) * (axes + 1);
        double start = real_at(inputs[0], row + axes);
        for (int axis = 1; axis <= axes; ++axis) {
          start += real_at(inputs[0], row + axes - axis) * coordinate(axis, at[axis]);
        }
        const double slope = real_at(inputs[0], row) * step;
        const Strides& strides = outputs[0].info().strides();
        T* line = std::inner_product(at.begin(), at.end(), strides.begin(), data_of<T>(outputs[0]));
        for (Index x = 0; x < shape[axes]; ++x) {
          line[x * axes] = convert<T>(start + (static_cast<double>(x) * slope));
        }
      });
    });
  }

  bool aligns_corners;
};

/// In T, so that a point on the verge of another pixel falls as it did in training.
template <class T>
T in_pixels(T coordinate, Index size, bool aligns_corners) {
  const auto extent = static_cast<T>(size);
  return aligns_corners ? (coordinate + 1) / 2 * (extent - 1)
                        : (((coordinate + 1) * extent) - 1) / 2;
}

template <class T>
void add_sample(const Stencil& stencil, const T* images, Index first, std::span<double> totals,
                bool takes_max) {
  const Index channels = std::ssize(totals);
  for (Index c = 0; c < channels && !takes_max; ++c)
    totals[c] += stencil.apply(images, first + c, channels);
  for (Index c = 0; c < channels && takes_max; ++c) {
    if (stencil.taps().empty()) totals[c] = std::max(totals[c], 0.0);
    for (const auto [pixel, weight] : stencil.taps()) {
      totals[c] = std::max(totals[c], weight * images[first + (pixel * channels) + c]);
    }
  }
}

ValueList define_affine_grid(Call& call) {
  return emit(AffineGrid(call.attributes.flag("align_corners")), call.inputs);
}

ValueList define_grid_sample(Call& call) {
  using enum Interpolation;
  GridSample op;
  op.aligns_corners = call.attributes.flag("align_corners");
  op.interpolation = call.attributes.choice<Interpolation>(
      "mode", {{"linear", Linear}, {"nearest", Nearest}, {"cubic", Cubic}});
  op.outside = call.attributes.choice<Outside>(
      "padding_mode",
      {{"zeros", Outside::Zeros},
       {"border", Outside::Border},
       {"reflection", op.aligns_corners ? Outside::MirrorAtCentre : Outside::MirrorAtEdge}});
  const int rank = call[call[0].partial_info().rank() ? 0 : 1].rank() - 2;
  if (rank < 1 || rank > max_spatial_rank) {
    fail(ErrorCode::Unsupported, "it takes 1 to {} spatial axes, not {}", max_spatial_rank, rank);
  }
  const Value image = to_channels_last(in_wide_range(call[0]), rank);
  return cast(to_channels_first(emit(op, {image, call[1]}), rank), call[0].type());
}

ValueList define_roi_align(Call& call) {
  require_float(call[0].type());
  RoiAlign op;
  op.bins = {call.attributes.integer("output_height", 1),
             call.attributes.integer("output_width", 1)};
  op.samples = call.attributes.integer("sampling_ratio", 0);
  require(op.bins.elements() > 0, "the output size cannot be {}", op.bins);
  require(op.samples >= 0 && op.samples <= max_bin_samples,
          "sampling_ratio must be from 0 to {}, not {}", max_bin_samples, op.samples);
  op.scale = call.attributes.real("spatial_scale", 1);
  op.shifts_half_pixel = call.attributes.choice<bool>(
      "coordinate_transformation_mode", {{"half_pixel", true}, {"output_half_pixel", false}});
  op.takes_max = call.attributes.choice<bool>("mode", {{"avg", false}, {"max", true}});
  const ValueList inputs{to_channels_last(in_wide_range(call[0]), 2), call[1], call[2]};
  const Value pooled = call.builder.add_node(std::make_shared<RoiAlign>(op), inputs, 2)[0];
  return cast(to_channels_first(pooled, 2), call[0].type());
}

}  // namespace

DefinitionTable sampling_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"AffineGrid", 2, 2, define_affine_grid},
      {"GridSample", 2, 2, define_grid_sample},
      {"RoiAlign", 3, 3, define_roi_align},
  });
  return definitions;
}

InfoList GridSample::infer(const InputViews& inputs) const {
  require_float(inputs.type(1));
  const Shape& image = inputs.shape(0);
  Shape shape = inputs.shape(1);
  require(shape.rank() == image.rank() && shape[0] == image[0] && shape[-1] == image.rank() - 2,
          "the grid {} does not suit {} images of {}", shape, image[0], spatial_sizes(image));
  shape[-1] = image[-1];
  return {with_shape(inputs.info(0), shape)};
}

void GridSample::evaluate(const InputViews& inputs, Results outputs) const {
  const Shape sizes = spatial_sizes(inputs.shape(0));
  const AxisSplit points(outputs[0].shape(), 1, sizes.rank() + 1);
  const Index channels = points.inner;
  Stencil stencil(interpolation, outside);
  std::array<double, max_spatial_rank> point{};
  for (Index i = 0; i < points.outer * points.size && channels > 0; ++i) {
    for (int axis = 0; axis < sizes.rank(); ++axis) {
      const double given = real_at(inputs[1], ((i + 1) * sizes.rank()) - 1 - axis);
      point[axis] = inputs.type(1) == DataType::F64
                        ? in_pixels(given, sizes[axis], aligns_corners)
                        : in_pixels(static_cast<float>(given), sizes[axis], aligns_corners);
    }
    allow_interruption(20 * static_cast<double>(channels));
    stencil.place(point, sizes);
    const Index first = i / points.size * inputs.info(0).strides()[0];
    visit_wide_range(inputs.type(0), [&]<class T>() {
      const T* images = data_of<T>(inputs[0]);
      T* pixel = data_of<T>(outputs[0]) + (i * channels);
      for (Index c = 0; c < channels; ++c)
        pixel[c] = static_cast<T>(stencil.apply(images, first + c, channels));
    });
  }
}

PartialInfo RoiAlign::partial_info(PartialInfoList inputs, int output) const {
  return output == 0 ? PartialInfo::of_rank(inputs[0].type, 4)
                     : PartialInfo::of_rank(DataType::F64, 1);
}

InfoList RoiAlign::infer(const InputViews& inputs) const {
  require_float(inputs.type(1));
  require_indices(inputs.type(2));
  const Shape& images = inputs.shape(2);
  require(images.rank() == 1 && inputs.shape(1) == Shape{images[0], 4},
          "the regions {} do not suit the batch indices {}", inputs.shape(1), images);
  const Index channels = inputs.shape(0)[-1];
  return {with_shape(inputs.info(0), {images[0], bins[0], bins[1], channels}),
          TensorInfo({channels}, DataType::F64)};
}

Index RoiAlign::image_of(const InputViews& inputs, Index region) {
  const Index image = integer_at(inputs[2], region);
  require(image >= 0 && image < inputs.shape(0)[0], "there is no image {} in a batch of {}", image,
          inputs.shape(0)[0]);
  return image;
}

RoiAlign::Span RoiAlign::span_of(const InputViews& inputs, Index region, int axis) const {
  // In float32, so that a size on the verge of another sample falls as it did in training.
  const auto corner = [&](int which) {
    const double given = real_at(inputs[1], (4 * region) + (2 * which) + 1 - axis);
    return (static_cast<float>(given) * scale) - (shifts_half_pixel ? 0.5F : 0);
  };
  const float size =
      shifts_half_pixel ? corner(1) - corner(0) : std::max(corner(1) - corner(0), 1.0F);
  const float bin_size = size / static_cast<float>(bins[axis]);
  const Index pixels = inputs.shape(0)[axis + 1];
  require(samples > 0 || std::abs(bin_size) <= static_cast<float>(pixels + max_bin_samples),
          "region {} has the size {}, but the image only {}", region, size, pixels);
  return {corner(0), bin_size,
          samples > 0 ? samples : std::max(static_cast<Index>(std::ceil(bin_size)), Index{0}),
          pixels};
}

void RoiAlign::evaluate(const InputViews& inputs, Results outputs) const {
  const Shape sizes = spatial_sizes(inputs.shape(0));
  const std::span totals(data_of<double>(outputs[1]), inputs.shape(0)[-1]);
  Stencil stencil(Interpolation::Linear, Outside::Border);
  Index written = 0;
  for_each_position(subshape(outputs[0].shape(), 0, 3), [&](const Dims& at) {
    const Index image = image_of(inputs, at[0]);
    const std::array spans{span_of(inputs, at[0], 0), span_of(inputs, at[0], 1)};
    const Shape grid{spans[0].samples, spans[1].samples};
    std::ranges::fill(totals, takes_max && grid.elements() > 0 ? -HUGE_VAL : 0);
    for_each_position(grid, [&](const Dims& sample) {
      const std::array point{spans[0].at(at[1], sample[0]), spans[1].at(at[2], sample[1])};
      allow_interruption(20 * static_cast<double>(totals.size() + 1));
      stencil.place(point, sizes);
      visit_wide_range(inputs.type(0), [&]<class T>() {
        add_sample(stencil, data_of<T>(inputs[0]), image * inputs.info(0).strides()[0], totals,
                   takes_max);
      });
    });
    const auto divisor = static_cast<double>(takes_max ? 1 : std::max<Index>(grid.elements(), 1));
    for (const double total : totals) set_real(outputs[0], written++, total / divisor);
  });
}

}  // namespace muntin::ops
