#include "cpu/kernels/code_map_kernel.hpp"

#include "cpu/kernels/row_loops.hpp"

namespace muntin::cpu {

CodeMapKernel::CodeMapKernel(Isa isa, micro::Table<micro::MapCodes> family, const TensorInfo& src,
                             const TensorInfo& dst, const ops::Lookup::Table& table)
    : table_(table) {
  const TensorInfo& codes = is_quantized(src.type()) ? src : dst;
  const auto& row = micro::select(family, isa, codes.type());
  function_ = row.function;
  quantization_ = codes.quantization();
  set_up({.name = text("CodeMapKernel/{}", row.name),
          .window = Window(dst.shape()),
          .cycles = 0.6,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void CodeMapKernel::execute(const TensorPack& tensors, const Window& window,
                            const ThreadInfo& /*info*/) const {
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const RowLoops<2> loops(window, {src.info().strides(), dst.info().strides()});
  loops.for_each({&src, &dst}, [&](const auto& rows) {
    function_({{rows[0].data, rows[0].stride},
               rows[1],
               loops.extent(),
               quantization_.scale(),
               quantization_.zero_point(),
               table_.data()});
  });
}

}  // namespace muntin::cpu
