#include <array>

#include "cpu/lower/fast_paths.hpp"
#include "cpu/lower/layers.hpp"
#include "cpu/lower/quantized.hpp"
#include "ops/arithmetic.hpp"
#include "ops/attention.hpp"
#include "ops/block_matmul.hpp"
#include "ops/cast.hpp"
#include "ops/comparison.hpp"
#include "ops/convolution.hpp"
#include "ops/cumulative.hpp"
#include "ops/detection.hpp"
#include "ops/fourier.hpp"
#include "ops/functions.hpp"
#include "ops/gather.hpp"
#include "ops/layer_norm.hpp"
#include "ops/logic.hpp"
#include "ops/pooling.hpp"
#include "ops/recurrent.hpp"
#include "ops/reduction.hpp"
#include "ops/resize.hpp"
#include "ops/rotary.hpp"
#include "ops/scatter.hpp"
#include "ops/selection.hpp"
#include "ops/softmax.hpp"
#include "ops/tensor_scatter.hpp"
#include "ops/unary.hpp"
#include "program/movement.hpp"

namespace muntin::cpu {
namespace {

template <auto Lowering>
Lowered row(const ops::Operator& op, const Site& site) {
  return program::call_as(Lowering, op, site);
}

constexpr std::array lowerings{
    row<lower_arg_reduce>,
    row<lower_arithmetic>,
    row<lower_attention>,
    row<lower_bit_cast>,
    row<lower_block_matmul>,
    row<lower_broadcast_quantization>,
    row<lower_byte_gemm>,
    row<lower_cached_attention>,
    row<lower_cast>,
    row<lower_col2im>,
    row<lower_comparison>,
    row<program::lower_concat<Site>>,
    row<lower_convolution>,
    row<lower_cumulative>,
    row<lower_dequantize>,
    row<lower_dynamic_matmul>,
    row<lower_dynamic_quantize>,
    row<lower_float_function>,
    row<lower_fourier>,
    row<lower_gather>,
    row<lower_gather_elements>,
    row<lower_gather_nd>,
    row<lower_grid_sample>,
    row<lower_integer_gemm>,
    row<lower_integer_matmul>,
    row<lower_layer_norm>,
    row<lower_logic>,
    row<lower_lookup>,
    row<lower_matmul>,
    row<lower_max_pool_indices>,
    row<lower_pad>,
    row<lower_pool>,
    row<lower_quantize>,
    row<lower_quantized>,
    row<program::lower_rearrangement<Site>>,
    row<lower_recurrent>,
    row<lower_reduce>,
    row<lower_remainder>,
    row<program::lower_reshaping<Site>>,
    row<lower_resize>,
    row<lower_roi_align>,
    row<lower_rotary>,
    row<lower_scale_shift>,
    row<lower_scatter>,
    row<lower_softmax>,
    row<lower_suppress_boxes>,
    row<lower_tensor_scatter>,
    row<lower_top_positions>,
    row<lower_unary>,
    row<lower_where>,
};

Lowered lower_to_reference(const Site& site) {
  Arguments arguments;
  Lowered results;
  for (int i = 0; i < std::ssize(site.inputs); ++i) {
    arguments.emplace_back(src_slot(i), site.input(i, Arrangement::Dense));
  }
  for (int i = 0; i < std::ssize(site.outputs); ++i) {
    results.push_back(site.destination(Arrangement::Dense, i));
    arguments.emplace_back(dst_slot(i), results.back());
  }
  site.assembler.add_reference(std::move(arguments));
  return results;
}

/// Whether a mask is known before a run to be all true or all false.
bool is_uniform(const ConstTensorView& mask) {
  if (mask.type() != DataType::Bool || mask.data() == nullptr) return false;
  const std::span bytes(data_of<std::byte>(mask), mask.info().bytes());
  return std::ranges::count(bytes, bytes[0]) == std::ssize(bytes);
}

/// Exporters spread a padding mask over all queries before they turn it into numbers. Each distinct
/// element is computed once, and the result is a view that repeats it, so the mask stays linear.
Lowered lower_without_repeats(const ops::Operator& op, const Site& site) {
  const auto repeats = [](const Operand& input) {
    return without_repeats(input).shape() != input.shape();
  };
  if (!op.properties().is_elementwise) return {};
  if (std::ranges::none_of(site.inputs, repeats) && std::ranges::none_of(site.views, is_uniform)) {
    return {};
  }
  std::vector<Operand> inputs;
  Shape shape;
  for (int i = 0; i < std::ssize(site.inputs); ++i) {
    const Operand input = site.input(i, Arrangement::Any);
    inputs.push_back(is_uniform(site.views[i]) ? input.view(with_shape(input.info, {}))
                                               : without_repeats(input));
    shape = broadcast(shape, inputs.back().shape());
  }
  const TensorInfo& whole = site.outputs[0];
  if (shape.elements() == whole.elements()) return {};
  const ops::InfoList outputs{with_shape(whole, shape)};
  std::vector<ConstTensorView> views;
  views.reserve(inputs.size());
  for (const Operand& input : inputs) views.emplace_back(nullptr, densified(input.info));
  const Operand result = lower_node(op, {site.assembler, views, inputs, outputs, {Operand()}})[0];
  return {result.view(whole.with_strides(broadcast_strides(result.info, whole.shape())))};
}

/// Kernels may assume that there is data; what an empty sum or maximum is, the reference knows.
bool has_empty_data(const ops::Operator& op, const Site& site) {
  for (int i = 0; i < std::ssize(site.views); ++i) {
    if (site.views.has(i) && !op.shapes_need(i) && site.views.info(i).elements() == 0) {
      return true;
    }
  }
  return std::ranges::count(site.outputs, 0, &TensorInfo::elements) == std::ssize(site.outputs);
}

}  // namespace

Lowered lower_node(const ops::Operator& op, const Site& site) {
  const bool appends = op.as<ops::Concat>() != nullptr || op.as<ops::TensorScatter>() != nullptr;
  if (!site.assembler.resources().references_only && (appends || !has_empty_data(op, site))) {
    if (Lowered results = lower_without_repeats(op, site); !results.empty()) return results;
    for (const auto lowering : lowerings) {
      if (Lowered results = lowering(op, site); !results.empty()) return results;
    }
  }
  return lower_to_reference(site);
}

}  // namespace muntin::cpu
