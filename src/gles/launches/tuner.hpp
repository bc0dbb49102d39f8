#pragma once

#include "gles/launches/gemm.hpp"

namespace muntin::gles {

struct Timing {
  Tiling tiling;
  double seconds;
};

/// The default for the builder's target, unless the context tunes. Then it is the fastest of the
/// candidates, timed on tensors of the tuner's own, once for each problem and cache folder.
Tiling choose_tiling(const LaunchBuilder& builder, const GemmDescriptor& gemm);

inline void add_gemm_launches(LaunchBuilder& builder, const GemmDescriptor& gemm) {
  add_gemm_launches(builder, gemm, choose_tiling(builder, gemm));
}

}  // namespace muntin::gles
