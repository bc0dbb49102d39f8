#pragma once

#include "gles/assembler.hpp"
#include "program/site.hpp"

namespace muntin::gles {

using program::Lowered;
using Site = program::Site<Assembler>;

/// A node at known shapes, before it has a device.
struct Candidate {
  ops::InputViews views;
  const ops::InfoList& outputs;
  const Context& context;
};

/// Whether shaders read and write this type.
bool is_storable(DataType type);
/// Whether the GPU can run the node: there are shaders for it, and it is within their limits.
bool accepts(const ops::Operator& op, const Candidate& candidate);

/// Adds the steps for a node that was accepted, and returns where its results are.
Lowered lower_node(const ops::Operator& op, const Site& site);

}  // namespace muntin::gles
