#pragma once

#include <vector>

#include "runtime/partitions.hpp"

namespace muntin::runtime {

/// The results of these nodes that F16 storage leaves in F32, because they outgrow its range where
/// the data does not: squares, reductions, and what is computed from nothing else, such as the
/// statistics of a normalisation.
std::vector<graph::ValueId> wide_values(const graph::Graph& graph, std::span<const Offer> offers);

}  // namespace muntin::runtime
