#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "core/float16.hpp"
#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "ops/elements.hpp"
#include "ops/operator.hpp"

/// @file
/// Loops over elements of known types, for references that meet large tensors.

namespace muntin::ops {

/// The type in which the language computes with T.
template <class T>
using Native = std::conditional_t<Float16<T>, float, T>;

/// output = function(inputs...), element by element and with broadcasting. The inputs' elements
/// have the types `Sources`.
template <class Result, class... Sources, class Function>
void map_elements(const InputViews& inputs, const TensorView& output, Function function) {
  [&]<std::size_t... Input>(std::index_sequence<Input...>) {
    const auto loops = broadcast_loops(output.shape(), inputs[Input]..., output);
    loops.for_each(1, [&](const auto& at) {
      // All is in locals, which a store of bytes cannot be feared to change.
      const auto [count, strides] = loops[0];
      const std::tuple sources{data_of<Sources>(inputs[Input]) + at[Input]...};
      Result* const result = data_of<Result>(output) + at.back();
      const Function local = function;
      for (Index i = 0; i < count; ++i) {
        result[i] = local(std::get<Input>(sources)[i * strides[Input]]...);
      }
    });
  }(std::index_sequence_for<Sources...>());
}

}  // namespace muntin::ops
