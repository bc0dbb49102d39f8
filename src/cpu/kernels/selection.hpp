#pragma once

#include <span>

#include "core/error.hpp"
#include "muntin/cpu/selection.hpp"

namespace muntin::cpu {

/// A kernel's name, and that of its implementation if it has chosen one.
template <class Row>
std::string name_with(std::string_view kernel, const Row* implementation) {
  return implementation == nullptr ? std::string(kernel)
                                   : text("{}/{}", kernel, implementation->name);
}

/// What every `get_implementation` returns.
template <class Row, class Selector>
const Row* first_selected(std::span<const Row> table, const Selector& selector,
                          KernelSelectionType selection) {
  for (const Row& row : table) {
    const bool usable = row.function != nullptr || selection == KernelSelectionType::Preferred;
    if (usable && row.is_selected(selector)) return &row;
  }
  return nullptr;
}

}  // namespace muntin::cpu
