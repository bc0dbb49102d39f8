#include "kernels/panels.hpp"

#include "core/math.hpp"
#include "core/shape_math.hpp"
#include "support/typed.hpp"

namespace muntin::test {

Matrices panels_of(cpu::GemmOperand operand, const ConstTensorView& src) {
  const bool is_a = operand == cpu::GemmOperand::A;
  const int k_axis = is_a ? -1 : -2;
  const int panel_axis = is_a ? -2 : -1;
  const Index width = is_a ? 4 : 16 / element_size(src.type());

  Shape shape = src.shape();
  shape[-2] = ceil_div(src.shape()[panel_axis], width);
  shape[-1] = width * src.shape()[k_axis];
  const Strides strides = TensorInfo(shape, src.type()).strides();

  Matrices panels{shape, std::vector<double>(shape.elements())};
  const std::vector<double> values = stored_values(src);
  auto next = values.begin();
  for_each_position(src.shape(), [&](const Dims& from) {
    Dims to = from;
    to[-2] = from[panel_axis] / width;
    to[-1] = (width * from[k_axis]) + (from[panel_axis] % width);
    panels.values[dot(to, strides)] = *next++;
  });
  return panels;
}

}  // namespace muntin::test
