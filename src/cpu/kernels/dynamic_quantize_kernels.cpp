#include "cpu/kernels/dynamic_quantize_kernels.hpp"

#include "cpu/kernels/range.hpp"
#include "ops/dynamic_quantization.hpp"

namespace muntin::cpu {
namespace {

/// It stays in L1 from its minimum to its maximum.
constexpr Index ranged_part = 4096;

Window parts_of_list(const TensorInfo& list) {
  return Window().set(Window::X, {0, list.elements(), ranged_part});
}

}  // namespace

RangesKernel::RangesKernel(Isa isa, const TensorInfo& src)
    : implementation_(micro::select(micro::reduce_rows_table(), isa)),
      ranges_({ceil_div(src.elements(), ranged_part), 2}, DataType::F32) {
  set_up({.name = text("RangesKernel/{}", implementation_.name),
          .window = parts_of_list(src),
          .cycles = ranged_part / 4.0,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, ranges_}}});
}

void RangesKernel::execute(const TensorPack& tensors, const Window& window,
                           const ThreadInfo& /*info*/) const {
  for_each_piece(window[Window::X], ranged_part, [&](Range part) {
    const micro::Rows<const void> list{source(tensors) + part.first};
    float* range = destination(tensors) + (2 * (part.first / ranged_part));
    implementation_.function(Reduction::Min, list, {1, part.count}, range);
    implementation_.function(Reduction::Max, list, {1, part.count}, range + 1);
  });
}

DynamicQuantizeKernel::DynamicQuantizeKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst)
    : implementation_(micro::select(micro::quantize_table(), isa, DataType::QASYMM8)),
      reduce_(micro::select(micro::reduce_rows_table(), isa).function) {
  set_up({.name = text("DynamicQuantizeKernel/{}", implementation_.name),
          .window = parts_of_list(src),
          .cycles = ranged_part / 2.0,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void DynamicQuantizeKernel::execute(const TensorPack& tensors, const Window& window,
                                    const ThreadInfo& /*info*/) const {
  const auto extreme = [&](Reduction reduction) {
    const ConstTensorView& ranges = *tensors.get_const_tensor(Slot::Src1);
    float value = 0;
    reduce_(reduction, {ranges.data()}, {1, ranges.info().elements()}, &value);
    return value;
  };
  const auto [type, scale, zero_point] =
      ops::DynamicQuantize::encoding_of(extreme(Reduction::Min), extreme(Reduction::Max));
  const Range part = window[Window::X];
  if (part.first == 0) {
    *data_of<float>(*tensors.get_tensor(scale_slot)) = scale;
    *data_of<std::uint8_t>(*tensors.get_tensor(zero_point_slot)) =
        static_cast<std::uint8_t>(zero_point);
  }
  implementation_.function({{source(tensors) + part.first},
                            {destination<std::uint8_t>(tensors) + part.first},
                            {1, part.count},
                            scale,
                            zero_point});
}

QuantizeRowsKernel::QuantizeRowsKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst)
    : implementation_(micro::select(micro::quantize_table(), isa, DataType::QASYMM8)),
      reduce_(micro::select(micro::reduce_rows_table(), isa).function),
      length_(src.shape()[-1]) {
  set_up({.name = text("QuantizeRowsKernel/{}", implementation_.name),
          .window = Window(Shape{src.elements() / length_}),
          .cycles = 100 + (static_cast<double>(length_) / 2),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void QuantizeRowsKernel::execute(const TensorPack& tensors, const Window& window,
                                 const ThreadInfo& /*info*/) const {
  auto* scales = data_of<float>(*tensors.get_tensor(DynamicQuantizeKernel::scale_slot));
  auto* zero_points =
      data_of<std::uint8_t>(*tensors.get_tensor(DynamicQuantizeKernel::zero_point_slot));
  for (Index row = window[Window::X].start; row < window[Window::X].end; ++row) {
    const micro::Rows<const void> reals{source(tensors) + (row * length_)};
    float least = 0;
    float most = 0;
    reduce_(Reduction::Min, reals, {1, length_}, &least);
    reduce_(Reduction::Max, reals, {1, length_}, &most);
    const auto [type, scale, zero_point] = ops::DynamicQuantize::encoding_of(least, most);
    scales[row] = scale;
    zero_points[row] = static_cast<std::uint8_t>(zero_point);
    implementation_.function({reals,
                              {destination<std::uint8_t>(tensors) + (row * length_)},
                              {1, length_},
                              scale,
                              zero_point});
  }
}

}  // namespace muntin::cpu
