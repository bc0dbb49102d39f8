#include "ops/matmul.hpp"

#include "cpu/lower/lowerings.hpp"
#include "cpu/lower/product_site.hpp"

namespace muntin::cpu {

Lowered lower_matmul(const ops::MatMul& op, const Site& site) {
  if (!site.is_f32()) return {};
  Assembler& assembler = site.assembler;
  const Operand& data = site.inputs[ops::Product::data];
  const Operand& weights = site.inputs[ops::Product::weights];
  const auto [left, right] = op.matrices(data.info, weights.info);
  const Index depth = left.shape()[-1];
  const Index columns = right.shape()[-1];

  Operand a = data.view(left);
  Operand b = weights.view(right);
  Shape shape = broadcast(subshape(left.shape(), 0, left.rank() - 2),
                          subshape(right.shape(), 0, right.rank() - 2));
  shape = concatenated(shape, {left.shape()[-2], columns});
  // With one B for all batches, they are just more rows.
  if (right.elements() == depth * columns) {
    shape = {left.elements() / depth, columns};
    a = assembler.reshape(a, {shape[0], depth});
    b = b.as({depth, columns});
  }

  // Against a vector, the result's last axis is M, and so is the axis that a pitch would space.
  const bool has_columns = weights.info.rank() > 1;
  using Fuses = ProductSite::Fuses;
  const ProductSite product(op, site, has_columns ? Fuses::Everything : Fuses::Activation);
  const Operand dst =
      reshaped(product.dst.info, shape) ? product.dst : assembler.temporary(product.dst.info);
  add_gemm(assembler,
           {.a = assembler.arranged(a, Arrangement::Rows),
            .b = b,
            .bias = site.input(ops::Product::bias, Arrangement::Dense).as({1, columns}),
            .residual = product.residual.as(shape),
            .dst = dst.as(shape)},
           product.activation);
  assembler.copy(dst, product.dst);
  return product.finish();
}

}  // namespace muntin::cpu
