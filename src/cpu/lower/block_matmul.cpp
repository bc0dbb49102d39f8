#include "ops/block_matmul.hpp"

#include "cpu/blocks/block_gemm_kernel.hpp"
#include "cpu/blocks/pack_words_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"

namespace muntin::cpu {
namespace {

Operand packed_words(const Site& site, int input) {
  Operand rows = site.given(input);
  if (!rows) return {};
  if (!rows.info.is_dense()) rows = site.input(input, Arrangement::Dense);
  auto packer = site.assembler.make<PackWordsKernel>(rows.info);
  const TensorInfo panels = packer->packed_info();
  return site.assembler.derive(std::move(packer), rows, panels);
}

Operand as_matrix(Assembler& assembler, const Operand& rows) {
  const Index width = rows.shape()[-1];
  return assembler.reshape(rows, {rows.info.elements() / width, width});
}

}  // namespace

Lowered lower_block_matmul(const ops::BlockMatMul& op, const Site& site) {
  using ops::BlockMatMul;
  Assembler& assembler = site.assembler;
  const Operand result = site.destination(Arrangement::Dense);
  const Operand dst = as_matrix(assembler, result);
  const std::array operands{as_matrix(assembler, site.input(BlockMatMul::data, Arrangement::Dense)),
                            packed_words(site, BlockMatMul::values),
                            packed_words(site, BlockMatMul::scales),
                            packed_words(site, BlockMatMul::zero_points),
                            site.input(BlockMatMul::bias, Arrangement::Dense)};
  Arguments arguments{{Slot::Dst0, dst}};
  std::vector<TensorInfo> infos;
  for (const Operand& operand : operands) {
    arguments.emplace_back(src_slot(static_cast<int>(infos.size())), operand);
    infos.push_back(operand.info);
  }
  assembler.add(assembler.make<BlockGemmKernel>(op, infos, dst.info), std::move(arguments));
  return {result};
}

}  // namespace muntin::cpu
