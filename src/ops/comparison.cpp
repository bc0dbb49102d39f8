#include <array>
#include <compare>

#include "core/tensors.hpp"
#include "core/visit_type.hpp"
#include "ops/elements.hpp"
#include "ops/elementwise.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

/// Which orderings of a and b give true. A NaN is in none of them.
struct Relation {
  std::string_view name;
  bool less = false;
  bool equal = false;
  bool greater = false;
};

constexpr Relation equal{.name = "Equal", .equal = true};
constexpr Relation greater{.name = "Greater", .greater = true};
constexpr Relation greater_or_equal{.name = "GreaterOrEqual", .equal = true, .greater = true};
constexpr Relation less{.name = "Less", .less = true};
constexpr Relation less_or_equal{.name = "LessOrEqual", .less = true, .equal = true};

template <class T>
std::partial_ordering compare(T a, T b) {
  if constexpr (std::is_same_v<T, Half>) {
    return static_cast<float>(a) <=> static_cast<float>(b);
  } else {
    return a <=> b;
  }
}

struct Comparison final : Elementwise<Comparison> {
  explicit Comparison(const Relation& relation) : relation(relation) {}

  std::string name() const override { return std::string(relation.name); }
  static DataType result_type(DataType /*last_input*/) { return DataType::Bool; }

  void evaluate(const Operands& inputs, Results outputs) const override {
    const auto loops = broadcast_loops(outputs[0].shape(), inputs[0], inputs[1], outputs[0]);
    visit_type(inputs.type(0), [&]<class T>() {
      loops.for_each_element([&](const auto& at) {
        const auto order = compare(data_of<T>(inputs[0])[at[0]], data_of<T>(inputs[1])[at[1]]);
        data_of<bool>(outputs[0])[at[2]] = (relation.less && std::is_lt(order)) ||
                                           (relation.equal && std::is_eq(order)) ||
                                           (relation.greater && std::is_gt(order));
      });
    });
  }

  Relation relation;
};

/// Inputs: the condition, the values where it holds, and those where it does not.
struct Where final : Elementwise<Where> {
  std::string name() const override { return "Where"; }

  static void check(const Operands& inputs) {
    require(inputs.type(0) == DataType::Bool, "the condition must be Bool, not {}", inputs.type(0));
    require_same_type(Operands(inputs.begin() + 1, 2), 2);
  }

  void evaluate(const Operands& inputs, Results outputs) const override {
    const auto loops =
        broadcast_loops(outputs[0].shape(), inputs[0], inputs[1], inputs[2], outputs[0]);
    visit_width(element_size(outputs[0].type()), [&]<class Word>() {
      loops.for_each_element([&](const auto& at) {
        const int chosen = data_of<std::uint8_t>(inputs[0])[at[0]] != 0 ? 1 : 2;
        data_of<Word>(outputs[0])[at[3]] = data_of<Word>(inputs[chosen])[at[chosen]];
      });
    });
  }
};

template <const Relation& Which>
constexpr Definition comparison{
    Which.name, 2, 2, [](Call& call) -> Values { return emit(Comparison(Which), call.inputs); }};

}  // namespace

Definitions comparison_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      comparison<equal>,
      comparison<greater>,
      comparison<greater_or_equal>,
      comparison<less>,
      comparison<less_or_equal>,
      {"Where", 3, 3, [](Call& call) -> Values { return emit(Where(), call.inputs); }},
  });
  return definitions;
}

}  // namespace muntin::ops
