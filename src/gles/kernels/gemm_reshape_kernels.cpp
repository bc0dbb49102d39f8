#include "core/shape_math.hpp"
#include "gles/kernels/panels.hpp"
#include "gles/kernels/work.hpp"
#include "gles/launches/elements.hpp"
#include "muntin/gles/gemm_kernels.hpp"

namespace muntin::gles {
namespace {

constexpr std::string_view interleave_name = "GemmInterleave4x4Kernel";
constexpr std::string_view transpose_name = "GemmTranspose1xWKernel";

TensorInfo checked_panels(const TensorInfo& input, const TensorInfo& output, Side side,
                          int multiplier) {
  check_floats("input", input);
  check_matrices("input", input);
  const Index lines = panel_lines(side, input.type(), multiplier);
  return settle_output("output", output, panels_of(input, side == Side::A ? -2 : -1, lines));
}

/// Packs the panels that a window of the output names.
auto packer(const Tensor& input, const Tensor& output, Side side, int multiplier) {
  const Index panel = panel_lines(side, input.type(), multiplier);
  return [=](Sequence& sequence, const Window& window) {
    const Operand lines = lines_of(side, within(sequence.operand_of(input), window, Window::Z));
    const Index first = window[Window::Y].start * panel;
    const Index end = std::min(window[Window::Y].end * panel, lines.shape()[-2]);
    add_panels(sequence, lines.view(slab(lines.info, -2, first, end - first)),
               within(sequence.operand_of(output), window, Window::Y));
  };
}

Window window_of(const Tensor& panels) { return Window(panels.shape()).set(Window::X, {}); }

}  // namespace

Status GemmInterleave4x4Kernel::validate(const TensorInfo& input, const TensorInfo& output,
                                         int multiplier) {
  return status_of([&] {
    in_kernel(interleave_name, [&] { checked_panels(input, output, Side::A, multiplier); });
  });
}

void GemmInterleave4x4Kernel::configure(const Tensor& input, Tensor& output, int multiplier) {
  in_kernel(interleave_name, [&] {
    const Tensor panels = settled_output(
        output, checked_panels(input.info(), output.info(), Side::A, multiplier), {input});
    configure_work(
        std::make_unique<Work>(input.context(), packer(input, panels, Side::A, multiplier)),
        window_of(panels));
    output = panels;
  });
}

Status GemmTranspose1xWKernel::validate(const TensorInfo& input, const TensorInfo& output,
                                        int multiplier) {
  return status_of([&] {
    in_kernel(transpose_name, [&] { checked_panels(input, output, Side::B, multiplier); });
  });
}

void GemmTranspose1xWKernel::configure(const Tensor& input, Tensor& output, int multiplier) {
  in_kernel(transpose_name, [&] {
    const Tensor panels = settled_output(
        output, checked_panels(input.info(), output.info(), Side::B, multiplier), {input});
    configure_work(
        std::make_unique<Work>(input.context(), packer(input, panels, Side::B, multiplier)),
        window_of(panels));
    output = panels;
  });
}

}  // namespace muntin::gles
