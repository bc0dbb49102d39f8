#include <cstdlib>
#include <iterator>
#include <sstream>

#include "platform/cpu_features.hpp"

namespace muntin {

/// Replaces the library's: AVX2, and whatever MUNTIN_EMULATED_FEATURES lists.
std::vector<std::string> detect_features() {
  const char* emulated = std::getenv("MUNTIN_EMULATED_FEATURES");
  std::istringstream names(std::string("avx2 fma f16c bmi2 ") +
                           (emulated != nullptr ? emulated : ""));
  return {std::istream_iterator<std::string>(names), {}};
}

}  // namespace muntin
