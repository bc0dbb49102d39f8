#include <algorithm>
#include <array>

#include "core/float16.hpp"
#include "gles/dispatch.hpp"
#include "gles/launches/elements.hpp"
#include "gles/lower/shader_paths.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/unary.hpp"
#include "program/movement.hpp"
#include "program/reduction.hpp"

namespace muntin::gles {
namespace {

Lowered lower_arithmetic(const ops::Arithmetic& op, const Site& site) {
  const Operand a = site.input(0, Arrangement::Any);
  const Operand b = site.input(1, Arrangement::Any);
  const Operand dst = site.destination(Arrangement::Rows);
  add_arithmetic(site.assembler, op.operation, a, b, dst);
  return {dst};
}

Lowered lower_unary(const ops::Unary& op, const Site& site) {
  const Operand src = site.input(0, Arrangement::Any);
  const Operand dst = site.destination(Arrangement::Rows);
  add_unary(site.assembler, op.activation, src, dst);
  return {dst};
}

Lowered lower_cast(const ops::Cast& /*op*/, const Site& site) {
  const Operand dst = site.destination(Arrangement::Rows);
  site.assembler.copy(site.inputs[0], dst);
  return {dst};
}

struct Row {
  bool (*accepts)(const ops::Operator&, const Candidate&);
  Lowered (*lower)(const ops::Operator&, const Site&);
};

template <class Op>
bool always(const Op& /*op*/, const Candidate& /*candidate*/) {
  return true;
}

template <class Op, Lowered (*Lower)(const Op&, const Site&),
          bool (*Accepts)(const Op&, const Candidate&) = always<Op>>
constexpr Row row{
    [](const ops::Operator& op, const Candidate& at) { return program::call_as(Accepts, op, at); },
    [](const ops::Operator& op, const Site& site) { return program::call_as(Lower, op, site); }};

constexpr std::array rows{
    row<ops::Arithmetic, lower_arithmetic>,
    row<ops::Attention, lower_attention, accepts_attention>,
    row<ops::Cast, lower_cast>,
    row<ops::Concat, program::lower_concat>,
    row<ops::Convolution, lower_convolution, accepts_convolution>,
    row<ops::LayerNorm, lower_layer_norm, accepts_layer_norm>,
    row<ops::ScaleShift, lower_scale_shift, accepts_scale_shift>,
    row<ops::MatMul, program::lower_matmul, accepts_matmul>,
    row<ops::Pad, lower_pad, accepts_pad>,
    row<ops::Pool, lower_pool, accepts_pool>,
    row<ops::Rearrangement, program::lower_rearrangement>,
    row<ops::Reduce, program::lower_reduce>,
    row<ops::Reshaping, program::lower_reshaping>,
    row<ops::Resize, lower_resize, accepts_resize>,
    row<ops::Rotary, lower_rotary, accepts_rotary>,
    row<ops::Softmax, lower_softmax, accepts_softmax>,
    row<ops::Unary, lower_unary>,
};

}  // namespace

bool is_storable(DataType type) { return type == DataType::F32 || type == DataType::F16; }

bool accepts(const ops::Operator& op, const Candidate& candidate) {
  const auto suits_shaders = [&](const TensorInfo& info) {
    return is_storable(info.type()) && info.elements() > 0 && can_bind(info.elements(), candidate);
  };
  const ops::InputViews& operands = candidate.views;
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (!operands.has(i) || op.shapes_need(i)) continue;
    // Weights are widened as they are uploaded.
    const bool is_widened = op.as<ops::GemmLike>() != nullptr && is_16_bit_float(operands.type(i));
    if (!suits_shaders(is_widened ? TensorInfo(operands.shape(i), DataType::F32)
                                  : operands.info(i)))
      return false;
  }
  return std::ranges::all_of(candidate.outputs, suits_shaders) &&
         std::ranges::any_of(rows, [&](const Row& row) { return row.accepts(op, candidate); });
}

bool can_bind(Index elements, const Candidate& candidate) {
  return can_bind(elements * 4, candidate.context.adapter().limits);
}

Lowered lower_node(const ops::Operator& op, const Site& site) {
  Lowered results;
  for (const Row* row = rows.begin(); results.empty(); ++row) results = row->lower(op, site);
  return results;
}

}  // namespace muntin::gles
