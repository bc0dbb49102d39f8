#pragma once

#include <array>
#include <atomic>
#include <variant>
#include <vector>

#include "muntin/session.hpp"
#include "runtime/memory_plan.hpp"
#include "runtime/planner.hpp"

namespace muntin::runtime {

/// Where a buffer starts, on the host or on the GPU.
using Memory = std::variant<void*, gles::Tensor>;
/// What tells one `Memory` from another. The steps' tensors keep a GPU's storage from being reused.
using Address = std::pair<const void*, Index>;

/// A planned stage with its memory laid out and each step's tensors ready. Running it, and binding
/// it to other memory, allocate nothing.
class Executable {
 public:
  Executable(PlannedStage stage, const graph::Graph& graph);

  Index arena_bytes(Device device) const { return arenas_[static_cast<int>(device)].plan.bytes; }
  /// Roughly what it holds itself: its steps, and the constants that no other plan shares.
  Index own_bytes() const;
  const TensorInfo& export_info(std::size_t index) const { return stage_.exports[index].info; }

  void bind_arena(const Memory& memory);
  /// No step writes to it.
  void bind_import(std::size_t index, const Memory& memory) {
    bind(stage_.imports[index].buffer, memory);
  }
  /// For an import that only kernels read, whole and at whatever sizes and strides it has.
  void bind_growing_import(std::size_t index, const ConstTensorView& tensor);
  void bind_export(std::size_t index, const Memory& memory) {
    bind(stage_.exports[index].buffer, memory);
  }

  /// If there are steps on the GPU, its context must be current.
  void run(Scheduler& scheduler) const;
  void describe(std::vector<Plan::Step>& steps) const;

  /// No other executable has it, not even a later one at the same address.
  Index serial_number() const { return serial_number_; }
  const graph::Graph& graph() const { return *graph_; }
  const std::vector<program::Step>& steps() const { return stage_.program.steps; }
  void run_step(std::size_t index, Scheduler& scheduler) const;
  /// A step's description, but for its output.
  Plan::Step names_of(const program::Step& step) const;

 private:
  struct Use {
    int step;
    int argument;
  };

  struct Binding {
    std::optional<Address> address;
    std::vector<Use> uses;
  };

  struct Arena {
    MemoryPlan plan;
    std::optional<Address> address{};
  };

  /// A step's tensors, in the form that it takes them.
  struct Tensors {
    /// For a CPU kernel.
    TensorPack pack;
    /// Known once the scheduler has run the kernel, and so checked the pack. A step that is too
    /// small to share does without both from then on.
    mutable std::optional<bool> is_one_part;
    /// Roughly. Only a kernel on the CPU can tell.
    double cycles = std::numeric_limits<double>::infinity();
    /// For a reference. It may have thousands, and a pack is searched from its start.
    std::vector<ConstTensorView> inputs;
    std::vector<TensorView> outputs;
    /// In the order of a shader's arguments, or of their pairs for a move between devices.
    std::vector<TensorView> host;
    std::vector<gles::Tensor> gpu;
  };

  void bind(int buffer, const Memory& memory);
  void run_kernel(const cpu::Kernel& kernel, const Tensors& tensors, Scheduler& scheduler) const;
  graph::Origin origin_of(const program::Step& step) const;

  static inline std::atomic<Index> count_ = 0;

  Index serial_number_ = ++count_;
  PlannedStage stage_;
  const graph::Graph* graph_;
  ThreadInfo caller_;
  /// By device, by buffer, and by step.
  std::array<Arena, 2> arenas_;
  std::vector<Binding> bindings_;
  std::vector<Tensors> tensors_;
};

}  // namespace muntin::runtime
