#include "program/program.hpp"

#include "core/shapes.hpp"

namespace muntin::program {

Operand Operand::as(const Shape& shape) const {
  return *this ? view(reshaped(info, shape).value()) : Operand();
}

Operand Program::add_buffer(Buffer buffer, const TensorInfo& info) {
  buffers.push_back(std::move(buffer));
  return {.buffer = static_cast<int>(buffers.size() - 1), .info = info};
}

}  // namespace muntin::program
