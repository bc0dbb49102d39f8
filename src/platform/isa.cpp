#include "platform/isa.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"

namespace muntin {
namespace {

struct Tier {
  Isa isa;
  std::string_view name;
  /// The tier whose code this one runs where it has none of its own.
  Isa extends;
  /// What a CPU needs beyond that, as `CpuInfo::features` spells it.
  std::vector<std::string_view> features;
};

/// Best first.
const std::vector<Tier>& tiers() {
  static const std::vector<Tier> table{
      {Isa::Avx512Vnni, "avx512-vnni", Isa::Avx512, {"avx512_vnni"}},
      {Isa::Avx512, "avx512", Isa::Avx2, {"avx512f", "avx512vl", "avx512dq", "avx512bw"}},
      {Isa::AvxVnni, "avx-vnni", Isa::Avx2, {"avx_vnni"}},
      {Isa::Avx2, "avx2", Isa::Portable, {"avx2", "fma", "f16c", "bmi2"}},
      {Isa::Sve2, "sve2", Isa::Sve, {"sve2"}},
      {Isa::Sve, "sve", Isa::NeonI8mm, {"sve"}},
      {Isa::NeonI8mm, "neon-i8mm", Isa::NeonDot, {"i8mm"}},
      {Isa::NeonF16, "neon-f16", Isa::NeonDot, {"asimdhp"}},
      {Isa::NeonDot, "neon-dot", Isa::Neon, {"asimddp"}},
      {Isa::Neon, "neon", Isa::Portable, {"asimd"}},
      {Isa::Portable, "portable", Isa::Portable, {}},
  };
  return table;
}

const Tier& tier_of(Isa isa) {
  const auto found = std::ranges::find(tiers(), isa, &Tier::isa);
  require(found != tiers().end(), "there is no tier number {}", static_cast<int>(isa));
  return *found;
}

bool host_runs(const Tier& tier) {
  const auto present = [](std::string_view feature) { return CpuInfo::host().has(feature); };
  return tier.isa == Isa::Portable ||
         (std::ranges::all_of(tier.features, present) && host_runs(tier_of(tier.extends)));
}

}  // namespace

std::string_view to_string(Isa isa) { return tier_of(isa).name; }

Isa parse_isa(std::string_view name) {
  const auto found = std::ranges::find(tiers(), name, &Tier::name);
  if (found == tiers().end()) {
    fail(ErrorCode::InvalidArgument, "there is no instruction set \"{}\"; this machine can use: {}",
         name, join(isas()));
  }
  return found->isa;
}

bool includes(Isa tier, Isa other) {
  while (tier != other && tier != Isa::Portable) tier = tier_of(tier).extends;
  return tier == other;
}

const std::vector<Isa>& isas() {
  static const std::vector<Isa> usable = [] {
    std::vector<Isa> found;
    for (const Tier& tier : tiers()) {
      if (host_runs(tier) && tier.isa != Isa::NeonF16) found.push_back(tier.isa);
    }
    return found;
  }();
  return usable;
}

bool can_run(Isa isa) { return host_runs(tier_of(isa)); }

Isa usable_isa(Isa isa) {
  if (!can_run(isa)) {
    fail(ErrorCode::Unsupported, "this machine cannot run the instruction set {}; it can use: {}",
         isa, join(isas()));
  }
  return isa;
}

Precision usable_precision(Precision precision, Isa isa) {
  if (parse_precision(to_string(precision)) != Precision::BF16) return precision;
  const char* wish = std::getenv("MUNTIN_BF16");
  if (wish != nullptr && std::string_view(wish) == "always") return precision;
  // Against F32, the dot products run at 2x on Zen 4 and 5 and at 4x on Neoverse V1, but at 0.5x on
  // Sapphire Rapids and 0.6x on Apple's M4. The figures are those of pigirons/cpufp.
  const CpuInfo& cpu = CpuInfo::host();
  const bool gains =
      (includes(isa, Isa::Avx512Vnni) && cpu.has("avx512_bf16") && cpu.model.starts_with("AMD")) ||
      (includes(isa, Isa::NeonI8mm) && cpu.has("bf16") && !cpu.model.starts_with("Apple"));
  return gains ? precision : Precision::F32;
}

Isa default_isa() {
  const char* name = std::getenv("MUNTIN_ISA");
  if (name == nullptr || *name == '\0') return isas().front();
  return in_context([] { return "MUNTIN_ISA"; }, [&] { return usable_isa(parse_isa(name)); });
}

}  // namespace muntin
