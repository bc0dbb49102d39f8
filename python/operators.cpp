#include <array>

#include "binding.hpp"
#include "muntin/kernels.hpp"

namespace muntin::python {
namespace {

using OptionalArray = std::optional<InputArray>;
/// The scales, the zero point, and the axis if there is a scale for each index along one.
using QuantizationFields = std::tuple<std::vector<float>, std::int32_t, std::optional<int>>;

/// Alpha, beta, whether A and B are transposed, and the activation's name.
using GemmFields = std::tuple<float, float, bool, bool, std::string>;

template <class Info>
Info gemm_info(const GemmFields& fields) {
  const auto& [alpha, beta, transpose_a, transpose_b, activation] = fields;
  return {alpha, beta, transpose_a, transpose_b, parse_activation(activation)};
}

ConstTensorView view_of_optional(const OptionalArray& array) {
  return array ? view_of(*array) : ConstTensorView();
}

/// Configures a `Gemm` or a `GemmLowp`, and runs it into a new tensor.
template <class Product, class Info>
OutputArray multiply(const std::array<ConstTensorView, 3>& sources, TensorInfo dst_info,
                     const Info& info, ThreadPool& pool) {
  return share_with_numpy(without_gil([&] {
    const auto& [a, b, c] = sources;
    Product product;
    product.configure(a.info(), b.info(), c.info(), dst_info, info);
    Tensor dst(dst_info);
    product.prepare(b, pool);
    TensorPack tensors{{Slot::Src0, a}, {Slot::Dst0, dst}};
    if (!c.info().empty()) tensors.set({Slot::Src2, c});
    product.run(tensors, pool);
    return dst;
  }));
}

OutputArray gemm(const InputArray& a, const InputArray& b, const OptionalArray& c,
                 const GemmFields& fields, const std::string& precision, ThreadPool& pool) {
  auto info = gemm_info<cpu::GemmInfo>(fields);
  info.precision = parse_precision(precision);
  return multiply<cpu::Gemm>({view_of(a), view_of(b), view_of_optional(c)}, {}, info, pool);
}

OutputArray gles_gemm(const InputArray& a, const InputArray& b, const OptionalArray& c,
                      const GemmFields& fields) {
  return share_with_numpy(without_gil([&] {
    const auto upload = [](const InputArray& array) {
      return gles::Tensor::copy_of(gles::Context::shared(), view_of(array));
    };
    gles::Tensor dst;
    gles::Gemm product;
    product.configure(upload(a), upload(b), c ? upload(*c) : gles::Tensor(), dst,
                      gemm_info<gles::GemmInfo>(fields));
    product.run();
    return dst.read();
  }));
}

/// What plain 8-bit elements of this shape are, as quantized values.
TensorInfo quantized_info(const Shape& shape, DataType type, const QuantizationFields& fields) {
  const auto& [scales, zero_point, axis] = fields;
  if (axis) return {shape, DataType::QSYMM8_PER_CHANNEL, Quantization::per_channel(scales, *axis)};
  const DataType quantized = type == DataType::U8 ? DataType::QASYMM8 : DataType::QASYMM8_SIGNED;
  return {shape, quantized, {scales.at(0), zero_point}};
}

/// An array of quantized values, and what they stand for.
using QuantizedArray = std::tuple<InputArray, QuantizationFields>;

ConstTensorView view_of_quantized(const QuantizedArray& quantized) {
  const ConstTensorView plain = view_of(std::get<0>(quantized));
  const TensorInfo info = quantized_info(plain.shape(), plain.type(), std::get<1>(quantized));
  return {plain.data(), info.with_strides(plain.info().strides())};
}

/// With `output`, the result has quantized values of A's type.
OutputArray gemm_lowp(const QuantizedArray& a, const QuantizedArray& b, const OptionalArray& bias,
                      const std::optional<QuantizationFields>& output, ThreadPool& pool) {
  const std::array sources{view_of_quantized(a), view_of_quantized(b), view_of_optional(bias)};
  TensorInfo dst;
  if (output) {
    cpu::GemmLowp().configure(sources[0].info(), sources[1].info(), sources[2].info(), dst);
    dst = quantized_info(dst.shape(), storage_type(sources[0].type()), *output);
  }
  return multiply<cpu::GemmLowp>(sources, dst, cpu::GemmLowpInfo(), pool);
}

template <bool IsLog>
OutputArray softmax(const InputArray& x, float beta, ThreadPool& pool) {
  return share_with_numpy(without_gil([&] {
    const ConstTensorView src = view_of(x);
    TensorInfo max_info;
    TensorInfo dst_info;
    TensorInfo tmp_info;
    cpu::Logits1DMaxKernel find_max;
    cpu::Logits1DSoftmaxKernel<IsLog> normalise;
    find_max.configure(src.info(), max_info);
    normalise.configure(src.info(), max_info, dst_info, beta, tmp_info);

    const Tensor max(max_info);
    const Tensor tmp(tmp_info);
    Tensor dst(dst_info);
    pool.schedule_op(find_max, {{Slot::Src0, src}, {Slot::Dst0, max}});
    pool.schedule_op(normalise,
                     {{Slot::Src0, src}, {Slot::Src1, max}, {Slot::Dst0, dst}, {Slot::Dst1, tmp}});
    return dst;
  }));
}

OutputArray arithmetic(ArithmeticOperation operation, const InputArray& a, const InputArray& b,
                       ThreadPool& pool) {
  return share_with_numpy(without_gil([&] {
    const std::array sources{view_of(a), view_of(b)};
    TensorInfo dst_info;
    cpu::ArithmeticKernel kernel;
    kernel.configure(operation, sources[0].info(), sources[1].info(), dst_info);
    Tensor dst(dst_info);
    pool.schedule_op(kernel,
                     {{Slot::Src0, sources[0]}, {Slot::Src1, sources[1]}, {Slot::Dst0, dst}});
    return dst;
  }));
}

}  // namespace

void bind_operators(nb::module_& module) {
  using enum ArithmeticOperation;
  nb::enum_<ArithmeticOperation> operations(module, "Operation");
  for (const auto operation : {Add, Sub, Mul, Div, Min, Max, SquaredDiff, Power, Prelu}) {
    operations.value(to_string(operation).data(), operation);
  }
  nb::class_<ThreadPool>(module, "ThreadPool").def(nb::init<int>());
  module.def("gemm", &gemm);
  module.def("gles_gemm", &gles_gemm);
  module.def("gemm_lowp", &gemm_lowp);
  module.def("softmax", &softmax<false>);
  module.def("log_softmax", &softmax<true>);
  module.def("arithmetic", &arithmetic);
}

}  // namespace muntin::python
