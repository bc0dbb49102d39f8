#pragma once

#include <initializer_list>
#include <random>
#include <vector>

#include "core/tensor_views.hpp"

namespace muntin::test {

/// Seeded, so that a failure repeats.
class Random {
 public:
  explicit Random(unsigned seed = 1) : engine_(seed) {}

  /// Both bounds are included.
  Index between(Index least, Index most) {
    return std::uniform_int_distribution<Index>(least, most)(engine_);
  }
  bool coin() { return between(0, 1) == 1; }
  float real(float least, float most) {
    return std::uniform_real_distribution<float>(least, most)(engine_);
  }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  std::vector<float> reals(Index count, float least = -1, float most = 1) {
    std::vector<float> values(count);
    for (float& value : values) value = real(least, most);
    return values;
  }
  Tensor tensor(const Shape& shape, float least = -1, float most = 1) {
    return make_tensor<float>(shape, reals(shape.elements(), least, most));
  }

  std::mt19937& engine() { return engine_; }

 private:
  std::mt19937 engine_;
};

}  // namespace muntin::test
