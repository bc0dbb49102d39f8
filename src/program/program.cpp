#include "program/program.hpp"

#include "core/shape_math.hpp"

namespace muntin::program {
namespace {

const Operand left_out;

}  // namespace

Operand Operand::as(const Shape& shape) const {
  return *this ? view(reshaped(info, shape).value()) : Operand();
}

Operand Program::add_buffer(Buffer buffer, const TensorInfo& info) {
  // First, since `info` may be another buffer's, which then moves.
  Operand whole{.buffer = static_cast<int>(buffers.size()), .info = info};
  buffers.push_back(std::move(buffer));
  return whole;
}

const Operand& Step::argument(Slot slot) const {
  const auto found = std::ranges::find(arguments, slot, &Arguments::value_type::first);
  return found != arguments.end() ? found->second : left_out;
}

bool Program::is_whole_temporary(const Operand& operand) const {
  const Buffer& buffer = buffer_of(operand);
  return buffer.kind == Buffer::Kind::Arena && operand.info.is_dense() &&
         operand.info.bytes() == buffer.bytes;
}

}  // namespace muntin::program
