#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "muntin/gles/adapter.hpp"

namespace muntin::gles {

/// Bytes of a buffer object.
struct Range {
  unsigned buffer = 0;
  Index start = 0;
  Index bytes = 0;
};

/// `muntin_dispatch` in prelude.glsl.
struct DispatchUniform {
  using Vector = std::array<std::int32_t, 4>;
  Vector first_group{};
  Vector positions{};
  Vector steps{};
  Vector offsets{};
};

/// A linked program, and how to pass it its arguments.
struct Linked {
  unsigned id = 0;
  int dispatch_location = -1;
  /// The size of its uniform block, if it has one.
  Index argument_bytes = 0;
  /// A bit for each storage binding that it uses.
  std::uint64_t bindings = 0;
};

/// All that the back end asks of one OpenGL ES context. Nothing else calls GL or EGL. Each call
/// throws if GL reports an error, and sees what earlier shaders wrote. Once a reset of the GPU has
/// come to light, as it does at the latest in a call that waits, all of them throw.
class Driver {
 public:
  enum class Usage { Tensor, Arguments, Readback };

  virtual ~Driver() = default;

  /// Makes the context current, as all calls below need it to be, until `leave`. Pairs nest.
  virtual void enter() = 0;
  virtual void leave() noexcept = 0;

  /// Whether a reset has come to light. Any thread may ask, at any time.
  virtual bool is_lost() const = 0;

  virtual Adapter adapter() = 0;
  /// Hands what was enqueued to the GPU, and does not wait.
  virtual void submit() = 0;
  virtual void finish() = 0;

  virtual unsigned create_buffer(Index bytes, Usage usage) = 0;
  virtual void delete_buffer(unsigned buffer) = 0;
  /// Unset if there is no such buffer.
  virtual std::optional<Index> buffer_bytes(unsigned buffer) = 0;
  virtual void write(const Range& to, const void* data) = 0;
  /// Gives an arguments buffer new contents, without waiting for the shaders that read the old.
  virtual void replace(const Range& whole, const void* data) = 0;
  virtual void copy(const Range& from, const Range& to) = 0;
  virtual void* map(const Range& range, bool is_writable) = 0;
  virtual void unmap(unsigned buffer) = 0;

  virtual Linked compile(const std::string& source) = 0;
  /// Empty if the driver keeps no binaries.
  virtual std::string binary_of(unsigned program) = 0;
  /// Unset if the driver no longer takes it.
  virtual std::optional<Linked> load(const std::string& binary) = 0;
  virtual void delete_program(unsigned program) = 0;

  virtual void bind_storage(unsigned point, const Range& range) = 0;
  /// Makes later shaders wait for earlier ones. `dispatch` alone does not see what they wrote.
  virtual void barrier() = 0;
  virtual void dispatch(const Linked& program, unsigned arguments, const DispatchUniform& uniform,
                        const NDRange& groups) = 0;
};

/// A new context on the adapter at this position of `adapters()`.
std::unique_ptr<Driver> open_driver(int adapter);
/// The context that is current on this thread.
std::unique_ptr<Driver> adopt_driver();

}  // namespace muntin::gles
