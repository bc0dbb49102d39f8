#include "picture_input.hpp"

#include <algorithm>
#include <array>

#include "elements.hpp"
#include "errors.hpp"
#include "resize.hpp"

namespace muntin::cli {
namespace {

/// The order of an image's axes, one letter each.
struct Layout {
  int axis(char letter) const { return static_cast<int>(name.find(letter)); }

  bool fits(const Shape& shape) const {
    if (shape.rank() != std::ssize(name)) return false;
    if (name.starts_with('N') && shape[0] != 1 && shape[0] != Shape::dynamic) return false;
    return shape[axis('C')] == 1 || shape[axis('C')] == 3;
  }

  std::string_view name;
};

Layout layout_of(const TensorSpec& input) {
  constexpr std::array<Layout, 4> layouts = {{{"NCHW"}, {"NHWC"}, {"CHW"}, {"HWC"}}};
  for (const Layout& layout : layouts) {
    if (input.shape && layout.fits(*input.shape)) return layout;
  }
  fail("a picture needs an input for one image of 1 or 3 channels, but \"{}\" {}; give {}",
       input.name, input.shape ? "has the shape " + to_string(*input.shape) : "declares no shape",
       input.shape && input.shape->is_static() ? "a .npy file" : "--shape or a .npy file");
}

/// What a flag gave, one value for each channel; `fallback` if it gave nothing.
std::vector<double> per_channel(std::string_view flag, const std::vector<double>& given,
                                std::vector<double> fallback) {
  if (given.size() == fallback.size()) return given;
  if (given.size() > 1) {
    fail("{} has {} values, but the input's channel count is {}", flag, given.size(),
         fallback.size());
  }
  if (!given.empty()) std::ranges::fill(fallback, given.front());
  return fallback;
}

Normalisation imagenet_normalisation(int channels, bool bgr) {
  constexpr double scale = 1.0 / 255;
  if (channels == 1) return {scale, {0.449}, {0.226}};  // The averages of the three below.
  if (bgr) return {scale, {0.406, 0.456, 0.485}, {0.225, 0.224, 0.229}};
  return {scale, {0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
}

/// Whether the input gets normalised values, quantized if need be, rather than the pixels.
bool takes_real_values(const TensorSpec& input, const PictureOptions& options) {
  return is_float(input.type) || (is_quantized(input.type) && options.normalises());
}

Normalisation normalisation_for(const TensorSpec& input, int channels,
                                const PictureOptions& options) {
  if (takes_real_values(input, options)) {
    const Normalisation usual = imagenet_normalisation(channels, options.bgr);
    return {options.scale.value_or(usual.scale), per_channel("--mean", options.mean, usual.mean),
            per_channel("--std", options.deviation, usual.deviation)};
  }
  const DataType type = storage_type(input.type);
  if (type != DataType::U8 && type != DataType::S8) {
    fail("a picture needs a float or 8-bit input, but \"{}\" is {}; give a .npy file", input.name,
         to_string(input.type));
  }
  if (options.normalises()) {
    fail("--scale, --mean and --std are for float inputs, but \"{}\" is {} and gets the pixels",
         input.name, to_string(input.type));
  }
  return {1, std::vector<double>(channels, type == DataType::S8 ? 128 : 0),
          std::vector<double>(channels, 1)};
}

/// The input's shape, with its dynamic sizes set for one picture of this size.
Shape shape_for(Shape shape, const Layout& layout, Size size) {
  const auto settle = [&](int axis, Index value) {
    if (shape[axis] == Shape::dynamic) shape[axis] = value;
  };
  settle(layout.axis('W'), size.width);
  settle(layout.axis('H'), size.height);
  settle(0, 1);
  return shape;
}

}  // namespace

ConvertedPicture convert_picture(std::string_view bytes, const TensorSpec& input,
                                 const PictureOptions& options) {
  const Layout layout = layout_of(input);
  const int channels = static_cast<int>((*input.shape)[layout.axis('C')]);
  const Normalisation normalisation = normalisation_for(input, channels, options);

  const Picture picture(bytes, channels);
  const Shape shape = shape_for(*input.shape, layout, picture.size());
  const TensorInfo info(shape, input.type, input.quantization);
  const Size size = {shape[layout.axis('W')], shape[layout.axis('H')]};
  const std::vector pixels = resize(picture, size);

  std::vector<double> values(pixels.size());
  const Index pixel_stride = info.strides()[layout.axis('W')];
  const Index channel_stride = info.strides()[layout.axis('C')];
  for (int channel = 0; channel < channels; ++channel) {
    const int colour = options.bgr ? channels - 1 - channel : channel;
    for (Index pixel = 0; pixel < size.width * size.height; ++pixel) {
      const double scaled = pixels[(pixel * channels) + colour] * normalisation.scale;
      values[(pixel * pixel_stride) + (channel * channel_stride)] =
          (scaled - normalisation.mean[channel]) / normalisation.deviation[channel];
    }
  }
  if (takes_real_values(input, options)) quantize(values, info);
  const std::string_view colours = channels == 1 ? "grey" : options.bgr ? "BGR" : "RGB";
  return {from_doubles(info, values), {picture.size(), size, colours, layout.name, normalisation}};
}

}  // namespace muntin::cli
