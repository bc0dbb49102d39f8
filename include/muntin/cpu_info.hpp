#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "muntin/export.hpp"
#include "muntin/shape.hpp"

namespace muntin {

/// An instruction-set tier. Later releases may add tiers.
enum class Isa : std::uint8_t {
  Portable,    ///< "portable": what every CPU of the architecture has.
  Avx2,        ///< "avx2": x86-64 with AVX2, FMA, F16C and BMI2.
  AvxVnni,     ///< "avx-vnni": avx2 with 8-bit dot products.
  Avx512,      ///< "avx512": avx2 with AVX-512 F, VL, DQ and BW.
  Avx512Vnni,  ///< "avx512-vnni": avx512 with 8-bit dot products.
  Neon,        ///< "neon": any AArch64.
  NeonDot,     ///< "neon-dot": neon with 8-bit dot products.
  NeonI8mm,    ///< "neon-i8mm": neon-dot with 8-bit matrix multiplication.
  Sve,         ///< "sve": neon-i8mm with SVE, of any length.
  Sve2,        ///< "sve2": sve with SVE2.
  /// "neon-f16": neon-dot, with float products multiplied and partly summed in F16. As it costs
  /// precision, it is never the default, and `isas` leaves it out.
  NeonF16,
};

MUNTIN_API std::string_view to_string(Isa isa);

/// The tier with this name. Throws, listing the usable ones, if there is none.
MUNTIN_API Isa parse_isa(std::string_view name);

/// Whether a CPU of tier `tier` can also run code written for `other`.
MUNTIN_API bool includes(Isa tier, Isa other);

/// The tiers that this machine can run, best first.
MUNTIN_API const std::vector<Isa>& isas();

/// The tier that MUNTIN_ISA names, or else the best. Throws if that one is not usable here.
MUNTIN_API Isa default_isa();

/// MUNTIN_THREADS, or else the number of CPUs that the affinity mask and cgroup quota allow, less
/// any little cores among big ones.
MUNTIN_API int default_threads();

/// A processor's features and caches.
struct MUNTIN_API CpuInfo {
  /// This machine's.
  static const CpuInfo& host();

  /// The processor's name, as its maker gives it.
  const std::string& get_cpu_model() const { return model; }
  bool has(std::string_view feature) const;

  std::string model;
  /// The extensions that matter to Muntin, as Linux spells them: "avx2", "asimddp".
  std::vector<std::string> features;
  /// The sizes of the data caches that one core sees; typical values where the system hides them.
  Index l1_bytes = 0;
  Index l2_bytes = 0;
};

/// Who runs a part of a kernel's window.
struct ThreadInfo {
  int thread_id = 0;
  int thread_count = 1;
  const CpuInfo* cpu_info = &CpuInfo::host();
};

}  // namespace muntin
