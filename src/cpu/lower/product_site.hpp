#pragma once

#include "cpu/gemm/gemm_kernel.hpp"
#include "cpu/lowering.hpp"
#include "ops/product.hpp"

namespace muntin::cpu {

/// What lowering a matrix product and a convolution have in common: which parts of the epilogue
/// the main kernel does, and the steps for the parts that it cannot.
class ProductSite {
 public:
  /// What the main kernel can do.
  enum class Fuses { Nothing, Activation, Everything };

  ProductSite(const ops::Product& op, const Site& site, Fuses fuses);

  /// Adds whatever steps remain, and returns the node's result.
  Lowered finish() const;

  /// For the main kernel. The operands are pitched, and of the product's shape.
  Operand dst;
  Operand residual;
  Activation activation;

 private:
  const ops::Product& op_;
  const Site& site_;
  bool is_complete_;
};

/// The operands of `GemmKernel`, with B not packed yet: [..., K, N].
struct GemmOperands {
  Operand a;
  Operand b;
  Operand bias;
  Operand residual;
  Operand dst;
};

/// Packs B, once if it is a constant, and adds the product.
void add_gemm(Assembler& assembler, const GemmOperands& operands, const Activation& activation,
              const std::optional<ops::Geometry>& geometry = {});

}  // namespace muntin::cpu
