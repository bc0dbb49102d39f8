#include "gles/launches/product.hpp"

#include "core/math.hpp"
#include "core/shapes.hpp"
#include "gles/kernel_library.hpp"

namespace muntin::gles {
namespace {

/// How K is cut.
struct Parts {
  Index count = 1;
  Index depth = 0;
  /// If there are several, they go here and not to dst: [parts, ..., M, N rounded up to 4].
  Operand sums{};
};

/// Calls `visit(product)` with products whose tensors have exactly two batch axes, as shaders want.
template <class Visitor>
void for_each_stack(const Product& whole, const Visitor& visit) {
  const Shape batch = subshape(whole.dst.shape(), 0, whole.dst.info.rank() - 2);
  Product stack = whole;
  if (whole.addend) {
    stack.addend.info = with_shape(whole.addend.info, whole.dst.shape())
                            .with_strides(broadcast_strides(whole.addend.info, whole.dst.shape()));
  }
  const std::array places{&stack.a.tensor, &stack.b.tensor, &stack.dst, &stack.addend};
  const std::array kept{whole.geometry ? 4 : 2, 2, 2, 2};
  std::array<Operand, 4> tensors;
  std::array<Strides, 4> strides;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const TensorInfo& info = (tensors[i] = *places[i]).info;
    const int rank = std::max(info.rank() - kept[i], 0);
    strides[i] = broadcast_strides(with_shape(info, subshape(info.shape(), 0, rank))
                                       .with_strides(subshape(info.strides(), 0, rank)),
                                   batch);
  }
  const LoopNest<4> loops(Window(batch), strides);
  loops.for_each(2, [&](const auto& offsets) {
    for (std::size_t i = 0; i < places.size() && tensors[i]; ++i) {
      *places[i] = with_batch(tensors[i], kept[i], offsets[i], {loops[1].count, loops[0].count},
                              {loops[1].strides[i], loops[0].strides[i]});
    }
    visit(std::as_const(stack));
  });
}

bool lies_along_depth(const Factor& factor) {
  const TensorInfo& info = factor.tensor.info;
  return factor.panel == 0 && info.strides()[-1] == 1 && info.shape()[-1] > 1;
}

void bind_factor(Launch& launch, const std::string& name, const Factor& factor) {
  const bool along_last = factor.panel > 0 || lies_along_depth(factor);
  launch.bind(name, factor.tensor, is_vectors(factor.tensor, along_last ? -1 : -2));
  launch.define(name + "_ALONG_DEPTH", lies_along_depth(factor) ? 1 : 0);
}

void append_factor(Launch& launch, const Factor& factor) {
  constexpr Index one_panel = Index{1} << 30;
  const Strides& strides = factor.tensor.info.strides();
  if (factor.panel > 0) {
    launch.append({strides[1], strides[0], factor.panel, strides[-2], 1, factor.panel});
  } else {
    launch.append({strides[1], strides[0], one_panel, 0, strides[-2], strides[-1]});
  }
}

void append_matrix(Launch& launch, const Operand& matrix) {
  const Strides strides = matrix ? matrix.info.strides() : Strides::filled(4, 0);
  launch.append({strides[-3], strides[-4], strides[-2], strides[-1]});
}

/// What product.glsl wants, from a product with two batch axes. Only `a` is left to bind.
Launch product_launch(const std::string& shader, const Product& product, const Parts& parts) {
  const Shape& shape = product.dst.shape();
  Launch launch{.shader = shader,
                .multiply_adds = static_cast<double>(shape.elements() * product.depth)};
  const Operand& dst = parts.sums ? parts.sums : product.dst;
  launch.bind("dst", dst, is_vectors(dst));
  bind_factor(launch, "b", product.b);
  if (product.addend) launch.bind("addend", product.addend, is_vectors(product.addend));
  launch.define("HAS_ADDEND", product.addend ? 1 : 0);
  launch.define("HAS_BIAS", product.has_bias ? 1 : 0);
  launch.define("ACTIVATION", static_cast<Index>(product.activation.function));

  const TensorInfo& b = product.b.tensor.info;
  launch.append({shape[2], shape[3], product.depth, shape[1], parts.count, parts.depth,
                 dst.info.strides()[0], (b.shape()[-1] - 1) * b.strides()[-1], product.alpha,
                 product.beta, product.activation.alpha, product.activation.beta});
  append_factor(launch, product.a);
  append_factor(launch, product.b);
  append_matrix(launch, dst);
  append_matrix(launch, product.addend);
  if (product.geometry) append_image(launch, *product.geometry, product.a.tensor.info);
  return launch;
}

Index batches_of(const Product& stack) { return stack.dst.shape()[0] * stack.dst.shape()[1]; }

void add_vector_product(Emitter& emitter, const Product& product, const Parts& parts) {
  Launch launch = product_launch("gemv", product, parts);
  const Operand& a = product.a.tensor;
  launch.bind("a", a, product.a.panel == 0 && is_vectors(a));
  launch.steps = parts.depth;
  emitter.emit_flat(std::move(launch), ceil_div(product.dst.shape()[-1], 4),
                    batches_of(product) * parts.count);
}

void add_tiles(Emitter& emitter, const Product& product, const Tile& tile, const Parts& parts) {
  if (tile.is_vector()) return add_vector_product(emitter, product, parts);
  Launch launch = product_launch("gemm", product, parts);
  if (product.geometry) {
    launch.bind("a", product.a.tensor, is_vectors(product.a.tensor));
    launch.define("a_ALONG_DEPTH", 1);
  } else {
    bind_factor(launch, "a", product.a);
  }
  launch.define("A_KIND", !product.geometry ? 0 : product.is_transposed_convolution ? 2 : 1);
  launch.define("TILE_ROWS", tile.rows / 4);
  launch.define("TILE_COLUMNS", tile.columns / 4);
  launch.define("SHARED_DEPTH", tile.shared_depth / 4);
  launch.define("STAGES", tile.stages);
  launch.define("UNROLLS", tile.unrolls ? 1 : 0);
  launch.define("QUADS", tile.has_quads ? 1 : 0);
  launch.steps = (parts.depth + 16) * tile.rows * tile.columns / 8;
  launch.variant = to_string(tile);
  launch.local_size = tile.local_size;
  launch.groups = {ceil_div(product.dst.shape()[-1], tile.group_columns()),
                   ceil_div(product.dst.shape()[-2], tile.group_rows()),
                   batches_of(product) * parts.count};
  emitter.emit(std::move(launch));
}

/// Each part of K is summed into scratch, and a second dispatch adds them up and finishes.
void add_in_parts(Emitter& emitter, const Product& product, const Tile& tile, Parts parts) {
  Shape padded = product.dst.shape();
  padded[-1] = round_up(padded[-1], 4);
  const Operand sums = emitter.scratch({concatenated({parts.count}, padded), DataType::F32});
  parts.sums = sums;
  const Product bare{.a = product.a,
                     .b = product.b,
                     .dst = product.dst,
                     .depth = product.depth,
                     .geometry = product.geometry,
                     .is_transposed_convolution = product.is_transposed_convolution};
  add_tiles(emitter, bare, tile, parts);

  // To the shader, the sums are an A whose lines are whole rows, and whose K runs over the parts.
  const Strides& strides = sums.info.strides();
  Product total = product;
  total.a = {sums.view(TensorInfo({padded[0], padded[1], padded[2], parts.count}, DataType::F32)
                           .with_strides({strides[1], strides[2], strides[3], strides[0]}))};
  total.depth = parts.count;
  total.geometry.reset();
  Launch launch = product_launch("sum_parts", total, {});
  launch.bind("a", sums, true);
  launch.steps = parts.count;
  emitter.emit_flat(std::move(launch), padded[2] * padded[3] / 4, batches_of(product));
}

}  // namespace

