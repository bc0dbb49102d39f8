#pragma once

#include <vector>

#include "muntin/window.hpp"
#include "support/random.hpp"

namespace muntin::test {

/// Up to 2^cuts boxes that cover the window, in a random order.
std::vector<Window> random_partition(const Window& window, int cuts, Random& random);

/// The elements of dst that belong to `part`. A window of width 1 counts whole rows.
TensorView share_of(TensorView dst, const Window& part, const Window& whole);

}  // namespace muntin::test
