#include "ops/value.hpp"

#include "core/error.hpp"
#include "core/tensors.hpp"
#include "ops/elements.hpp"

namespace muntin::ops {

Emitter& Value::emitter() const {
  require(id_ != no_value, "an input that it needs is missing");
  return *emitter_;
}

Outline Value::outline() const { return emitter().outline(id_); }

int Value::rank() const {
  const std::optional<int> rank = outline().rank();
  if (!rank) {
    fail(ErrorCode::Unsupported,
         "the rank of its input must be known when the model is loaded; declare the ranks of the "
         "model's inputs, and give each Squeeze its axes");
  }
  return *rank;
}

bool Value::is_constant() const { return *this && emitter_->stored(id_) != nullptr; }

Tensor Value::data() const { return aligned(*emitter().stored(id_)); }

std::optional<double> Value::scalar() const {
  if (!is_constant() || outline().elements() != 1) return std::nullopt;
  return real_at(data(), 0);
}

Value Value::literal(double number) const {
  const Tensor tensor(TensorInfo({}, type()));
  set_real(tensor, 0, number);
  return emitter().add_constant(tensor);
}

Value Value::literal(const Dims& numbers) const {
  return emitter().add_constant(make_tensor<Index>({numbers.rank()}, numbers));
}

}  // namespace muntin::ops
