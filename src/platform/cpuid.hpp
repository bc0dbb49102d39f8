#pragma once

#if defined(__x86_64__)

#include <cpuid.h>

#include <array>

namespace muntin {

/// EAX, EBX, ECX and EDX; zero if the processor has no such leaf.
inline std::array<unsigned, 4> ask_cpuid(unsigned leaf, unsigned subleaf = 0) {
  std::array<unsigned, 4> words{};
  __get_cpuid_count(leaf, subleaf, words.data(), &words[1], &words[2], &words[3]);
  return words;
}

}  // namespace muntin

#endif
