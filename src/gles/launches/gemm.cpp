#include "gles/launches/gemm.hpp"

#include "core/math.hpp"
#include "core/shape_math.hpp"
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

/// Calls `visit(gemm)` with GEMMs whose tensors have exactly two batch axes, as shaders want.
template <class Visitor>
void for_each_stack(const GemmDescriptor& whole, const Visitor& visit) {
  const Shape batch = subshape(whole.dst.shape(), 0, whole.dst.info.rank() - 2);
  GemmDescriptor stack = whole;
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

bool lies_along_depth(const GemmInput& input) {
  const TensorInfo& info = input.tensor.info;
  return input.panel == 0 && info.strides()[-1] == 1 && info.shape()[-1] > 1;
}

void bind_input(Launch& launch, const std::string& name, const GemmInput& input) {
  const bool along_last = input.panel > 0 || lies_along_depth(input);
  launch.bind(name, input.tensor, is_vectors(input.tensor, along_last ? -1 : -2));
  launch.define(name + "_ALONG_DEPTH", lies_along_depth(input) ? 1 : 0);
}

void append_input(Launch& launch, const GemmInput& input) {
  constexpr Index one_panel = Index{1} << 30;
  const Strides& strides = input.tensor.info.strides();
  if (input.panel > 0) {
    launch.append({strides[1], strides[0], input.panel, strides[-2], 1, input.panel});
  } else {
    launch.append({strides[1], strides[0], one_panel, 0, strides[-2], strides[-1]});
  }
}

void append_matrix(Launch& launch, const Operand& matrix) {
  const Strides strides = matrix ? matrix.info.strides() : Strides::filled(4, 0);
  launch.append({strides[-3], strides[-4], strides[-2], strides[-1]});
}

/// What epilogue.glsl wants, from a GEMM with two batch axes. Only `a` is left to bind.
Launch gemm_launch(const std::string& shader, const GemmDescriptor& gemm, const Parts& parts) {
  const Shape& shape = gemm.dst.shape();
  Launch launch{.shader = shader,
                .multiply_adds = static_cast<double>(shape.elements() * gemm.depth)};
  const Operand& dst = parts.sums ? parts.sums : gemm.dst;
  launch.bind("dst", dst, is_vectors(dst));
  bind_input(launch, "b", gemm.b);
  if (gemm.addend) launch.bind("addend", gemm.addend, is_vectors(gemm.addend));
  launch.define("HAS_ADDEND", gemm.addend ? 1 : 0);
  launch.define("HAS_BIAS", gemm.has_bias ? 1 : 0);
  launch.define("ACTIVATION", static_cast<Index>(gemm.activation.function));

  const TensorInfo& b = gemm.b.tensor.info;
  launch.append({shape[2], shape[3], gemm.depth, shape[1], parts.count, parts.depth,
                 dst.info.strides()[0], (b.shape()[-1] - 1) * b.strides()[-1], gemm.alpha,
                 gemm.beta, gemm.activation.alpha, gemm.activation.beta});
  append_input(launch, gemm.a);
  append_input(launch, gemm.b);
  append_matrix(launch, dst);
  append_matrix(launch, gemm.addend);
  if (gemm.geometry) append_image(launch, *gemm.geometry, gemm.a.tensor.info);
  return launch;
}

Index batches_of(const GemmDescriptor& stack) {
  return stack.dst.shape()[0] * stack.dst.shape()[1];
}

void add_gemv(LaunchBuilder& builder, const GemmDescriptor& gemm, const Parts& parts) {
  Launch launch = gemm_launch("gemv", gemm, parts);
  const Operand& a = gemm.a.tensor;
  launch.bind("a", a, gemm.a.panel == 0 && is_vectors(a));
  launch.steps = parts.depth;
  builder.emit_flat(std::move(launch), ceil_div(gemm.dst.shape()[-1], 4),
                    batches_of(gemm) * parts.count);
}

void add_tiles(LaunchBuilder& builder, const GemmDescriptor& gemm, const Tile& tile,
               const Parts& parts) {
  if (tile.is_vector()) return add_gemv(builder, gemm, parts);
  Launch launch = gemm_launch("gemm", gemm, parts);
  if (gemm.geometry) {
    launch.bind("a", gemm.a.tensor, is_vectors(gemm.a.tensor));
    launch.define("a_ALONG_DEPTH", 1);
  } else {
    bind_input(launch, "a", gemm.a);
  }
  launch.define("A_KIND", !gemm.geometry ? 0 : gemm.is_transposed_convolution ? 2 : 1);
  launch.define("TILE_ROWS", tile.rows / 4);
  launch.define("TILE_COLUMNS", tile.columns / 4);
  launch.define("SHARED_DEPTH", tile.shared_depth / 4);
  launch.define("STAGES", tile.stages);
  launch.define("UNROLLS", tile.unrolls ? 1 : 0);
  launch.define("QUADS", tile.has_quads ? 1 : 0);
  launch.steps = (parts.depth + 16) * tile.rows * tile.columns / 8;
  launch.variant = to_string(tile);
  launch.local_size = tile.local_size;
  launch.groups = {ceil_div(gemm.dst.shape()[-1], tile.group_columns()),
                   ceil_div(gemm.dst.shape()[-2], tile.group_rows()),
                   batches_of(gemm) * parts.count};
  builder.emit(std::move(launch));
}

/// Each part of K is summed into scratch, and a second dispatch adds them up and finishes.
void add_in_parts(LaunchBuilder& builder, const GemmDescriptor& gemm, const Tile& tile,
                  Parts parts) {
  Shape padded = gemm.dst.shape();
  padded[-1] = round_up(padded[-1], 4);
  const Operand sums = builder.scratch({concatenated({parts.count}, padded), DataType::F32});
  parts.sums = sums;
  const GemmDescriptor bare{.a = gemm.a,
                            .b = gemm.b,
                            .dst = gemm.dst,
                            .depth = gemm.depth,
                            .geometry = gemm.geometry,
                            .is_transposed_convolution = gemm.is_transposed_convolution};
  add_tiles(builder, bare, tile, parts);

  // To the shader, the sums are an A whose lines are whole rows, and whose K runs over the parts.
  const Strides& strides = sums.info.strides();
  GemmDescriptor total = gemm;
  total.a = {sums.view(TensorInfo({padded[0], padded[1], padded[2], parts.count}, DataType::F32)
                           .with_strides({strides[1], strides[2], strides[3], strides[0]}))};
  total.depth = parts.count;
  total.geometry.reset();
  Launch launch = gemm_launch("sum_parts", total, {});
  launch.bind("a", sums, true);
  launch.steps = parts.count;
  builder.emit_flat(std::move(launch), padded[2] * padded[3] / 4, batches_of(gemm));
}

}  // namespace

