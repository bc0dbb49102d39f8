#include "ops/value.hpp"

#include "core/error.hpp"
#include "core/float16.hpp"
#include "core/tensor_views.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"

namespace muntin::ops {

NodeBuilder& Value::builder() const {
  require(id_ != no_value, "an input that it needs is missing");
  return *builder_;
}

PartialInfo Value::partial_info() const { return builder().partial_info(id_); }

int Value::rank() const {
  const std::optional<int> rank = partial_info().rank();
  if (!rank) throw UnknownRank();
  return *rank;
}

bool Value::is_constant() const { return *this && builder_->stored(id_) != nullptr; }

Tensor Value::data() const { return aligned(*builder().stored(id_)); }

std::optional<double> Value::scalar() const {
  if (!is_constant() || partial_info().elements() != 1) return std::nullopt;
  return real_at(data(), 0);
}

Value Value::literal(double number) const {
  const Tensor tensor(TensorInfo({}, type()));
  set_real(tensor, 0, number);
  if (is_16_bit_float(type()) && real_at(tensor, 0) != number) {
    // `widen_floats` drops this cast, and the number keeps its precision.
    return cast(builder().add_constant(scalar_tensor(static_cast<float>(number))), type());
  }
  return builder().add_constant(tensor);
}

Value Value::literal(const Dims& numbers) const {
  return builder().add_constant(make_tensor<Index>({numbers.rank()}, numbers));
}

}  // namespace muntin::ops
