#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "muntin/cpu_info.hpp"
#include "muntin/export.hpp"
#include "muntin/kernel.hpp"
#include "muntin/tensor_pack.hpp"

namespace muntin::cpu {

/// How a scheduler divides a window among threads.
struct Split {
  /// How many parts, and of what form.
  enum class Strategy {
    Static,   ///< One part per thread, along `axis`.
    Dynamic,  ///< Several parts per thread, along `axis`, so that idle threads can take more.
    Tiles,    ///< A grid over X and Y, by default with one tile per thread.
  };

  Strategy strategy = Strategy::Static;
  /// If unset, the outermost axis that divides about evenly.
  std::optional<int> axis{};
  /// For `Tiles`: how many along X and along Y. The scheduler chooses if either is 0, or if the
  /// tiles would be below the minimum workload.
  Index columns = 0;
  Index rows = 0;
};

/// A kernel that runs on the CPU. It is configured on `TensorInfo`s alone and a run does not
/// change it, so one object can serve many threads and buffers.
///
/// To write one, call `configure_kernel` from a `configure` function and override `execute`.
class MUNTIN_API Kernel : public muntin::Kernel {
 public:
  static constexpr std::size_t default_mws = 1;

  /// Runs a part of the window. Throws if the kernel is not configured, if `window` is not a part
  /// of `window()`, or if a tensor is missing or differs from the one it was configured for.
  void run_op(const TensorPack& tensors, const Window& window, const ThreadInfo& info) const;

  /// Stores the tensors for `run` and `run_nd`. Their memory stays the caller's.
  void bind(TensorPack tensors) { bound_ = std::move(tensors); }
  /// `run_op` on the bound tensors.
  void run(const Window& window, const ThreadInfo& info) const { run_op(bound_, window, info); }
  /// The same for one tile of a grid. Along X and Y, `thread_locator` starts at the tile's index
  /// and ends at the number of tiles.
  virtual void run_nd(const Window& window, const ThreadInfo& info,
                      const Window& thread_locator) const;

  /// The minimum workload size: the fewest positions of the window that are worth a thread.
  virtual std::size_t get_mws(const CpuInfo& cpu, std::size_t thread_count) const;
  /// The division of the window that suits this kernel best.
  virtual Split preferred_split(int /*thread_count*/) const { return {}; }

  /// Sets the tier that the next `configure` chooses code for. Throws if it is not usable here.
  void set_isa(Isa isa);
  /// The tier that was set, or else `default_isa()`.
  Isa isa() const { return isa_ ? *isa_ : default_isa(); }

  /// @cond
  /// The whole window on this thread, unchecked: `run_op` has accepted tensors with these infos.
  void run_again(const TensorPack& tensors, const ThreadInfo& info) const {
    if (has_work_) execute(tensors, window(), info);
  }
  /// @endcond

 protected:
  /// A slot and the tensor that it must hold. An empty info marks an optional tensor as left out.
  using Expectation = std::pair<Slot, TensorInfo>;

  /// Sets the window, and the tensors that `run_op` insists on.
  void configure_kernel(const Window& window, std::vector<Expectation> tensors);

  /// Does the work of `window`, which is not empty. `run_op` has checked the arguments.
  virtual void execute(const TensorPack& tensors, const Window& window,
                       const ThreadInfo& info) const = 0;

 private:
  std::vector<Expectation> expected_;
  /// Whether `window()` has any position.
  bool has_work_ = false;
  TensorPack bound_;
  std::optional<Isa> isa_;
};

}  // namespace muntin::cpu
