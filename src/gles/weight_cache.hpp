#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "gles/storage.hpp"

namespace muntin::gles {

/// The weights that a model's sessions have on the GPU. It keeps none alive, since that would keep
/// their contexts alive too.
class WeightCache {
 public:
  using Shared = std::shared_ptr<Tensor::Storage>;

  /// Calls `make` unless some session still has its result. The caller is in the context's scope,
  /// so no other thread makes the same meanwhile.
  Shared get(const Context& context, const std::string& key, const std::function<Shared()>& make) {
    std::unique_lock lock(mutex_);
    std::weak_ptr<Tensor::Storage>& entry = entries_[{&context.state(), key}];
    if (Shared kept = entry.lock()) return kept;
    lock.unlock();
    Shared made = make();
    lock.lock();
    entry = made;
    return made;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<const void*, std::string>, std::weak_ptr<Tensor::Storage>> entries_;
};

}  // namespace muntin::gles
