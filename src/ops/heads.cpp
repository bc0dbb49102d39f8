#include "ops/heads.hpp"

#include "ops/arithmetic.hpp"
#include "ops/concat.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

namespace muntin::ops {

Value positions_of(Value x, Index axis) {
  const Value count = squeeze(axis_size(x, axis), {0});
  return call("Range", {count.literal(0), count, count.literal(1)});
}

Value split_heads(Value x, Index heads) {
  require(x.rank() == 3 || x.rank() == 4, "an input must have rank 3 or 4, not {}", x.rank());
  if (x.rank() == 4) return x;
  require(heads > 0, "an input of rank 3 needs its number of heads");
  const Value count = x.literal(Dims{heads});
  const Value shape = joined({slice(shape_of(x), 0, 0, 2), count, axis_size(x, 2) / count});
  return transpose(reshape(x, shape), {0, 2, 1, 3});
}

Value merge_heads(Value x) {
  const Value shape = joined({axis_size(x, 0), axis_size(x, 2), axis_size(x, 1) * axis_size(x, 3)});
  return reshape(transpose(x, {0, 2, 1, 3}), shape);
}

}  // namespace muntin::ops
