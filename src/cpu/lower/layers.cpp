#include "cpu/lower/layers.hpp"

#include "cpu/kernels/quantized_map_kernel.hpp"
#include "cpu/lower/quantized.hpp"

namespace muntin::cpu {
namespace {

Dims channels_first_order(int rank) {
  Dims order = identity_order(rank);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

}  // namespace

TensorInfo channels_first(const TensorInfo& image) {
  return permuted(image, channels_first_order(image.rank()));
}

Operand channels_last(const Operand& planes) {
  return planes.view(
      permuted(planes.info, inverse_order(channels_first_order(planes.info.rank()))));
}

bool is_planar(const Operand& image) { return channels_first(image.info).is_dense(); }

bool wants_planes(const Site& site) { return site.places[0] && is_planar(site.places[0]); }

Operand in_planes(Assembler& assembler, const Operand& image) {
  return assembler.arranged(image.view(channels_first(image.info)), Arrangement::Dense);
}

Operand planar_destination(const Site& site) {
  const Operand& wanted = site.places[0];
  return wants_planes(site) ? wanted.view(channels_first(wanted.info))
                            : site.assembler.temporary(channels_first(site.outputs[0]));
}

Operand widened_image(Assembler& assembler, const Operand& image, std::int32_t zero_point) {
  const bool has_planes = is_planar(image);
  const Operand bytes =
      has_planes ? in_planes(assembler, image) : assembler.arranged(image, Arrangement::Dense);
  const Operand src = as_quantized(bytes, zero_point);
  const Operand dst = assembler.temporary({src.shape(), DataType::F32});
  assembler.add(assembler.make<QuantizedMapKernel>(micro::dequantize_table(), src.info, dst.info,
                                                   ops::Lookup::Table()),
                {{Slot::Src0, src}, {Slot::Dst0, dst}});
  return has_planes ? channels_last(dst) : dst;
}

Lowered round_image(const Site& site, const Operand& image, const RoundKernel::Stage& stage) {
  const bool has_planes = is_planar(image);
  const Operand src = has_planes ? in_planes(site.assembler, image) : image;
  const Operand dst = has_planes ? planar_destination(site) : site.destination(Arrangement::Dense);
  const Index run = has_planes ? AxisSplit(src.shape(), 1).inner : 1;
  site.assembler.add(site.assembler.make<RoundKernel>(stage, run, src.info, dst.info),
                     {{Slot::Src0, src}, {Slot::Dst0, dst}});
  return {has_planes ? channels_last(dst) : dst};
}

}  // namespace muntin::cpu
