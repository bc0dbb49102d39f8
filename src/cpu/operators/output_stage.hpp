#pragma once

#include "cpu/gemm/gemm_lowp_kernel.hpp"
#include "muntin/cpu/gemm_lowp.hpp"

namespace muntin::cpu {

/// The stage that takes a·b to dst, which is empty for S32. Throws if `info` does not suit dst.
OutputStage checked_output_stage(const TensorInfo& a, const TensorInfo& b, const TensorInfo& dst,
                                 const GemmLowpInfo& info);

}  // namespace muntin::cpu
