#include "graph/folding.hpp"

#include <algorithm>
#include <utility>

#include "core/memory_budget.hpp"
#include "core/tensor_views.hpp"

namespace muntin::graph {
namespace {

thread_local Evaluator current_evaluator = nullptr;
thread_local StoredFolding* current_store = nullptr;

/// With smaller tensors, the reference is done before a kernel would be configured.
constexpr Index least_for_kernels = 4096;

bool is_worth_kernels(const ops::Operator& op, const ops::InputViews& inputs,
                      ops::Results outputs) {
  const auto is_large = [](const ConstTensorView& tensor) {
    return tensor.info().elements() >= least_for_kernels;
  };
  return op.reads(0) &&
         (std::ranges::any_of(inputs, is_large) || std::ranges::any_of(outputs, is_large));
}

void evaluate_reference(const ops::Operator& op, const ops::InputViews& inputs,
                        ops::Results outputs) {
  std::vector<ConstTensorView> operands(inputs.begin(), inputs.end());
  std::vector<Tensor> aligned_copies;
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (operands[i].data() == nullptr || !op.reads(i) || is_aligned(operands[i])) continue;
    operands[i] = aligned_copies.emplace_back(Tensor::copy_of(operands[i]));
  }
  op.evaluate(operands, outputs);
}

std::vector<Tensor> evaluate_anew(const ops::Operator& op, const ops::InputViews& inputs,
                                  const ops::InfoList& outputs) {
  std::vector<Tensor> results(outputs.begin(), outputs.end());
  const std::vector<TensorView> views(results.begin(), results.end());
  const bool uses_kernels = current_evaluator != nullptr && is_worth_kernels(op, inputs, views);
  (uses_kernels ? current_evaluator : evaluate_reference)(op, inputs, views);
  return results;
}

}  // namespace

EvaluatorScope::EvaluatorScope(Evaluator evaluator)
    : previous_(std::exchange(current_evaluator, evaluator)) {}

EvaluatorScope::~EvaluatorScope() { current_evaluator = previous_; }

StoredFolding::StoredFolding(Store store)
    : store_(std::move(store)), previous_(std::exchange(current_store, this)) {}

StoredFolding::~StoredFolding() { current_store = previous_; }

Tensor StoredFolding::next(const ops::Operator& op, const TensorInfo& info,
                           const std::function<Tensor()>& make) {
  return store_(text("folded {}: {} to {}", count_++, op.name(), info), make);
}

std::vector<Tensor> evaluate(const ops::Operator& op, const ops::InputViews& inputs,
                             const ops::InfoList& outputs) {
  constexpr Index least_stored_bytes = Index{128} << 10;
  std::ranges::for_each(outputs, MemoryBudget::check_size);
  if (current_store == nullptr || outputs.size() != 1 || outputs[0].bytes() < least_stored_bytes ||
      is_quantized(outputs[0].type()))
    return evaluate_anew(op, inputs, outputs);
  return {current_store->next(op, outputs[0], [&] {
    // A later load skips the folds within this one, so they must not be counted.
    const StoredFolding unstored([](const auto& /*key*/, const auto& make) { return make(); });
    return evaluate_anew(op, inputs, outputs)[0];
  })};
}

}  // namespace muntin::graph
