#include <array>

#include "cpu/kernels/reference_kernel.hpp"
#include "cpu/lower/lowerings.hpp"
#include "ops/arithmetic.hpp"
#include "ops/concat.hpp"
#include "ops/convolution.hpp"
#include "ops/gather.hpp"
#include "ops/matmul.hpp"
#include "ops/pad.hpp"
#include "ops/pooling.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"
#include "ops/resize.hpp"
#include "ops/softmax.hpp"
#include "ops/unary.hpp"

namespace muntin::cpu {
namespace {

template <class Op>
Lowered try_as(Lowered (*lowering)(const Op&, const Site&), const ops::Operator& op,
               const Site& site) {
  const auto* typed = dynamic_cast<const Op*>(&op);
  return typed != nullptr ? lowering(*typed, site) : Lowered();
}

template <auto Lowering>
Lowered row(const ops::Operator& op, const Site& site) {
  return try_as(Lowering, op, site);
}

constexpr std::array lowerings{
    row<lower_arithmetic>, row<lower_concat>,    row<lower_convolution>, row<lower_gather>,
    row<lower_matmul>,     row<lower_pad>,       row<lower_pool>,        row<lower_rearrangement>,
    row<lower_reduce>,     row<lower_reshaping>, row<lower_resize>,      row<lower_softmax>,
    row<lower_unary>,
};

Lowered lower_to_reference(const ops::Operator& op, const Site& site) {
  Arguments arguments;
  ops::Infos inputs;
  Lowered results;
  for (int i = 0; i < std::ssize(site.inputs); ++i) {
    arguments.emplace_back(src_slot(i), site.input(i, Arrangement::Dense));
    inputs.push_back(arguments.back().second.info);
  }
  for (int i = 0; i < std::ssize(site.outputs); ++i) {
    results.push_back(site.destination(Arrangement::Dense, i));
    arguments.emplace_back(dst_slot(i), results.back());
  }
  site.assembler.add(site.assembler.make<ReferenceKernel>(op, inputs, site.outputs), arguments);
  return results;
}

/// Kernels may assume that there is data; what an empty sum or maximum is, the reference knows.
bool has_empty_data(const ops::Operator& op, const Site& site) {
  for (int i = 0; i < std::ssize(site.operands); ++i) {
    if (site.operands.has(i) && !op.shapes_need(i) && site.operands.info(i).elements() == 0) {
      return true;
    }
  }
  return std::ranges::count(site.outputs, 0, &TensorInfo::elements) == std::ssize(site.outputs);
}

}  // namespace

Lowered lower(const ops::Operator& op, const Site& site) {
  const bool is_concat = dynamic_cast<const ops::Concat*>(&op) != nullptr;
  if (!site.assembler.target().references_only && (is_concat || !has_empty_data(op, site))) {
    for (const auto lowering : lowerings) {
      if (Lowered results = lowering(op, site); !results.empty()) return results;
    }
  }
  return lower_to_reference(op, site);
}

std::vector<Operand> place_inputs(const ops::Operator& op, const Site& site, Operand& place) {
  if (site.assembler.target().references_only) return {};
  if (dynamic_cast<const ops::Reshaping*>(&op) != nullptr && place && place.info.is_dense()) {
    return {place.as(site.operands.shape(0))};
  }
  const auto* concat = dynamic_cast<const ops::Concat*>(&op);
  if (concat == nullptr) return {};
  if (!place) place = site.assembler.temporary(site.outputs[0]);
  std::vector<Operand> parts = concat_parts(*concat, site, place);
  for (Operand& part : parts) {
    if (!satisfies(part.info, Arrangement::Pitched)) part = {};
  }
  return parts;
}

}  // namespace muntin::cpu
