#include "program/program.hpp"

#include "core/shape_math.hpp"

namespace muntin::program {

Operand Operand::as(const Shape& shape) const {
  return *this ? view(reshaped(info, shape).value()) : Operand();
}

Operand Program::add_buffer(Buffer buffer, const TensorInfo& info) {
  // First, since `info` may be another buffer's, which then moves.
  Operand whole{.buffer = static_cast<int>(buffers.size()), .info = info};
  buffers.push_back(std::move(buffer));
  return whole;
}

}  // namespace muntin::program
