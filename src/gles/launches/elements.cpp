#include "gles/launches/elements.hpp"

#include <algorithm>

#include "core/math.hpp"
#include "core/shape_math.hpp"

namespace muntin::gles {
namespace {

/// dst, a and b. The last is a default one if there is none.
using Tensors = std::array<Operand, 3>;

/// The same elements at one shape, of as few axes as all of their strides allow, and at least one.
Tensors merged(Tensors tensors) {
  const Shape whole = tensors[0].shape();
  std::array<Strides, 3> strides;
  std::ranges::transform(tensors, strides.begin(), [&](const Operand& tensor) {
    return broadcast_strides(tensor.info, whole);
  });
  const LoopNest<3> loops(Window(whole), strides);
  for (std::size_t i = 0; i < tensors.size() && tensors[i]; ++i) {
    Shape shape;
    Strides steps;
    for (int level = std::max(loops.depth(), 1) - 1; level >= 0; --level) {
      shape.push_back(loops[level].count);
      steps.push_back(loops[level].strides[i]);
    }
    tensors[i].info = with_shape(tensors[i].info, shape).with_strides(steps);
  }
  return tensors;
}

void add_elements(LaunchBuilder& builder, Launch launch, const Tensors& given,
                  const Activation& activation = {}) {
  if (given[0].info.elements() == 0) return;
  const Tensors tensors = merged(given);
  const auto& [dst, a, b] = tensors;
  launch.bind("dst", dst, is_vectors(dst));
  launch.bind("a", a, is_vectors(a));
  if (b) launch.bind("b", b, is_vectors(b));

  // Neighbouring invocations should touch neighbouring memory, and whole words of F16.
  const bool has_vectors = is_vectors(dst) || is_vectors(a) || (b && is_vectors(b));
  const bool aligns = dst.info.type() == DataType::F16 && !has_vectors;
  const bool takes_neighbours = has_vectors || aligns;
  const Index row_invocations = ceil_div(dst.shape()[-1] + (aligns ? 1 : 0), 4);
  const Index invocations = dst.info.elements() / dst.shape()[-1] * row_invocations;
  launch.append({invocations, dst.info.rank(), row_invocations, takes_neighbours ? 4 : 1,
                 takes_neighbours ? 1 : row_invocations, aligns ? 1 : 0, activation.alpha,
                 activation.beta});
  for (int axis = dst.info.rank() - 1; axis >= 0; --axis) {
    launch.append({dst.info.strides()[axis], a.info.strides()[axis], b ? b.info.strides()[axis] : 0,
                   dst.shape()[axis]});
  }
  builder.emit_flat(std::move(launch), invocations);
}

/// An F16 tensor as words of two elements, if it owns whole ones.
Operand as_words(const Operand& halves) {
  Shape shape = halves.shape();
  Strides strides = halves.info.strides();
  if (strides[-1] != 1 || shape[-1] % 2 != 0 || halves.offset % 2 != 0) return {};
  shape[-1] /= 2;
  for (int axis = 0; axis < shape.rank() - 1; ++axis) {
    if (strides[axis] % 2 != 0) return {};
    strides[axis] /= 2;
  }
  return {halves.buffer, halves.offset / 2, TensorInfo(shape, DataType::U32).with_strides(strides)};
}

}  // namespace

void add_copy(LaunchBuilder& builder, const Operand& src, const Operand& dst) {
  if (src.info.type() != dst.info.type()) return add_unary(builder, {}, src, dst);
  if (dst.info.elements() == 0) return;
  Tensors tensors = merged({dst, src});
  if (dst.info.type() == DataType::F16 && as_words(tensors[0]) && as_words(tensors[1])) {
    tensors = {as_words(tensors[0]), as_words(tensors[1])};
  }
  const bool transposes = std::abs(tensors[1].info.strides()[-1]) > 1;
  add_elements(builder, {"copy", transposes ? "transposing" : ""}, tensors);
}

void add_unary(LaunchBuilder& builder, const Activation& activation, const Operand& src,
               const Operand& dst) {
  Launch launch{"unary"};
  launch.define("ACTIVATION", static_cast<Index>(activation.function));
  add_elements(builder, std::move(launch), {dst, src}, activation);
}

void add_arithmetic(LaunchBuilder& builder, ArithmeticOperation operation, const Operand& a,
                    const Operand& b, const Operand& dst) {
  Launch launch{"binary"};
  launch.define("OPERATION", static_cast<Index>(operation));
  add_elements(builder, std::move(launch), {dst, a, b});
}

void add_overlay(LaunchBuilder& builder, const Operand& a, const Operand& b, const Operand& dst) {
  Launch launch{"binary"};
  launch.define("OPERATION", 9);
  add_elements(builder, std::move(launch), {dst, a, b});
}

void add_panels(LaunchBuilder& builder, const Operand& src, const Operand& dst) {
  if (dst.info.elements() == 0) return;
  const Index depth = src.shape()[-1];
  const Index panel = dst.shape()[-1] / depth;
  const int rank = dst.info.rank() - 2;
  const LoopNest<2> batches(
      Window(subshape(dst.shape(), 0, rank)),
      {subshape(src.info.strides(), 0, rank), subshape(dst.info.strides(), 0, rank)});
  batches.for_each(1, [&](const auto& offsets) {
    const Operand from =
        with_batch(src, 2, offsets[0], {batches[0].count}, {batches[0].strides[0]});
    const Operand to = with_batch(dst, 2, offsets[1], {batches[0].count}, {batches[0].strides[1]});
    const Strides& strides = from.info.strides();
    Launch launch{"panels"};
    launch.bind("dst", to, is_vectors(to));
    launch.bind("a", from, is_vectors(from, 1));
    launch.append({to.info.elements() / 4, panel, to.shape()[1], depth, from.shape()[1], strides[1],
                   strides[2], strides[0], to.info.strides()[1], to.info.strides()[0]});
    builder.emit_flat(std::move(launch), to.info.elements() / 4);
  });
}

}  // namespace muntin::gles
