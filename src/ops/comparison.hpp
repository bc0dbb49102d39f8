#pragma once

#include "ops/elementwise.hpp"

namespace muntin::ops {

/// Which orderings of a and b give true. A NaN is in none of them.
struct Relation {
  bool operator==(const Relation&) const = default;

  std::string_view name;
  bool less = false;
  bool equal = false;
  bool greater = false;
};

struct Comparison final : Elementwise<Comparison> {
  explicit Comparison(const Relation& relation) : relation(relation) {}
  std::string name() const override { return std::string(relation.name); }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Comparison::relation);
  }
  static DataType result_type(DataType /*last_input*/) { return DataType::Bool; }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Relation relation;
};

/// Inputs: the condition, the values where it holds, and those where it does not.
struct Where final : Elementwise<Where> {
  std::string name() const override { return "Where"; }
  bool equals(const Operator& other) const override { return have_same(*this, other); }

  static void check(const InputViews& inputs);

  void evaluate(const InputViews& inputs, Results outputs) const override;
};

}  // namespace muntin::ops
