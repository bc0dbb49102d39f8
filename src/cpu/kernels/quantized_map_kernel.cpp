#include "cpu/kernels/quantized_map_kernel.hpp"

#include "cpu/kernels/row_loops.hpp"

namespace muntin::cpu {

QuantizedMapKernel::QuantizedMapKernel(Isa isa, micro::Table<micro::MapQuantized> family,
                                       const TensorInfo& src, const TensorInfo& dst,
                                       const ops::Lookup::Table& table)
    : table_(table) {
  const TensorInfo& quantized = is_quantized(src.type()) ? src : dst;
  const auto& row = micro::select(family, isa, quantized.type());
  function_ = row.function;
  quantization_ = quantized.quantization();
  set_up({.name = text("QuantizedMapKernel/{}", row.name),
          .window = Window(dst.shape()),
          .cycles = 0.6,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void QuantizedMapKernel::execute(const TensorPack& tensors, const Window& window,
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
