#pragma once

/// @file
/// Ties Highway's targets to Muntin's tiers. A micro-kernel's source includes this before Highway,
/// which then compiles that source once per tier. Highway's own dispatch is not used: it is
/// process-wide, and a tier belongs to a session.

// No assertions, which would need Highway's library, and no instructions that a tier does not test
// the CPU for.
#define HWY_IS_DEBUG_BUILD 0
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLED_TARGETS (~(HWY_BASELINE_TARGETS | HWY_AVX2 | HWY_AVX3 | HWY_SVE | HWY_SVE2))

/// ROW(prefix, tier, function, ...) for each tier of a function that is written with Highway. The
/// other tiers add only tiles, and share the code of the one that they extend.
#define MUNTIN_FOR_EACH_TIER(ROW, function, ...)                      \
  ROW("sve2_", Isa::Sve2, HWY_CHOOSE_SVE2(function), __VA_ARGS__)     \
  ROW("sve_", Isa::Sve, HWY_CHOOSE_SVE(function), __VA_ARGS__)        \
  ROW("avx512_", Isa::Avx512, HWY_CHOOSE_AVX3(function), __VA_ARGS__) \
  ROW("avx2_", Isa::Avx2, HWY_CHOOSE_AVX2(function), __VA_ARGS__)     \
  ROW("portable_", Isa::Portable, &HWY_STATIC_DISPATCH(function), __VA_ARGS__)

#define MUNTIN_TYPED_ROW(prefix, tier, function, name, type) \
  {prefix name, tier, function, DataType::type},

/// The rows of `function`, which serves `type`: one for each tier.
#define MUNTIN_TYPE(type, function) \
  MUNTIN_FOR_EACH_TIER(MUNTIN_TYPED_ROW, function, #function, type)

/// A table of the rows that several MUNTIN_TYPEs give, or of one function's for F32.
#define MUNTIN_TYPED_TABLE(Function, ...)                  \
  []() -> Table<Function> {                                \
    static constexpr Row<Function> rows[] = {__VA_ARGS__}; \
    return rows;                                           \
  }()
#define MUNTIN_TABLE(Function, function) MUNTIN_TYPED_TABLE(Function, MUNTIN_TYPE(F32, function))

/// For a lambda in a micro-kernel.
#define MUNTIN_INLINE __attribute__((always_inline)) HWY_ATTR
