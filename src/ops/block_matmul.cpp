#include "ops/block_matmul.hpp"

#include <bit>

#include "core/error.hpp"
#include "core/math.hpp"
#include "core/tensor_views.hpp"

namespace muntin::ops {
namespace {

int packed_value_at(const ConstTensorView& rows, Index row, Index position, int bits) {
  const Index bit = position * bits;
  const int byte = data_of<std::uint8_t>(rows)[(row * rows.shape()[1]) + (bit / 8)];
  return (byte >> (bit % 8)) & ((1 << bits) - 1);
}

}  // namespace

BlockFormat::BlockFormat(Index bits, Index block_size)
    : bits(static_cast<int>(bits)), block_size(block_size) {
  if (bits != 4 && bits != 8)
    fail(ErrorCode::Unsupported, "weights have 4 or 8 bits, not {}", bits);
  require(block_size > 0, "block_size cannot be {}", block_size);
}

Index BlockFormat::blocks_for(Index depth) const { return ceil_div(depth, block_size); }

Index BlockFormat::bytes_for(Index count) const { return ceil_div(count * bits, Index{8}); }

BlockMatMul::BlockMatMul(BlockFormat format, bool may_quantize_data)
    : format(format), may_quantize_data(may_quantize_data) {
  const Index size = format.block_size;
  require(
      size >= 16 && size <= Index{1} << 24 && std::has_single_bit(static_cast<std::uint64_t>(size)),
      "a block's size is a power of 2 from 16 on, not {}", size);
}

InfoList BlockMatMul::infer(const InputViews& inputs) const {
  Shape shape = inputs.shape(data);
  require(shape.rank() > 0 && inputs.info(values).rank() == 2, "it takes rows and a matrix");
  const Index columns = inputs.shape(values)[0];
  const Index blocks = format.blocks_for(shape[-1]);
  const auto expect = [&](int input, std::string_view role, const TensorInfo& wanted) {
    require(!inputs.has(input) || densified(inputs.info(input)) == wanted,
            "for the data {}, its {} must be {}, not {}", shape, role, wanted,
            inputs.has(input) ? inputs.info(input) : wanted);
  };
  expect(data, "data", {shape, DataType::F32});
  expect(values, "weights",
         {{columns, format.bytes_for(blocks * format.block_size)}, DataType::U8});
  expect(scales, "scales", {{columns, blocks}, DataType::F32});
  expect(zero_points, "zero points", {{columns, format.bytes_for(blocks)}, DataType::U8});
  expect(bias, "bias", {{columns}, DataType::F32});
  shape[-1] = columns;
  return {{shape, DataType::F32}};
}

PartialInfo BlockMatMul::partial_info(PartialInfoList inputs, int /*output*/) const {
  return PartialInfo::of_rank(DataType::F32, inputs[data].rank());
}

void BlockMatMul::evaluate(const InputViews& inputs, Results outputs) const {
  const Index depth = inputs.shape(data)[-1];
  const Index columns = inputs.shape(scales)[0];
  const Index blocks = inputs.shape(scales)[1];
  for (Index i = 0; i < outputs[0].info().elements(); ++i) {
    const Index n = i % columns;
    const float* row = data_of<float>(inputs[data]) + (i / columns * depth);
    double sum = inputs.has(bias) ? data_of<float>(inputs[bias])[n] : 0;
    for (Index k = 0; k < depth; ++k) {
      const Index block = k / format.block_size;
      const int zero = inputs.has(zero_points)
                           ? packed_value_at(inputs[zero_points], n, block, format.bits)
                           : 1 << (format.bits - 1);
      const double scale = data_of<float>(inputs[scales])[(n * blocks) + block];
      sum += row[k] * (scale * (packed_value_at(inputs[values], n, k, format.bits) - zero));
    }
    data_of<float>(outputs[0])[i] = static_cast<float>(sum);
  }
}

}  // namespace muntin::ops
