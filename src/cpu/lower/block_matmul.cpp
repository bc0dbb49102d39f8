#include "cpu/blocks/block_gemm_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "program/gemm.hpp"

namespace muntin::cpu {

Lowered lower_block_matmul(const ops::BlockMatMul& op, const Site& site) {
  using ops::BlockMatMul;
  Assembler& assembler = site.assembler;
  const Index depth = site.views.shape(BlockMatMul::data)[-1];
  const Shape shape{site.views.info(BlockMatMul::data).elements() / depth,
                    site.views.shape(BlockMatMul::weights)[0]};
  const auto packed = [&](int input) {
    Operand rows = site.given(input);
    if (!rows) return rows;
    if (!rows.info.is_dense()) rows = site.input(input, Arrangement::Dense);
    PackWordsKernel::Layout layout = BlockGemmKernel::layout_of(op.format, input, depth, shape[1]);
    if (layout.bits == 32 && layout.depth > 1 && assembler.narrowest_type(rows) == DataType::BF16)
      layout.bits = 16;
    auto packer = assembler.make<PackWordsKernel>(rows.info, layout);
    const TensorInfo panels = packer->packed_info();
    return assembler.derive(std::move(packer), rows, panels);
  };
  const program::EpilogueLowering epilogue(op, site, program::Fuses::Everything);
  const std::array operands{
      site.input(BlockMatMul::data, Arrangement::Pitched).as({shape[0], depth}),
      packed(BlockMatMul::weights),
      site.input(BlockMatMul::bias, Arrangement::Dense),
      epilogue.residual.as(shape),
      packed(BlockMatMul::values),
      packed(BlockMatMul::zero_points)};
  const Operand dst = epilogue.dst.as(shape);
  Arguments arguments{{Slot::Dst0, dst}};
  std::vector<TensorInfo> infos;
  for (const Operand& operand : operands) {
    arguments.emplace_back(src_slot(static_cast<int>(infos.size())), operand);
    infos.push_back(operand.info);
  }
  BlockMatMul fused = op;
  fused.activation = epilogue.activation;
  assembler.add(assembler.make<BlockGemmKernel>(fused, infos, dst.info), std::move(arguments),
                {residual_slot});
  return epilogue.finish();
}

}  // namespace muntin::cpu
