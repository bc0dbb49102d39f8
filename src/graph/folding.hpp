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

/// While it lives, `evaluate` on this thread gets its large results through a store. They are
/// numbered, so whoever uses the same store must evaluate the same nodes in the same order.
class StoredFolding {
 public:
  /// Gives what `make` gave for the key, now or before.
  using Store = std::function<Tensor(const std::string& key, const std::function<Tensor()>& make)>;

  explicit StoredFolding(Store store);
  StoredFolding(const StoredFolding&) = delete;
  StoredFolding& operator=(const StoredFolding&) = delete;
  ~StoredFolding();

  Tensor next(const ops::Operator& op, const TensorInfo& info, const std::function<Tensor()>& make);

 private:
  Store store_;
  Index count_ = 0;
  StoredFolding* previous_;
};

/// Runs an operator into new tensors. The inputs need not be aligned.
std::vector<Tensor> evaluate(const ops::Operator& op, const ops::InputViews& inputs,
                             const ops::InfoList& outputs);

}  // namespace muntin::graph
