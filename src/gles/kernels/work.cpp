#include "gles/kernels/work.hpp"

namespace muntin::gles {

Tensor settled_output(const Tensor& given, const TensorInfo& info,
                      std::initializer_list<Tensor> inputs) {
  const Tensor output = given.info().empty() ? Tensor(inputs.begin()->context(), info) : given;
  for (const Tensor& input : inputs) {
    if (input.info().empty()) continue;
    require(input.context() == output.context(), "the tensors belong to different contexts");
    require(!overlap(input, output), "the output shares memory with an input");
  }
  return output;
}

Operand within(const Operand& tensor, const Window& window, int first_axis) {
  Operand part = tensor;
  for (int axis = first_axis; axis < tensor.info.rank(); ++axis) {
    if (tensor.shape()[-1 - axis] == 1) continue;
    const auto [start, end, step] = window[axis];
    part = part.view(slab(part.info, -1 - axis, start, end - start));
  }
  return part;
}

}  // namespace muntin::gles
