#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>

#include "platform/fork.hpp"
#include "platform/model_files.hpp"
#include "platform/tensor_folder.hpp"

namespace muntin::cpu {

/// Weights in the forms that kernels want, which all sessions of a model share. A key names the
/// original and everything that was done to it.
class WeightCache {
 public:
  /// The originals may lie in these files.
  explicit WeightCache(const ModelFiles& files = {}, TensorFolder folder = {})
      : folder_(std::move(folder)) {
    add(files.main);
    for (const auto& [name, file] : files.data) add(file);
  }

  /// Calls `make` the first time only. Other threads wait for it rather than repeat its work. The
  /// pages of the `original` that it read are then given back.
  Tensor get(const std::string& key, const ConstTensorView& original,
             const std::function<Tensor()>& make) {
    if (const Tensor* found = find(key)) return *found;
    const auto turn = making_.lock();
    if (const Tensor* found = find(key)) return *found;
    // A small one is made sooner than its file is opened.
    constexpr Index least_stored_bytes = Index{32} << 10;
    Tensor made =
        keep(key, original.info().bytes() < least_stored_bytes ? make() : folder_.get(key, make));
    const std::span bytes(static_cast<const std::byte*>(original.data()), original.info().bytes());
    if (const auto file = files_.lower_bound(bytes.data()); file != files_.end()) {
      file->second.release(bytes);
    }
    return made;
  }

 private:
  const Tensor* find(const std::string& key) const {
    const auto guard = hold_off_forks();
    const auto found = tensors_.find(key);
    return found != tensors_.end() ? &found->second : nullptr;
  }

  Tensor keep(const std::string& key, const Tensor& made) {
    const auto guard = hold_off_forks();
    return tensors_.emplace(key, made).first->second;
  }

  void add(const FileBytes& file) { files_.emplace(file.bytes().data(), file); }

  TensorFolder folder_;
  /// By where they start, highest first.
  std::map<const std::byte*, FileBytes, std::greater<>> files_;
  /// While `make` waits for a host's scheduler, that may hand its thread another session to plan.
  ProcessMutex making_;
  std::unordered_map<std::string, Tensor> tensors_;
};

}  // namespace muntin::cpu
