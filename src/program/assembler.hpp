#pragma once

#include <unordered_map>

#include "program/program.hpp"

namespace muntin::program {

/// What a kernel asks of a tensor's strides; each includes the one before.
enum class Arrangement {
  Any,
  Rows,     ///< The last axis is contiguous.
  Pitched,  ///< And rows are evenly spaced, as in some channels of a channels-last image.
  Dense,
};

bool satisfies(const TensorInfo& info, Arrangement arrangement);

/// What lowerings build a program with: it hands out buffers, appends one device's steps, and adds
/// a copy where a kernel cannot read a view. Another device's assembler may share the program.
class Assembler {
 public:
  Assembler(Program& program, Device device) : program_(program), device_(device) {}
  virtual ~Assembler() = default;

  /// The node that the next steps belong to.
  void set_node(int node) { node_ = node; }

  /// Dense memory of exactly this type, for what passes between the steps of one node.
  Operand scratch(const TensorInfo& info);
  /// The same for a node's result, which a device may store in a narrower type.
  virtual Operand temporary(const TensorInfo& info) { return scratch(info); }
  Operand external(const TensorInfo& info);
  /// Constants start out on the host, whatever the device.
  Operand constant(const Tensor& tensor);
  /// A constant of the model. What is derived from it is cached under `key`.
  Operand weights(const Tensor& tensor, std::string key);
  /// For a view that changes from plan to plan: nothing that is derived from it is cached.
  virtual Operand uncached(const Operand& operand) = 0;

  bool is_constant(const Operand& operand) const {
    return program_.buffer_of(operand).kind == Buffer::Kind::Constant;
  }

  /// Adds nothing if `from` is `to`.
  void copy(const Operand& from, const Operand& to);
  /// The operand itself if a step may read it and it is so arranged, and else a dense copy, made
  /// only once.
  Operand arranged(const Operand& operand, Arrangement arrangement);
  /// A view if the strides allow one, and else of a dense copy.
  Operand reshape(const Operand& operand, const Shape& shape);

  void add_step(Step::Kind kind, std::unique_ptr<Kernel> kernel, Arguments arguments,
                std::vector<Slot> overwritable = {});

 protected:
  Program& program() const { return program_; }

 private:
  struct Hash {
    std::size_t operator()(const Operand& operand) const;
  };

  virtual void add_copy_step(const Operand& from, const Operand& to) = 0;
  /// Made now if the operand is a constant, and else in each run.
  virtual Operand dense_copy(const Operand& operand) = 0;

  Program& program_;
  Device device_;
  int node_ = 0;
  /// The views that have dense copies.
  std::unordered_map<Operand, Operand, Hash> copies_;
};

}  // namespace muntin::program
