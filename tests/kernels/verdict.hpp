#pragma once

#include <bit>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "muntin/kernels.hpp"
#include "support/expect.hpp"
#include "support/operands.hpp"
#include "support/perturbed.hpp"

/// @file
/// Checks that `validate` and `configure` agree.

namespace muntin::test {

/// Number 99, which is no enumerator.
template <class Enum>
inline constexpr auto no_such = std::bit_cast<Enum>(std::uint8_t{99});

/// The infos among a call's arguments. As text, even one with a NaN scale equals itself.
template <class... Args>
std::vector<std::string> infos_among(const Args&... args) {
  std::vector<std::string> infos;
  const auto collect = [&]<class Arg>(const Arg& arg) {
    if constexpr (std::is_same_v<Arg, TensorInfo>) infos.push_back(to_string(arg));
  };
  (collect(args), ...);
  return infos;
}

/// What `validate` says. The test fails unless `configure` says the same, and changes nothing if
/// it refuses.
template <class Subject, class... Args>
Status verdict(Args... args) {
  const std::vector<std::string> before = infos_among(args...);
  Status status = Subject::validate(args...);
  Subject subject;
  EXPECT_EQ(status_of([&] { subject.configure(args...); }), status);
  EXPECT_TRUE(status.ok() || infos_among(args...) == before);
  if constexpr (std::derived_from<Subject, Kernel>) {
    EXPECT_EQ(subject.is_window_configured(), status.ok());
  }
  return status;
}

/// Takes the `verdict` of many calls near a valid one.
template <class Subject, class... Args>
void expect_agreement_near(const Args&... valid) {
  constexpr int trials = 300;
  Random random;
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    accepted += verdict<Subject>(perturbed(valid, random)...).ok();
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, trials);
}

}  // namespace muntin::test