Problem problem_of(const GemmDescriptor& gemm) {
  const Shape& shape = gemm.dst.shape();
  return {.rows = shape[-2],
          .columns = shape[-1],
          .depth = gemm.depth,
          .batches = subshape(shape, 0, shape.rank() - 2).elements(),
          .is_convolution = gemm.geometry.has_value()};
}

void add_gemm_launches(LaunchBuilder& builder, const GemmDescriptor& gemm, const Tiling& tiling) {
  if (gemm.dst.info.elements() == 0) return;
  const Index depth = tiling.part_depth(gemm.depth);
  const Parts parts{std::max<Index>(ceil_div(gemm.depth, depth), 1), depth};
  const Tile tile =
      builder.lws_hint
          ? tiling.tile.resized(fitted(*builder.lws_hint, builder.limits()), builder.limits())
          : tiling.tile;
  for_each_stack(gemm, [&](const GemmDescriptor& stack) {
    if (parts.count > 1) return add_in_parts(builder, stack, tile, parts);
    add_tiles(builder, stack, tile, parts);
  });
}

void add_depthwise(LaunchBuilder& builder, const GemmDescriptor& gemm) {
  for_each_stack(gemm, [&](const GemmDescriptor& stack) {
    const ops::Geometry& geometry = *stack.geometry;
    const bool is_3x3 = geometry.y().kernel == 3 && geometry.x().kernel == 3;
    Launch launch = gemm_launch("depthwise", stack, {});
    launch.bind("a", stack.a.tensor, is_vectors(stack.a.tensor));
    launch.define("KERNEL_SIZE", is_3x3 ? 3 : 0);
    launch.steps = 2 * geometry.y().kernel * geometry.x().kernel;
    const Shape& shape = stack.dst.shape();
    builder.emit_flat(std::move(launch), shape[-2] * ceil_div(shape[-1], 4));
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
