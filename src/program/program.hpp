#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/tensor_views.hpp"
#include "muntin/device.hpp"
#include "muntin/kernel.hpp"
#include "muntin/tensor_pack.hpp"

namespace muntin::program {

/// Memory that a program names before it has an address.
struct Buffer {
  enum class Kind {
    Arena,     ///< Lives from the first step that touches it to the last.
    External,  ///< Bound before each run.
    Constant,
  };

  Kind kind = Kind::Arena;
  Index bytes = 0;
  Tensor constant{};
  /// For a constant of the model, or one made from it: its name in the weight cache.
  std::string key{};
  /// Whether it may lie in the model's file: unaligned, and not for a run to depend on.
  bool is_original = false;
  Device device = Device::Cpu;
  /// For a constant on the GPU: the back end's handle of it.
  std::shared_ptr<void> resident{};
};

/// A tensor inside a buffer. A default one is an optional tensor that is left out.
struct Operand {
  explicit operator bool() const { return !info.empty(); }
  bool operator==(const Operand& other) const {
    return buffer == other.buffer && offset == other.offset && info == other.info;
  }
  const Shape& shape() const { return info.shape(); }

  Operand view(const Region& region) const {
    return {buffer, offset + region.offset, region.info, node};
  }
  /// The same elements, through other strides.
  Operand view(const TensorInfo& layout) const { return view({0, layout}); }
  /// The same elements in another shape, which the strides are known to allow.
  Operand as(const Shape& shape) const;

  int buffer = -1;
  Index offset = 0;  ///< In elements.
  TensorInfo info;
  /// The node whose result it is. If that only made a view, a later copy counts as its work.
  std::optional<int> node{};
};

using Arguments = std::vector<std::pair<Slot, Operand>>;

/// One call of a kernel, or a move between devices.
struct Step {
  enum class Kind {
    Cpu,       ///< The kernel is a `cpu::Kernel`, or null for the node's plain reference.
    Gles,      ///< The kernel is a `gles::Dispatch`.
    Upload,    ///< Copies each dense source to the destination of the same number, on the GPU.
    Download,  ///< The other way round.
  };

  bool is_reference() const { return kind == Kind::Cpu && !kernel; }
  bool is_move() const { return kind == Kind::Upload || kind == Kind::Download; }
  /// A default one if the slot is empty.
  const Operand& argument(Slot slot) const;

  Kind kind;
  std::unique_ptr<Kernel> kernel;
  Arguments arguments;
  /// The sources that the kernel has finished with, element by element, when it writes dst 0.
  std::vector<Slot> overwritable;
  /// The graph's node that it belongs to.
  int node = 0;
  /// Those whose work it does as well.
  std::vector<int> later_nodes{};
};

/// What lowering makes of a graph at fixed shapes.
struct Program {
  Operand add_buffer(Buffer buffer, const TensorInfo& info);
  const Buffer& buffer_of(const Operand& operand) const { return buffers[operand.buffer]; }
  /// Whether it is dense, and all of a buffer in the arena.
  bool is_whole_temporary(const Operand& operand) const;

  std::vector<Buffer> buffers;
  std::vector<Step> steps;
};

}  // namespace muntin::program
