#pragma once

#include "runtime/partitions.hpp"
#include "runtime/placement.hpp"

/// @file
/// What the planner's phases share. planner.hpp describes them.

namespace muntin::runtime {

/// A stage while it is being planned.
struct Planning {
  const graph::Graph& graph;
  const Stage& stage;
  const SessionResources& resources;
  Inference known;
  PlannedStage planned{};
  Backends backends{planned.program, resources};
  Placement placement{graph, known, backends, resources.graph_name};
};

// transfers.cpp

void add_import(Planning& planning, const Stage::Import& import, const TensorInfo& info);
void add_export(Planning& planning, const Stage::Export& wanted);
/// Uploads what a node on the GPU reads from the host.
void upload_inputs(Planning& planning, int node);
/// Downloads all that a partition of the CPU's reads, with one wait. The last brings the host's
/// exports along.
void download_inputs(Planning& planning, const Partition& partition, bool is_last);
/// Copies or moves the exports that were not computed in place.
void deliver_exports(Planning& planning);

// lowering.cpp

/// Asks for the inputs of a reshape or a concatenation where they leave it nothing to do.
void place_inputs(Planning& planning, int node);
/// Adds a node's steps, through its device's back end.
void lower(Planning& planning, int node);

}  // namespace muntin::runtime
