#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "muntin/cpu_info.hpp"
#include "muntin/device.hpp"
#include "muntin/export.hpp"
#include "muntin/gles/tensor.hpp"
#include "muntin/model.hpp"
#include "muntin/precision.hpp"
#include "muntin/profile.hpp"
#include "muntin/serving.hpp"
#include "muntin/tensor.hpp"

namespace muntin {

class Scheduler;

/// How a session runs its model.
struct SessionOptions {
  /// Threads, the caller's included; 0 means `default_threads()`. Results do not depend on it.
  int threads = 0;
  /// With `Gles`, the nodes that the GPU has no shader for still run on the CPU.
  Device device = Device::Cpu;
  /// The instruction-set tier; by default `default_isa()`.
  std::optional<Isa> isa{};
  /// Threads to use instead of the session's own. Leave `threads` at 0 with it.
  std::shared_ptr<Scheduler> scheduler{};
  /// Runs the graph as it was imported, on the plain reference operators. Slow: for checking.
  bool reference = false;
  /// For `Device::Gles`; by default `gles::Context::shared()`.
  std::optional<gles::Context> context{};
  /// For `Device::Gles`: stores F32 weights and intermediate tensors as F16. Sums stay in F32.
  bool f16_storage = false;
  /// Lets 3x3 convolutions on the CPU use Winograd's method. It is faster, but spreads a NaN, an
  /// infinity or the rounding error of a huge pixel over up to 4x4 outputs.
  bool winograd = true;
  /// For random operators: equal seeds give equal numbers, on any tier and any number of threads.
  /// By default each session draws one.
  std::optional<std::uint64_t> seed{};
  /// What may be rounded on the CPU, for speed. `Session::precision` tells what is.
  Precision precision = Precision::F32;
  /// Lets threads call `run` side by side, as many at a time as there are cores, and each with an
  /// arena of its own. The session's threads help only while the callers are fewer than `threads`.
  /// Runs on the GPU, and those of a model with variables, still take turns.
  bool concurrent = false;
  LogCallback log{};
};

/// A value for the input or output called `name`. A model's only input or output may be unnamed.
template <class T>
struct Named {
  std::string_view name;
  T value;
};

/// A parameter that takes a braced list or a container of named values, without allocating.
template <class T>
class NamedList : public std::span<const Named<T>> {
  using Span = std::span<const Named<T>>;

 public:
  NamedList() = default;
  NamedList(std::initializer_list<Named<T>> items) : Span(items.begin(), items.size()) {}
  template <std::convertible_to<Span> Container>
  NamedList(const Container& items) : Span(items) {}
};

/// The results of a run, in the model's order. They belong to the caller.
class MUNTIN_API Outputs {
 public:
  std::size_t size() const { return tensors_.size(); }
  /// Both throw if there is no such output.
  const Tensor& operator[](std::size_t index) const&;
  const Tensor& operator[](std::string_view name) const&;
  Tensor operator[](std::size_t index) const&& { return (*this)[index]; }
  Tensor operator[](std::string_view name) const&& { return (*this)[name]; }
  auto begin() const { return tensors_.begin(); }
  auto end() const { return tensors_.end(); }

 private:
  friend class Session;
  std::shared_ptr<const std::vector<TensorSpec>> specs_;
  std::vector<Tensor> tensors_;
};

/// What a session does in a run at its current shapes. The names in it are for people to read, and
/// may change between releases.
struct Plan {
  /// One call of a kernel.
  struct Step {
    std::string node;       ///< The node's name in the model.
    std::string operation;  ///< With what was fused into it: "Conv+Add+Relu".
    /// "Upload" or "Download" for a step that moves a tensor to the GPU or from it.
    std::string kernel;
    /// As the kernel sees it: images are channels-last, and axes may be merged.
    TensorInfo output;
    Device device = Device::Cpu;
  };

  std::vector<Step> steps;
  /// The memory for intermediate tensors and scratch, on all devices together.
  Index arena_bytes = 0;
};

/// The mutable state that runs a model: threads, kernels and an arena. Calls from several threads
/// take turns, unless it is `concurrent`. After an error it still works.
class MUNTIN_API Session {
 public:
  /// Packs the weights and plans memory now if the model's input shapes are static, and otherwise
  /// at the first `reshape` or `run`.
  explicit Session(const Model& model, const SessionOptions& options = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  const std::vector<TensorSpec>& inputs() const;
  const std::vector<TensorSpec>& outputs() const;
  int threads() const;
  Isa isa() const;
  /// The one in the options, or F32 where that would gain nothing, as on the GPU.
  Precision precision() const;

  /// Runs the model. Inputs are read in place, and may have any strides. Any of the model's
  /// `optional_inputs` may be among them.
  Outputs run(NamedList<ConstTensorView> inputs);
  Outputs run(NamedList<ConstTensorView> inputs, const RunOptions& options);
  /// Runs the model into the caller's tensors, one for each output: dense, of exactly the output's
  /// shape, and apart from each other and from the inputs. At shapes whose plan is kept, as the
  /// last four always are, this allocates nothing, but in the few operators that docs/limits.md
  /// names.
  void run(NamedList<ConstTensorView> inputs, NamedList<TensorView> outputs);
  void run(NamedList<ConstTensorView> inputs, NamedList<TensorView> outputs,
           const RunOptions& options);

  /// As `run`, for a session on `Device::Gles` and tensors of its context, which are used in place.
  /// Each is dense, and starts at a multiple of 16 bytes in its buffer. It waits only if some node
  /// runs on the CPU. An input whose values set a shape is refused.
  std::vector<gles::Tensor> enqueue(NamedList<gles::Tensor> inputs);
  void enqueue(NamedList<gles::Tensor> inputs, NamedList<gles::Tensor> outputs);

  /// Plans for these input shapes ahead of a run, and returns the outputs that they give. Inputs
  /// with a static shape may be left out. Where some shape in the model depends on an input's
  /// values, planning may have to wait for a run, and outputs then stay as `outputs()` has them.
  std::vector<TensorSpec> reshape(NamedList<Shape> shapes);

  /// Forgets what runs have left for the next: a TFLite model's variables and recurrent state, and
  /// how many random numbers were drawn. A run that fails leaves none, and neither does `profile`.
  void reset();

  /// Frees its plans and arenas, which the next run makes again. Its state stays, and so do the
  /// model's packed weights.
  void release_memory();

  /// The steps that the last `reshape` or `run` planned.
  Plan plan() const;
  /// Times each node over `runs` runs, after one that warms up. Measuring the roofline takes a few
  /// tenths of a second more. On the GPU it waits after each step, which a run does not.
  Profile profile(NamedList<ConstTensorView> inputs, int runs = 20);

 private:
  class MUNTIN_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace muntin