Problem problem_of(const Product& product) {
  const Shape& shape = product.dst.shape();
  return {.rows = shape[-2],
          .columns = shape[-1],
          .depth = product.depth,
          .batches = subshape(shape, 0, shape.rank() - 2).elements(),
          .is_convolution = product.geometry.has_value()};
}

void add_product(Emitter& emitter, const Product& product, const Tiling& tiling) {
  if (product.dst.info.elements() == 0) return;
  const Index depth = tiling.part_depth(product.depth);
  const Parts parts{std::max<Index>(ceil_div(product.depth, depth), 1), depth};
  const Tile tile =
      emitter.lws_hint
          ? tiling.tile.resized(fitted(*emitter.lws_hint, emitter.limits()), emitter.limits())
          : tiling.tile;
  for_each_stack(product, [&](const Product& stack) {
    if (parts.count > 1) return add_in_parts(emitter, stack, tile, parts);
    add_tiles(emitter, stack, tile, parts);
  });
}

void add_depthwise(Emitter& emitter, const Product& product) {
  for_each_stack(product, [&](const Product& stack) {
    const ops::Geometry& geometry = *stack.geometry;
    const bool is_3x3 = geometry.y().kernel == 3 && geometry.x().kernel == 3;
    Launch launch = product_launch("depthwise", stack, {});
    launch.bind("a", stack.a.tensor, is_vectors(stack.a.tensor));
    launch.define("KERNEL_SIZE", is_3x3 ? 3 : 0);
    launch.steps = 2 * geometry.y().kernel * geometry.x().kernel;
    const Shape& shape = stack.dst.shape();
    emitter.emit_flat(std::move(launch), shape[-2] * ceil_div(shape[-1], 4));
  });
}

void append_image(Launch& launch, const ops::Geometry& geometry, const TensorInfo& image) {
  const auto append_axis = [&](const ops::SlidingAxis& axis, Index pixel_stride) {
    launch.append({axis.input, axis.output, axis.kernel, axis.stride, axis.dilation,
                   axis.pad_before, axis.pad_after, pixel_stride});
  };
  append_axis(geometry.y(), image.strides()[-3]);
  append_axis(geometry.x(), image.strides()[-2]);
  launch.append({image.strides()[-4], image.strides()[-1], image.shape()[-1]});
}

}  // namespace muntin::gles
