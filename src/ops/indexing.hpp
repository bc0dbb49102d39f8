#pragma once

#include <algorithm>
#include <cstdint>

#include "core/error.hpp"
#include "core/tensor_views.hpp"
#include "ops/gather.hpp"

/// @file
/// The walks that gathering and scattering share. Input 0 is the data and input 1 the indices. The
/// "list" is what is gathered or scattered.

namespace muntin::ops {

inline void require_indices(DataType type) {
  require(type == DataType::S32 || type == DataType::S64, "the indices must be S32 or S64, not {}",
          type);
}

inline void require_one_per_sequence(const InputViews& inputs, int input, Index sequences) {
  require_indices(inputs.type(input));
  require(inputs.shape(input) == Shape{sequences}, "input {} must have the shape {}, not {}", input,
          sequences, inputs.shape(input));
}

/// A tensor of S32 or S64 positions.
class Indices {
 public:
  explicit Indices(const ConstTensorView& tensor)
      : data_(tensor.data()), is_wide_(tensor.type() == DataType::S64) {}

  /// Element `i`, as a position on an axis of `size`. Throws if it is out of range.
  Index at(Index i, Index size) const {
    const Index index = is_wide_ ? static_cast<const std::int64_t*>(data_)[i]
                                 : static_cast<const std::int32_t*>(data_)[i];
    return index >= 0 && index < size ? index : resolve_index(index, size);
  }

 private:
  const void* data_;
  bool is_wide_;
};

/// Spares single elements the call to memmove.
template <class Word>
void copy_words(const Word* source, Index count, Word* destination) {
  if (count == 1) {
    *destination = *source;
  } else {
    std::copy_n(source, count, destination);
  }
}

/// Throws unless each index stands for one element of the data: its own, moved along `axis`.
inline void check_element_indices(const InputViews& inputs, Index axis) {
  require_indices(inputs.type(1));
  const Shape& indices = inputs.shape(1);
  Shape most = inputs.shape(0);
  const int along = resolve_axis(axis, most.rank());
  most[along] = indices[along];
  require(std::ranges::equal(indices, most, std::less_equal()),
          "the indices {} do not suit the data {} along axis {}", indices, inputs.shape(0), axis);
}

/// Calls `visit(offset in the data, offset in the list)` for each such index, in order.
template <class Visitor>
void for_each_indexed_element(const InputViews& inputs, Index axis, const Visitor& visit) {
  const int along = resolve_axis(axis, inputs.info(0).rank());
  const Index size = inputs.shape(0)[along];
  Strides strides = inputs.info(0).strides();
  const Index stride = std::exchange(strides[along], 0);
  const Indices indices(inputs[1]);
  const LoopNest<2> loops(Window(inputs.shape(1)), {strides, inputs.info(1).strides()});
  loops.for_each_element(
      [&](const auto& at) { visit(at[0] + (indices.at(at[1], size) * stride), at[1]); });
}

/// The list's shape where the indices' last axis holds positions in the data's first axes after
/// `batch_axes`, and so names a run of elements. Throws if the indices do not suit the data.
inline Shape indexed_runs_shape(const InputViews& inputs, int batch_axes) {
  require_indices(inputs.type(1));
  const Shape& data = inputs.shape(0);
  const Shape& indices = inputs.shape(1);
  require(batch_axes < indices.rank() && indices[-1] <= data.rank() - batch_axes &&
              subshape(data, 0, batch_axes) == subshape(indices, 0, batch_axes),
          "the indices {} do not suit the data {} with {} batch axes", indices, data, batch_axes);
  return concatenated(subshape(indices, 0, indices.rank() - 1),
                      subshape(data, batch_axes + static_cast<int>(indices[-1]), data.rank()));
}

/// Calls `visit(offset in the data, offset in the list, length)` for each such run, in order.
template <class Visitor>
void for_each_indexed_run(const InputViews& inputs, int batch_axes, const Visitor& visit) {
  const Shape data = inputs.shape(0);
  const auto depth = static_cast<int>(inputs.shape(1)[-1]);
  const Index length = AxisSplit(data, batch_axes, batch_axes + depth).inner;
  const AxisSplit tuples(inputs.shape(1), batch_axes, inputs.info(1).rank() - 1);
  const Indices indices(inputs[1]);
  for (Index batch = 0; batch < tuples.outer; ++batch) {
    for (Index tuple = batch * tuples.size; tuple < (batch + 1) * tuples.size; ++tuple) {
      Index run = batch;
      for (int i = 0; i < depth; ++i) {
        const Index size = data[batch_axes + i];
        run = (run * size) + indices.at((tuple * depth) + i, size);
      }
      visit(run * length, tuple * length, length);
    }
  }
}

}  // namespace muntin::ops
