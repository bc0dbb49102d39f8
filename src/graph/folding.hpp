#pragma once

#include <vector>

#include "ops/operator.hpp"

/// @file
/// Computes a node whose inputs are known before any run.

namespace muntin::graph {

/// As `Operator::evaluate`, but on a back end's kernels. The inputs need not be aligned.
using Evaluator = void (*)(const ops::Operator& op, const ops::InputViews& inputs,
                           ops::Results outputs);

/// While it lives, `evaluate` on this thread gives large tensors to `evaluator`.
class EvaluatorScope {
 public:
  explicit EvaluatorScope(Evaluator evaluator);
  EvaluatorScope(const EvaluatorScope&) = delete;
  EvaluatorScope& operator=(const EvaluatorScope&) = delete;
  ~EvaluatorScope();

 private:
  Evaluator previous_;
};

/// Runs an operator into new tensors. The inputs need not be aligned.
std::vector<Tensor> evaluate(const ops::Operator& op, const ops::InputViews& inputs,
                             const ops::InfoList& outputs);

}  // namespace muntin::graph
