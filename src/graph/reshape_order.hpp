#pragma once

#include <optional>

#include "core/shape_math.hpp"

namespace muntin::graph {

/// How to reshape a transposed tensor while keeping its stored layout:
///
///     reshape(transpose(x, order), to) = transpose(reshape(transpose(x, before), shape), after)
///
/// `before` only reorders axes that the reshape merges, and is often the identity.
struct StoredReshape {
  Dims before;
  Shape shape;
  Dims after;
};

/// `from` is the shape of transpose(x, order). Unset if axes that merge are not neighbours in x.
std::optional<StoredReshape> reshape_as_stored(const Shape& from, const Dims& order,
                                               const Shape& to);

}  // namespace muntin::graph
