#pragma once

#include <initializer_list>
#include <vector>

#include "muntin/tensor.hpp"

namespace muntin::ops {

/// The infos of a node's results. There is nearly always one, which takes no allocation.
class InfoList {
 public:
  InfoList() = default;
  InfoList(std::initializer_list<TensorInfo> infos) {
    for (const TensorInfo& info : infos) push_back(info);
  }
  InfoList(std::size_t count, const TensorInfo& info) {
    while (size_ < count) push_back(info);
  }

  void push_back(const TensorInfo& info) {
    if (size_ == 1) several_.push_back(single_);
    if (size_ == 0) {
      single_ = info;
    } else {
      several_.push_back(info);
    }
    ++size_;
  }

  std::size_t size() const { return size_; }
  const TensorInfo* begin() const { return size_ > 1 ? several_.data() : &single_; }
  const TensorInfo* end() const { return begin() + size_; }
  const TensorInfo& operator[](std::size_t index) const { return begin()[index]; }
  TensorInfo& operator[](std::size_t index) { return size_ > 1 ? several_[index] : single_; }

 private:
  std::size_t size_ = 0;
  TensorInfo single_;
  std::vector<TensorInfo> several_;
};

}  // namespace muntin::ops
