#pragma once

/// @file
/// The CPU and GLES kernels, the operators made of them, and the scheduler.

// IWYU pragma: begin_exports
#include "muntin/cpu/arithmetic_kernel.hpp"
#include "muntin/cpu/block_gemm.hpp"
#include "muntin/cpu/gemm.hpp"
#include "muntin/cpu/gemm_lowp.hpp"
#include "muntin/cpu/gemm_lowp_reduction_kernels.hpp"
#include "muntin/cpu/gemm_reshape_kernels.hpp"
#include "muntin/cpu/softmax_kernels.hpp"
#include "muntin/gles/depth_concatenate_kernel.hpp"
#include "muntin/gles/gemm.hpp"
#include "muntin/gles/gemm_kernels.hpp"
#include "muntin/scheduler.hpp"
// IWYU pragma: end_exports
