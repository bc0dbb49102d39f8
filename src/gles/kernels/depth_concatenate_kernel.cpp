#include "muntin/gles/depth_concatenate_kernel.hpp"

#include "core/shape_math.hpp"
#include "gles/kernels/work.hpp"
#include "gles/launches/elements.hpp"

namespace muntin::gles {
namespace {

constexpr std::string_view kernel_name = "DepthConcatenateKernel";

TensorInfo with_planes(const TensorInfo& info, int rank) {
  return *reshaped(info, padded_to_rank(info.shape(), rank));
}

/// The planes of the output that the input fills. A missing axis counts as one of size 1.
Region checked_planes(const TensorInfo& input, unsigned depth_offset, const TensorInfo& output) {
  check_floats("input", input);
  check_same_type("output", output, "input", input);
  settle_output("output", output, output);
  const int rank = std::max({input.rank(), output.rank(), 3});
  const TensorInfo whole = with_planes(output, rank);
  const Shape shape = with_planes(input, rank).shape();
  const Region planes = slab(whole, -3, depth_offset, shape[-3]);
  require(planes.info.shape() == shape, "the shapes {} and {} may differ only along Z",
          input.shape(), output.shape());
  require(depth_offset + shape[-3] <= whole.shape()[-3],
          "{} planes from the depth offset {} on do not fit in the output's {}", shape[-3],
          depth_offset, whole.shape()[-3]);
  return planes;
}

}  // namespace

Status DepthConcatenateKernel::validate(const TensorInfo& input, unsigned depth_offset,
                                        const TensorInfo& output) {
  return status_of(
      [&] { in_kernel(kernel_name, [&] { checked_planes(input, depth_offset, output); }); });
}

void DepthConcatenateKernel::configure(const Tensor& input, unsigned depth_offset,
                                       const Tensor& output) {
  in_kernel(kernel_name, [&] {
    const Region region = checked_planes(input.info(), depth_offset, output.info());
    const Tensor planes = settled_output(output.view(region.offset, region.info), {}, {input});
    const auto emit = [=](Sequence& sequence, const Window& window) {
      add_copy(sequence, within(sequence.operand_of(input), window),
               within(sequence.operand_of(planes), window));
    };
    configure_work(std::make_unique<Work>(input.context(), emit), Window(input.shape()));
  });
}

}  // namespace muntin::gles
