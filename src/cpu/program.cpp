#include "cpu/program.hpp"

#include "core/shapes.hpp"

namespace muntin::cpu {

Operand Operand::as(const Shape& shape) const {
  return *this ? view(reshaped(info, shape).value()) : Operand();
}

}  // namespace muntin::cpu
