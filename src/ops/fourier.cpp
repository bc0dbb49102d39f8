#include "ops/fourier.hpp"

#include <array>

#include "core/math.hpp"
#include "core/tensor_views.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/wide_range.hpp"

namespace muntin::ops {
namespace {

Index only_number(const InputViews& inputs, int input, std::string_view role) {
  const Dims numbers = inputs.integers(input);
  require(numbers.rank() == 1, "{} must be one number, not {}", role, list(numbers));
  return numbers[0];
}

int transformed_axis(const InputViews& inputs) {
  const int rank = inputs.info(0).rank();
  const int axis = resolve_axis(only_number(inputs, 2, "the axis"), rank);
  require(axis < rank - 1, "the last axis holds a number's parts, and cannot be transformed");
  return axis;
}

Index transform_length(const Fourier& op, const InputViews& inputs) {
  const Index size = inputs.shape(0)[transformed_axis(inputs)];
  const Index usual = op.is_inverse && op.is_one_sided ? 2 * (size - 1) : size;
  const Index length = inputs.has(1) ? only_number(inputs, 1, "the length") : usual;
  require(length > 0 && length <= max_elements / 256, "the length cannot be {}", length);
  return length;
}

AxisSplit lines_of(const Shape& shape, int axis) {
  return {subshape(shape, 0, shape.rank() - 1), axis};
}

/// From [batch, samples, parts] to [batch, frames, length, parts]. Inputs: those, the step from one
/// frame to the next, and the length.
struct Frames final : Rearrangement {
  std::string name() const override { return "Frames"; }
  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return PartialInfo::of_rank(inputs[0].type, 4);
  }

  Region region(const InputViews& inputs, int /*output*/) const override {
    const TensorInfo& signal = inputs.info(0);
    const Shape& shape = signal.shape();
    const Strides& strides = signal.strides();
    require(shape.rank() == 3, "the signal must be [batch, samples, 1 or 2], not {}", shape);
    const Index step = only_number(inputs, 1, "frame_step");
    const Index length = only_number(inputs, 2, "frame_length");
    require(step > 0 && length > 0 && length <= shape[1],
            "{} samples cannot be cut into frames of {}, at a step of {}", shape[1], length, step);
    const Shape frames{shape[0], ((shape[1] - length) / step) + 1, length, shape[2]};
    const Index hop = std::min(step, shape[1]) * strides[1];
    return {0, with_shape(signal, frames).with_strides({strides[0], hop, strides[1], strides[2]})};
  }
};

ValueList define_dft(Call& node) {
  const Fourier op(node.attributes.flag("inverse"), node.attributes.flag("onesided"));
  const Value axis = node[2] ? node[2] : node[0].literal(Dims{-2});
  return cast(emit(op, {widened(node[0]), node[1], axis}), node[0].type());
}

ValueList define_stft(Call& node) {
  require(node[2] || node[3], "it needs a window or a frame_length");
  // ONNX Runtime takes a real signal without its last axis.
  const Value signal = node[0].partial_info().rank() == 2 ? unsqueeze(node[0], {2}) : node[0];
  const Value length = node[3] ? node[3] : shape_of(node[2]);
  Value frames = emit(Frames(), {widened(signal), node[1], length});
  if (node[2]) frames = frames * unsqueeze(cast(node[2], frames.type()), {1});
  const Fourier op(false, node.attributes.flag("onesided", true));
  return cast(emit(op, {frames, {}, frames.literal(Dims{2})}), node[0].type());
}

}  // namespace

DefinitionTable fourier_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"DFT", 1, 3, define_dft},
      {"STFT", 2, 4, define_stft},
  });
  return definitions;
}

InfoList Fourier::infer(const InputViews& inputs) const {
  Shape shape = inputs.shape(0);
  const int axis = transformed_axis(inputs);
  require(shape[-1] == 1 || shape[-1] == 2, "the last axis of {} must have 1 or 2 parts", shape);
  require(!is_one_sided || shape[-1] == (is_inverse ? 2 : 1),
          "a one-sided transform is between a real signal and a complex spectrum");
  const Index length = transform_length(*this, inputs);
  shape[axis] = is_one_sided && !is_inverse ? (length / 2) + 1 : length;
  shape[-1] = is_one_sided && is_inverse ? 1 : 2;
  return {with_shape(inputs.info(0), shape)};
}

void Fourier::evaluate(const InputViews& inputs, Results outputs) const {
  if (outputs[0].info().elements() == 0) return;
  const Tensor data(TensorInfo(inputs.shape(0), DataType::F64));
  const Tensor result(TensorInfo(outputs[0].shape(), DataType::F64));
  for (Index i = 0; i < data.info().elements(); ++i) set_real(data, i, real_at(inputs[0], i));
  const FourierLines<double> lines(*this, inputs);
  const Tensor scratch(TensorInfo({lines.scratch_size(), 2}, DataType::F64));
  for (Index line = 0; line < lines.count(); ++line) {
    lines.transform(line, data_of<double>(data), data_of<double>(result),
                    data_of<std::complex<double>>(scratch));
  }
  for (Index i = 0; i < result.info().elements(); ++i) set_real(outputs[0], i, real_at(result, i));
}

template <class T>
FourierLines<T>::FourierLines(const Fourier& op, const InputViews& inputs)
    : FourierLines(op, inputs, op.infer(inputs)[0].shape()) {}

template <class T>
FourierLines<T>::FourierLines(const Fourier& op, const InputViews& inputs, const Shape& result)
    : op_(op),
      from_(lines_of(inputs.shape(0), transformed_axis(inputs))),
      to_(lines_of(result, transformed_axis(inputs))),
      parts_from_(inputs.shape(0)[-1]),
      parts_to_(result[-1]),
      length_(transform_length(op, inputs)),
      fft_(length_, parts_from_ == 1) {}

/// The inverse is the conjugate of the transform of the conjugate, over the length.
template <class T>
void FourierLines<T>::transform(Index line, const T* data, T* result,
                                std::complex<T>* scratch) const {
  const T sign = op_.is_inverse ? -1 : 1;
  const bool is_half = op_.is_inverse && op_.is_one_sided;
  const Index given = std::min(from_.size, is_half ? (length_ / 2) + 1 : length_);
  const T* from = data + (start_of_line(from_, line) * parts_from_);
  for (Index j = 0; j < given; ++j, from += from_.inner * parts_from_) {
    scratch[j] = {from[0], parts_from_ == 2 ? sign * from[1] : 0};
  }
  std::fill(scratch + given, scratch + length_, std::complex<T>());
  for (Index j = 1; is_half && 2 * j < length_; ++j) scratch[length_ - j] = std::conj(scratch[j]);
  fft_(scratch);
  const T scale = op_.is_inverse ? 1 / static_cast<T>(length_) : 1;
  T* to = result + (start_of_line(to_, line) * parts_to_);
  for (Index k = 0; k < to_.size; ++k, to += to_.inner * parts_to_) {
    to[0] = scale * scratch[k].real();
    if (parts_to_ == 2) to[1] = sign * scale * scratch[k].imag();
  }
}

template class FourierLines<float>;
template class FourierLines<double>;

}  // namespace muntin::ops
