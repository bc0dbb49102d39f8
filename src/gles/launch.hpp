#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "muntin/gles/kernel_library.hpp"
#include "program/program.hpp"

namespace muntin::gles {

/// Its offset counts from a multiple of 16 bytes.
using program::Operand;

/// One member of a uniform block. Beyond 32 bits, a size belongs to a tensor that is refused.
struct Word {
  Word(Index value) : bits(static_cast<std::int32_t>(value)) {}
  Word(int value) : bits(value) {}
  Word(float value) : bits(std::bit_cast<std::int32_t>(value)) {}

  std::int32_t bits;
};

/// A built-in shader with all that it needs to run, before its tensors have memory.
struct Launch {
  /// Gives the tensor the next binding. dst comes first.
  void bind(const std::string& name, const Operand& tensor, bool is_vectors = false);
  void define(const std::string& name, Index value) { defines[name] = std::to_string(value); }
  /// Appends arguments, and pads them to 16 bytes, as std140 does before and after a struct.
  void append(std::initializer_list<Word> words);

  std::string shader;
  /// What tells this variant from others, in a plan.
  std::string variant{};
  Defines defines{};
  NDRange local_size{};
  NDRange groups{};
  std::vector<std::int32_t> arguments{};
  std::vector<Operand> tensors{};
  /// What one invocation does, as `Watchdog` counts it.
  Index steps = 0;
  /// For a profile.
  double multiply_adds = 0;
};

/// Whether a tensor consists of aligned runs of four elements along `axis`.
bool is_vectors(const Operand& tensor, int axis = -1);

/// The last `kept` axes of a tensor, from `offset` on, behind other batch axes than its own.
Operand with_batch(const Operand& tensor, int kept, Index offset, const Shape& batch,
                   const Strides& strides);

/// Takes the launches of an operation: to run them at once, or to put them in a program.
class LaunchBuilder {
 public:
  explicit LaunchBuilder(const Context& context)
      : context(context), target(context.adapter().target) {}
  virtual ~LaunchBuilder() = default;

  /// Memory for the launches of one operation, in exactly this type.
  virtual Operand scratch(const TensorInfo& info) = 0;
  virtual void emit(Launch launch) = 0;

  /// For a shader that counts its invocations with `flat_index`. `layers` is for gl_WorkGroupID.z.
  void emit_flat(Launch launch, Index invocations, Index layers = 1);
  const Limits& limits() const { return context.adapter().limits; }

  const Context context;
  GpuTarget target;
  std::optional<NDRange> lws_hint;
};

}  // namespace muntin::gles
