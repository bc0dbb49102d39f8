#pragma once

#include "ops/operator.hpp"

namespace muntin::runtime {

/// A `graph::Evaluator`: plans one node for the CPU, and runs it on this thread.
void evaluate_on_kernels(const ops::Operator& op, const ops::InputViews& inputs,
                         ops::Results outputs);

}  // namespace muntin::runtime
