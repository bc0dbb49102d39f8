#pragma once

/// @file
/// Everything needed to load and run a model.

// IWYU pragma: begin_exports
#include "muntin/cpu_info.hpp"
#include "muntin/decoder.hpp"
#include "muntin/graph_builder.hpp"
#include "muntin/model.hpp"
#include "muntin/session.hpp"
#include "muntin/status.hpp"
#include "muntin/tensor.hpp"
#include "muntin/version.hpp"
// IWYU pragma: end_exports
