#pragma once

#include <span>

#include "gles/launch.hpp"
#include "gles/weight_cache.hpp"
#include "program/assembler.hpp"

namespace muntin::gles {

using program::Arrangement;

/// What a program's GPU steps are made for.
struct GpuResources {
  Context context;
  WeightCache& weights;
  bool f16_storage = false;
};

/// Writes the GPU's steps. The context must be current.
class Assembler final : public program::Assembler, public LaunchBuilder {
 public:
  /// What goes into one region of a packed tensor, to which it broadcasts.
  struct Piece {
    Operand source;
    Region region;
  };

  Assembler(program::Program& program, const GpuResources& resources);

  Operand temporary(const TensorInfo& info) override { return scratch(as_stored(info)); }
  Operand scratch(const TensorInfo& info) override { return program::Assembler::scratch(info); }
  Operand uncached(const Operand& operand) override { return arranged(operand, Arrangement::Any); }
  void emit(Launch launch) override;

  bool is_on_host(const Operand& operand) const;
  /// A dense tensor of pieces, with zeros between them: uploaded once if they are all the host's
  /// constants, and else put together in each run.
  Operand packed(const TensorInfo& info, std::span<const Piece> pieces);
  /// The operand itself if it is dense and of this type, and else such a copy.
  Operand dense_as(DataType type, const Operand& operand);

 private:
  void add_copy_step(const Operand& from, const Operand& to) override;
  Operand dense_copy(const Operand& operand) override;

  TensorInfo as_stored(const TensorInfo& info) const;
  Operand uploaded(const TensorInfo& info, std::span<const Piece> pieces);

  GpuResources resources_;
};

}  // namespace muntin::gles
