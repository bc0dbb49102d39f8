#pragma once

#include <functional>
#include <string>
#include <vector>

#include "problems.hpp"

namespace muntin::bench {

enum class Operation { Softmax, Add, RowSums, Gemm, Lowp };

/// One problem at one size: a row of its group's table.
struct Case {
  std::string group;
  /// It has no slash, and nothing that is special in a regular expression.
  std::string title;
  Operation operation;
  std::function<Problem()> make_problem;
};

std::vector<Case> all_cases();

}  // namespace muntin::bench
