#pragma once

#include "ops/concat.hpp"
#include "ops/pad.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"
#include "program/site.hpp"

/// @file
/// Operators that need nothing of a device but its copy.

namespace muntin::program {

template <class Site>
Lowered lower_constant_pad(const ops::Pad::Amounts& amounts, const Site& site) {
  const Operand value = site.input(2, Arrangement::Any);
  const Operand dst = site.destination(Arrangement::Any);
  const auto fill = [&](const Operand& part) {
    // In the value's own type, which need not be the one that a device stores the result in.
    const Strides still = Strides::filled(part.info.rank(), 0);
    site.assembler.copy(value.view(with_shape(value.info, part.shape()).with_strides(still)), part);
  };
  // Axis by axis, the borders are filled and the rest narrows, until it is the input's place.
  Operand src = site.input(0, Arrangement::Any);
  Operand rest = dst;
  for (int axis = 0; axis < dst.info.rank(); ++axis) {
    const Index before = std::max<Index>(amounts.before[axis], 0);
    const Index after = std::max<Index>(amounts.after[axis], 0);
    const Index kept = dst.shape()[axis] - before - after;
    fill(rest.view(slab(rest.info, axis, 0, before)));
    fill(rest.view(slab(rest.info, axis, before + kept, after)));
    rest = rest.view(slab(rest.info, axis, before, kept));
    src = src.view(slab(src.info, axis, before - amounts.before[axis], kept));
  }
  site.assembler.copy(src, rest);
  return {dst};
}

template <class Site>
Lowered lower_reshaping(const ops::Reshaping& /*op*/, const Site& site) {
  return {site.assembler.reshape(site.assembler.uncached(site.inputs[0]), site.outputs[0].shape())};
}

/// Views, where strides can give them. Whoever reads one copies it, if and how it needs to.
template <class Site>
Lowered lower_rearrangement(const ops::Rearrangement& op, const Site& site) {
  std::vector<ConstTensorView> strided(site.views.begin(), site.views.end());
  const Operand source = site.assembler.uncached(site.inputs[0]);
  strided[0] = {nullptr, source.info};
  Lowered results;
  for (int i = 0; i < std::ssize(site.outputs); ++i) {
    const Operand view = source.view(op.region(strided, i));
    const Shape& shape = site.outputs[i].shape();
    if (const Operand& place = site.places[i];
        place && place.info.is_dense() && !reshaped(view.info, shape)) {
      site.assembler.copy(view, place.as(view.shape()));
      results.push_back(place);
    } else {
      results.push_back(site.assembler.reshape(view, shape));
    }
  }
  return results;
}

/// The parts of a concatenation's output that its inputs fill. An empty input has none.
template <class Site>
std::vector<Operand> concat_parts(const ops::Concat& op, const Site& site, const Operand& whole) {
  const int axis = op.axes.single(site.views);
  std::vector<Operand> parts;
  Index start = 0;
  for (const ConstTensorView& input : site.views) {
    const Index size = input.info().elements() > 0 ? input.shape()[axis] : 0;
    parts.push_back(size > 0 ? whole.view(slab(whole.info, axis, start, size)) : Operand());
    start += size;
  }
  return parts;
}

template <class Site>
Lowered lower_concat(const ops::Concat& op, const Site& site) {
  const Operand dst = site.destination(Arrangement::Any);
  const std::vector<Operand> parts = concat_parts(op, site, dst);
  for (int i = 0; i < std::ssize(parts); ++i) {
    if (parts[i]) site.assembler.copy(site.inputs[i], parts[i]);
  }
  return {dst};
}

inline bool may_place_inputs(const ops::Operator& op) {
  return op.as<ops::Reshaping>() != nullptr || op.as<ops::Concat>() != nullptr;
}

/// Given where a node's output is wanted, where its inputs could be computed so that the node has
/// nothing left to do. It may settle `place` itself. Returns default operands, or none, otherwise.
template <class Site>
std::vector<Operand> place_inputs(const ops::Operator& op, const Site& site, Operand& place) {
  if (op.as<ops::Reshaping>() != nullptr && place && place.info.is_dense()) {
    return {place.as(site.views.shape(0))};
  }
  const auto* concat = op.as<ops::Concat>();
  if (concat == nullptr) return {};
  if (!place) place = site.assembler.temporary(site.outputs[0]);
  std::vector<Operand> parts = concat_parts(*concat, site, place);
  for (Operand& part : parts) {
    if (!satisfies(part.info, Arrangement::Pitched)) part = {};
  }
  return parts;
}

}  // namespace muntin::program
