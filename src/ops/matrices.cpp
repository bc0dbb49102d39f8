#include <array>
#include <cmath>
#include <cstring>

#include "core/interruption.hpp"
#include "core/tensor_views.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"

/// @file
/// Operators on the matrices in a tensor's last two axes.

namespace muntin::ops {
namespace {

/// Zeroes what lies on one side of a diagonal. Inputs: the data, and optionally how far that is
/// above the main one.
struct Triangle final : Operator {
  explicit Triangle(bool keeps_upper) : keeps_upper(keeps_upper) {}

  std::string name() const override { return "Trilu"; }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Triangle::keeps_upper);
  }
  Properties properties() const override { return {.is_by_diagonal = true}; }

  InfoList infer(const InputViews& inputs) const override {
    require(inputs.info(0).rank() >= 2, "it takes matrices, not the shape {}", inputs.shape(0));
    if (inputs.has(1)) {
      require(inputs.info(1).elements() == 1 && !is_float(inputs.type(1)),
              "the diagonal must be one integer, not {}", inputs.info(1));
    }
    return {densified(inputs.info(0))};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const Index elements = inputs.info(0).elements();
    if (elements == 0) return;
    const Index rows = inputs.shape(0)[-2];
    const Index columns = inputs.shape(0)[-1];
    const Index diagonal = std::clamp(inputs.has(1) ? integer_at(inputs[1], 0) : 0, -rows, columns);
    std::memset(outputs[0].data(), 0, outputs[0].info().bytes());
    for (Index row = 0; row < elements / columns; ++row) {
      const Index edge =
          std::clamp<Index>((row % rows) + diagonal + (keeps_upper ? 0 : 1), 0, columns);
      const Index first = (row * columns) + (keeps_upper ? edge : 0);
      copy_run(inputs[0], first, outputs[0], first, keeps_upper ? columns - edge : edge);
    }
  }

  bool keeps_upper;
};

/// By Gaussian elimination with partial pivoting, in place.
double determinant(double* matrix, Index size) {
  const auto row = [&](Index i) { return matrix + (i * size); };
  double product = 1;
  for (Index k = 0; k < size; ++k) {
    allow_interruption(static_cast<double>((size - k) * (size - k)));
    Index pivot = k;
    for (Index i = k + 1; i < size; ++i) {
      if (!(std::abs(row(i)[k]) <= std::abs(row(pivot)[k]))) pivot = i;
    }
    if (row(pivot)[k] == 0) return 0;
    if (pivot != k) std::swap_ranges(row(k), row(k + 1), row(pivot));
    product *= pivot == k ? row(k)[k] : -row(k)[k];
    for (Index i = k + 1; i < size; ++i) {
      const double factor = row(i)[k] / row(k)[k];
      for (Index j = k + 1; j < size; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return product;
}

/// The second output is scratch.
struct Determinant final : Operator {
  std::string name() const override { return "Det"; }

  PartialInfo partial_info(PartialInfoList inputs, int output) const override {
    if (output == 1) return PartialInfo::of_rank(DataType::F64, 2);
    const std::optional<int> rank = inputs[0].rank();
    return PartialInfo::of_rank(inputs[0].type,
                                rank >= 2 ? std::optional(*rank - 2) : std::nullopt);
  }

  InfoList infer(const InputViews& inputs) const override {
    require_float(inputs.type(0));
    const Shape& shape = inputs.shape(0);
    require(shape.rank() >= 2 && shape[-1] == shape[-2],
            "it takes square matrices, not the shape {}", shape);
    return {with_shape(inputs.info(0), subshape(shape, 0, shape.rank() - 2)),
            TensorInfo({shape[-1], shape[-1]}, DataType::F64)};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const Index size = inputs.shape(0)[-1];
    double* matrix = data_of<double>(outputs[1]);
    for (Index batch = 0; batch < outputs[0].info().elements(); ++batch) {
      for (Index i = 0; i < size * size; ++i) {
        matrix[i] = real_at(inputs[0], (batch * size * size) + i);
      }
      set_real(outputs[0], batch, determinant(matrix, size));
    }
  }
};

ValueList define_determinant(Call& call) {
  return call.builder.add_node(std::make_shared<Determinant>(), call.inputs, 2)[0];
}

ValueList define_eye_like(Call& call) {
  const int rank = call[0].partial_info().rank().value_or(2);
  require(rank == 2, "it takes a matrix, not a tensor of rank {}", rank);
  const DataType type = call.attributes.take<DataType>("dtype").value_or(call[0].type());
  const Value diagonal = call[0].literal(Dims{call.attributes.integer("k", 0)});
  const Value ones = expand(cast(call[0].literal(1), type), shape_of(call[0]));
  return emit(Triangle(false), {emit(Triangle(true), {ones, diagonal}), diagonal});
}

ValueList define_triangle(Call& call) {
  return emit(Triangle(call.attributes.flag("upper", true)), call.inputs);
}

}  // namespace

DefinitionTable matrix_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Det", 1, 1, define_determinant},
      {"EyeLike", 1, 1, define_eye_like},
      {"Trilu", 1, 2, define_triangle},
  });
  return definitions;
}

}  // namespace muntin::ops
