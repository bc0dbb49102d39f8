#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "muntin/session.hpp"

/// @file
/// Checks what a caller passes to a session against the model. `role` is "input" or "output".
/// Nothing here allocates, unless it throws.

namespace muntin::runtime {

using Specs = std::span<const TensorSpec>;

/// The position of the spec with this name, or of the only one if the name is empty.
std::size_t find_spec(std::string_view role, Specs specs, std::string_view name);

/// Puts each tensor at its spec's position. Each spec must get exactly one.
template <class View>
void sort_by_spec(std::string_view role, Specs specs, NamedList<View> given,
                  std::vector<View>& sorted) {
  std::ranges::fill(sorted, View());
  std::size_t next = 0;
  for (const auto& [name, tensor] : given) {
    // Tensors that come in the model's order need no search.
    const bool is_next = next < specs.size() && specs[next].name == name;
    const std::size_t index = is_next ? next : find_spec(role, specs, name);
    next = index + 1;
    require(sorted[index].info().empty(), "the {} \"{}\" is given twice", role, specs[index].name);
    sorted[index] = tensor;
  }
  for (std::size_t index = 0; index < specs.size(); ++index) {
    require(!sorted[index].info().empty(), "the {} \"{}\" is missing", role, specs[index].name);
  }
}

/// The type, and the shape as far as the model fixes it.
void check_input(const TensorSpec& spec, const TensorInfo& given);
/// That there is memory, and that it is aligned.
void check_memory(std::string_view role, const TensorSpec& spec, const ConstTensorView& given);
/// That it is dense, aligned, of the context, and not mapped.
void check_memory(std::string_view role, const TensorSpec& spec, const gles::Tensor& given,
                  const gles::Context& context);
/// That no output shares memory with another or with an input.
void check_apart(Specs output_specs, std::span<const TensorView> outputs,
                 std::span<const ConstTensorView> inputs);
void check_apart(Specs output_specs, std::span<const gles::Tensor> outputs,
                 std::span<const gles::Tensor> inputs);

}  // namespace muntin::runtime
