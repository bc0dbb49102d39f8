#pragma once

#include "support/operands.hpp"

namespace muntin::test {

/// Often the same info, and otherwise one that differs in one respect.
TensorInfo perturbed(const TensorInfo& info, Random& random);

template <class Other>
Other perturbed(const Other& argument, Random& /*random*/) {
  return argument;
}

}  // namespace muntin::test
