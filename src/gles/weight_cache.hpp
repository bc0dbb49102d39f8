#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "gles/context_state.hpp"
#include "gles/storage.hpp"

namespace muntin::gles {

/// The weights that a model's sessions have on the GPU. It keeps none alive, since that would keep
/// their contexts alive too.
class WeightCache {
 public:
  using Shared = std::shared_ptr<Storage>;

  /// Calls `make` unless some session still has its result. The caller is in the context's scope,
  /// so no other thread makes the same meanwhile.
  Shared get(const Context& context, const std::string& key, const std::function<Shared()>& make) {
    const Key place{&state_of(context), key};
    std::unique_lock lock(mutex_);
    if (Shared kept = entries_[place].lock()) return kept;
    lock.unlock();
    Shared made = make();
    lock.lock();
    entries_[place] = made;
    if (entries_.size() > 2 * swept_size_) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      swept_size_ = entries_.size();
    }
    return made;
  }

 private:
  using Key = std::pair<const void*, std::string>;

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<Storage>> entries_;
  /// How many were left when those of past sessions were last removed.
  std::size_t swept_size_ = 0;
};

}  // namespace muntin::gles
