#include <cmath>

#include "core/math.hpp"
#include "gles/kernels/panels.hpp"
#include "gles/kernels/work.hpp"
#include "gles/launches/tuner.hpp"
#include "muntin/gles/gemm_kernels.hpp"

namespace muntin::gles {
namespace {

constexpr std::string_view multiply_name = "GemmMatrixMultiplyKernel";

struct Setup {
  TensorInfo output;
  Index depth = 0;
  /// The lines in A's panels and in B's, or 0 in plain mode.
  Index a_panel = 0;
  Index b_panel = 0;
};

/// The matrices, [..., rows, columns], that `packed` must have been made from.
TensorInfo checked_original(std::string_view role, const TensorInfo& packed, Side side,
                            const Shape& matrix, Index panel) {
  const TensorInfo original =
      with_shape(packed, concatenated(subshape(packed.shape(), 0, packed.rank() - 2), matrix));
  const Shape expected = panels_of(original, side == Side::A ? -2 : -1, panel).shape();
  require(packed.shape() == expected, "{} has the shape {}, but {} in panels of {} is {}", role,
          packed.shape(), original.shape(), panel, expected);
  return original;
}

Setup checked_setup(const TensorInfo& input0, const TensorInfo& input1, const TensorInfo& output,
                    float alpha, const std::optional<GemmReshapeInfo>& reshape) {
  check_floats("input0", input0);
  check_same_type("input1", input1, "input0", input0);
  check_matrices("input0", input0);
  check_matrices("input1", input1);
  require(std::isfinite(alpha), "alpha must be finite, not {}", alpha);
  const auto settled = [&](const TensorInfo& a, const TensorInfo& b) {
    return settle_output("output", output, {checked_gemm_shape(a, b), input0.type()});
  };
  if (!reshape) return {settled(input0, input1), input0.shape()[-1]};

  const Index a_panel = panel_lines(Side::A, input0.type(), reshape->mult_interleave4x4_height);
  const Index b_panel = panel_lines(Side::B, input0.type(), reshape->mult_transpose1xW_width);
  Shape sizes{reshape->m, reshape->n, reshape->k};
  if (sizes == Shape{0, 0, 0}) {
    require(!output.empty(), "reshaped inputs need m, n and k, or else a preset output");
    check_matrices("output", output);
    sizes = {output.shape()[-2], output.shape()[-1], input0.shape()[-1] / a_panel};
  }
  require(std::ranges::min(sizes) >= 0, "m, n and k must not be negative, but are {}", list(sizes));
  const TensorInfo a = checked_original("input0", input0, Side::A, {sizes[0], sizes[2]}, a_panel);
  const TensorInfo b = checked_original("input1", input1, Side::B, {sizes[2], sizes[1]}, b_panel);
  return {settled(a, b), sizes[2], a_panel, b_panel};
}

/// The lines of an input that a window covers along `axis`, in the window's batches.
GemmInput part_of(GemmInput input, const Window& window, int axis) {
  const Operand batches = within(input.tensor, window, Window::Z);
  const Index unit = std::max<Index>(input.panel, 1);
  const Index first = window[axis].start / unit;
  input.tensor =
      batches.view(slab(batches.info, -2, first, ceil_div(window[axis].end, unit) - first));
  return input;
}

void add_window(Sequence& sequence, const GemmDescriptor& whole, const Window& window) {
  GemmDescriptor part = whole;
  part.a = part_of(whole.a, window, Window::Y);
  part.b = part_of(whole.b, window, Window::X);
  part.dst = within(whole.dst, window);
  // With the tiling of the whole, so that K is cut in the same places for any window.
  add_gemm_launches(sequence, part, choose_tiling(sequence, whole));
}

}  // namespace

Status GemmMatrixMultiplyKernel::validate(const TensorInfo& input0, const TensorInfo& input1,
                                          const TensorInfo& output, float alpha,
                                          bool is_interleaved_transposed,
                                          const GemmReshapeInfo& reshape_info,
                                          GpuTarget /*target*/) {
  const auto reshape = is_interleaved_transposed ? std::optional(reshape_info) : std::nullopt;
  return status_of([&] {
    in_kernel(multiply_name, [&] { checked_setup(input0, input1, output, alpha, reshape); });
  });
}

void GemmMatrixMultiplyKernel::configure(const Tensor& input0, const Tensor& input1, Tensor& output,
                                         float alpha, bool is_interleaved_transposed,
                                         const GemmReshapeInfo& reshape_info) {
  const auto reshape = is_interleaved_transposed ? std::optional(reshape_info) : std::nullopt;
  in_kernel(multiply_name, [&] {
    const Setup setup = checked_setup(input0.info(), input1.info(), output.info(), alpha, reshape);
    const Tensor result = settled_output(output, setup.output, {input0, input1});
    const auto emit = [=](Sequence& sequence, const Window& window) {
      const Operand b = sequence.operand_of(input1);
      GemmDescriptor whole;
      whole.a = {sequence.operand_of(input0), setup.a_panel};
      whole.b = {reshape ? b : lines_of(Side::B, b), setup.b_panel};
      whole.dst = sequence.operand_of(result);
      whole.depth = setup.depth;
      whole.alpha = alpha;
      add_window(sequence, whole, window);
    };
    const Shape& shape = result.shape();
    configure_work(std::make_unique<Work>(result.context(), emit),
                   Window(shape)
                       .set(Window::X, {0, shape[-1], std::max<Index>(setup.b_panel, 4)})
                       .set(Window::Y, {0, shape[-2], std::max<Index>(setup.a_panel, 1)}));
    path_ = reshape ? "/reshaped" : shape[-2] == 1 ? "/vector" : "/plain";
    output = result;
  });
}

std::string GemmMatrixMultiplyKernel::name() const { return std::string(multiply_name) + path_; }

}  // namespace muntin::gles
