#include "ops/block_matmul.hpp"

#include "core/error.hpp"
#include "core/math.hpp"
#include "core/nibbles.hpp"
#include "core/tensor_views.hpp"

namespace muntin::ops {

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
  require(size >= 16 && size <= Index{1} << 24 && size % 16 == 0,
          "a block's size is a multiple of 16, not {}", size);
}

Shape BlockMatMul::unfused_shape(const InputViews& inputs) const {
  Shape shape = inputs.shape(data);
  require(shape.rank() > 0 && inputs.info(weights).rank() == 2 && inputs.info(values).rank() == 2,
          "it takes rows and a matrix");
  const Index depth = shape[-1];
  const Index columns = inputs.shape(weights)[0];
  const Index blocks = format.blocks_for(depth);
  const auto expect = [&](int input, std::string_view role, const TensorInfo& wanted) {
    require(!inputs.has(input) || densified(inputs.info(input)) == wanted,
            "for the data {}, its {} must be {}, not {}", shape, role, wanted,
            inputs.has(input) ? inputs.info(input) : wanted);
  };
  const bool is_padded = inputs.shape(values)[1] != format.bytes_for(depth);
  expect(data, "data", {shape, DataType::F32});
  expect(weights, "scales", {{columns, blocks}, DataType::F32});
  expect(values, "weights",
         {format.is_transposed
              ? Shape{depth, format.bytes_for(columns)}
              : Shape{columns, format.bytes_for(is_padded ? blocks * format.block_size : depth)},
          format.is_signed ? DataType::S8 : DataType::U8});
  expect(zero_points, "zero points", {{columns, format.bytes_for(blocks)}, DataType::U8});
  shape[-1] = columns;
  return shape;
}

double BlockMatMul::sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const {
  const auto value_at = [&](int input, Index row, Index position) {
    return packed_value_at(data_of<std::uint8_t>(inputs[input]) + (row * inputs.shape(input)[1]),
                           position, format.bits);
  };
  const Index n = at[-1];
  const int middle = 1 << (format.bits - 1);
  const float* row = data_of<float>(inputs[data]) +
                     dot(subshape(at, 0, shape.rank() - 1), inputs.info(data).strides());
  const float* scales = data_of<float>(inputs[weights]) + (n * inputs.shape(weights)[1]);
  double sum = 0;
  for (Index k = 0; k < inputs.shape(data)[-1]; ++k) {
    const Index block = k / format.block_size;
    const int stored = format.is_transposed ? value_at(values, k, n) : value_at(values, n, k);
    const int zero = inputs.has(zero_points) ? value_at(zero_points, n, block) : middle;
    sum +=
        row[k] * (double{scales[block]} * ((format.is_signed ? stored ^ middle : stored) - zero));
  }
  return sum;
}

}  // namespace muntin::ops
