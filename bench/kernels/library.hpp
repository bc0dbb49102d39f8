#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cases.hpp"

namespace muntin::bench {

/// Computes a problem's result once. Only this is timed.
using Run = std::function<void()>;

struct Implementation {
  /// The rules for a case's title hold here too.
  std::string title;
  Operation operation;
  /// Does all that can be done before `a` is known. The problem outlives the `Run`.
  Run (*prepare)(Problem& problem, int threads);
};

struct Library {
  std::string name_and_version;
  std::vector<Implementation> implementations;
};

/// Each program links main.cpp with one file that defines this, so no two libraries share a
/// process.
Library library_under_test();

}  // namespace muntin::bench
