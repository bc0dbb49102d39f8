#pragma once

#include <functional>

namespace muntin::test {

/// How often any thread calls operator new while `action` runs.
long count_allocations(const std::function<void()>& action);

}  // namespace muntin::test
