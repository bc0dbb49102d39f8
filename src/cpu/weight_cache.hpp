#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "platform/model_files.hpp"

namespace muntin::cpu {

/// Weights in the forms that kernels want, which all sessions of a model share. A key names the
/// original and everything that was done to it.
class WeightCache {
 public:
  /// The originals may lie in these files.
  explicit WeightCache(const ModelFiles& files = {}) {
    add(files.main);
    for (const auto& [name, file] : files.data) add(file);
  }

  /// Calls `make` the first time only. Other threads wait for it rather than repeat its work. The
  /// pages of the `original` that it read are then given back.
  Tensor get(const std::string& key, const ConstTensorView& original,
             const std::function<Tensor()>& make) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = tensors_.find(key); found != tensors_.end()) return found->second;
    Tensor made = tensors_.emplace(key, make()).first->second;
    const std::span bytes(static_cast<const std::byte*>(original.data()), original.info().bytes());
    if (const auto file = files_.lower_bound(bytes.data()); file != files_.end()) {
      file->second.release(bytes);
    }
    return made;
  }

 private:
  void add(const FileBytes& file) { files_.emplace(file.bytes().data(), file); }

  /// By where they start, highest first.
  std::map<const std::byte*, FileBytes, std::greater<>> files_;
  /// While `make` waits for a host's scheduler, that may hand its thread another session to plan.
  std::recursive_mutex mutex_;
  std::unordered_map<std::string, Tensor> tensors_;
};

}  // namespace muntin::cpu
