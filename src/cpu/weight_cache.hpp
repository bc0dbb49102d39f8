#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <unordered_map>

#include "muntin/tensor.hpp"

namespace muntin::cpu {

/// Weights in the forms that kernels want, which all sessions of a model share. A key names the
/// original and everything that was done to it.
class WeightCache {
 public:
  /// Calls `make` the first time only. Other threads wait for it rather than repeat its work.
  Tensor get(const std::string& key, const std::function<Tensor()>& make) {
    const std::scoped_lock lock(mutex_);
    auto found = tensors_.find(key);
    if (found == tensors_.end()) found = tensors_.emplace(key, make()).first;
    return found->second;
  }

 private:
  /// While `make` waits for a host's scheduler, that may hand its thread another session to plan.
  std::recursive_mutex mutex_;
  std::unordered_map<std::string, Tensor> tensors_;
};

}  // namespace muntin::cpu
