#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "muntin/tensor.hpp"

namespace muntin {

/// A named setting of an operator: `{"group", 4}`, `{"strides", {2, 2}}`, `{"mode", "linear"}`.
class Attribute {
 public:
  /// Later releases may add alternatives at the end.
  using Value = std::variant<Index, float, std::string, std::vector<Index>, std::vector<float>,
                             DataType, Tensor>;

  Attribute(std::string name, Value value) : name_(std::move(name)), value_(std::move(value)) {}
  template <std::integral Integer>
  Attribute(std::string name, Integer value)
      : name_(std::move(name)), value_(static_cast<Index>(value)) {}
  template <std::floating_point Real>
  Attribute(std::string name, Real value)
      : name_(std::move(name)), value_(static_cast<float>(value)) {}
  Attribute(std::string name, std::initializer_list<Index> values)
      : name_(std::move(name)), value_(std::vector<Index>(values)) {}

  const std::string& name() const { return name_; }
  const Value& value() const { return value_; }

 private:
  std::string name_;
  Value value_;
};

}  // namespace muntin
