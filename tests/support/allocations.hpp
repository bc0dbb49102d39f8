#pragma once

#include <functional>

/// @file
/// Watches operator new, on every thread.

namespace muntin::test {

/// How often it is called while `action` runs.
long count_allocations(const std::function<void()>& action);

/// What it has given out, and has not got back.
long allocated_bytes();

/// Makes its call number `failing`, from 0, fail. Returns whether `action` got that far.
bool with_failing_allocation(long failing, const std::function<void()>& action);

}  // namespace muntin::test
