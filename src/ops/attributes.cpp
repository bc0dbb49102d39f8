#include "ops/attributes.hpp"

#include <array>
#include <type_traits>

namespace muntin::ops {
namespace {

// In the order of the variant's alternatives.
constexpr auto kinds =
    std::to_array<std::string_view>({"an integer", "a float", "a string", "a list of integers",
                                     "a list of floats", "a data type", "a tensor"});

}  // namespace

void Attributes::set(Attribute attribute) {
  ignore(attribute.name());
  attributes_.push_back(std::move(attribute));
}

void Attributes::require_all_taken() const {
  if (attributes_.empty()) return;
  fail(ErrorCode::Unsupported, "it has unknown or repeated attributes: {}",
       join(attributes_, ", ", [](const Attribute& attribute) { return attribute.name(); }));
}

std::optional<Attribute::Value> Attributes::take_any(std::string_view name) {
  const auto found = std::ranges::find(attributes_, name, &Attribute::name);
  if (found == attributes_.end()) return std::nullopt;
  Attribute::Value value = found->value();
  attributes_.erase(found);
  return value;
}

template <class T>
std::optional<T> Attributes::take(std::string_view name) {
  if constexpr (std::is_same_v<T, Dims>) {
    const auto numbers = take<std::vector<Index>>(name);
    return numbers ? std::optional(Dims(*numbers)) : std::nullopt;
  } else {
    const std::optional<Attribute::Value> value = take_any(name);
    if (!value) return std::nullopt;
    if constexpr (std::is_same_v<T, float>) {
      if (const Index* whole = std::get_if<Index>(&*value)) return static_cast<float>(*whole);
    }
    require(std::holds_alternative<T>(*value), "the attribute \"{}\" must be {}, not {}", name,
            kinds[Attribute::Value(T{}).index()], kinds[value->index()]);
    return std::get<T>(*value);
  }
}

template std::optional<Index> Attributes::take(std::string_view);
template std::optional<float> Attributes::take(std::string_view);
template std::optional<std::string> Attributes::take(std::string_view);
template std::optional<std::vector<Index>> Attributes::take(std::string_view);
template std::optional<std::vector<float>> Attributes::take(std::string_view);
template std::optional<DataType> Attributes::take(std::string_view);
template std::optional<Tensor> Attributes::take(std::string_view);
template std::optional<Dims> Attributes::take(std::string_view);

}  // namespace muntin::ops
