#include "import/tflite/tensors.hpp"

#include <cmath>

#include "core/math.hpp"
#include "core/nibbles.hpp"
#include "core/tensor_views.hpp"
#include "import/booleans.hpp"
#include "import/tflite/sparse.hpp"
#include "ops/cast.hpp"
#include "ops/convolution.hpp"
#include "ops/pooling.hpp"
#include "ops/quantization.hpp"
#include "ops/resize.hpp"

namespace muntin::tflite {
namespace {

DataType data_type(file::Type type) {
  using enum DataType;
  // A complex tensor is two of F32, and INT4 is widened as it is read.
  constexpr std::array types{F32, F16,     S32, U8,      S64,     Unknown, Bool, S16, F32, S8,
                             F64, Unknown, U64, Unknown, Unknown, U32,     U16,  S8,  BF16};
  const auto number = static_cast<std::size_t>(type);
  if (number < types.size() && types[number] != Unknown) return types[number];
  fail(ErrorCode::Unsupported, "tensors of type {} (number {}) are not supported",
       file::EnumNameType(type), static_cast<int>(type));
}

std::vector<float> scales_in(const file::Tensor& tensor) {
  const file::Quantization* quantization = tensor.quantization();
  if (quantization == nullptr || is_float(data_type(tensor.type()))) return {};
  if (quantization->details_kind() != 0) {
    fail(ErrorCode::Unsupported, "custom and block-wise quantization are not supported");
  }
  return list_of<float>(quantization->scales());
}

std::vector<Index> zero_points_in(const file::Tensor& tensor) {
  // Their list may be aligned to only 4 bytes.
  const auto* list = tensor.quantization()->zero_points();
  std::vector<Index> zero_points(list == nullptr ? 0 : list->size());
  if (zero_points.empty()) return {0};
  std::memcpy(zero_points.data(), list->Data(), zero_points.size() * sizeof(Index));
  const ops::Encoding encoding{data_type(tensor.type())};
  if (element_size(encoding.type) > 1) return zero_points;
  for (const Index zero_point : zero_points) {
    require(zero_point >= encoding.least() && zero_point <= encoding.most(),
            "the zero point {} is out of range for {}", zero_point, encoding.type);
  }
  return zero_points;
}

bool is_byte(DataType type) { return type == DataType::U8 || type == DataType::S8; }

bool is_quantizable(DataType type) { return is_byte(type) || type == DataType::S16; }

/// The size of a value's last axis, if its partial shape has it.
std::optional<Index> last_size(const std::optional<Shape>& shape) {
  if (!shape || shape->rank() == 0 || (*shape)[-1] == Shape::dynamic) return std::nullopt;
  return (*shape)[-1];
}

/// A partial shape with one open size seldom has the others. So this looks back for an image's
/// channels, past a few nodes that keep them.
std::optional<Index> traced_channels(graph::Builder& builder, ops::Value image) {
  constexpr int most_nodes = 32;
  for (int step = 0; step < most_nodes; ++step) {
    const graph::Node* node = builder.producer(image);
    if (node == nullptr) break;
    const ops::Operator& op = *node->op;
    if (op.as<ops::Convolution>()) {
      const ops::PartialInfo& filters = builder.partial_info(node->inputs[ops::GemmLike::weights]);
      return filters.is_static() ? std::optional((*filters.shape)[0]) : std::nullopt;
    }
    if (!op.properties().is_elementwise && !op.as<ops::Pool>() && !op.as<ops::Resize>()) break;
    image = {builder, node->inputs[0]};
  }
  return last_size(image.partial_info().shape);
}

}  // namespace

ops::Value Scales::real(ops::Value quantized) const {
  return ops::dequantize(quantized, scales, zero_points, axis);
}

Tensors::Tensors(const FileBytes& file, const file::Model& model, const file::Graph& graph,
                 graph::Builder& builder)
    : file_(file),
      builder_(builder),
      entries_(list_of<const file::Tensor*>(graph.tensors())),
      buffers_(model.buffers()),
      names_(entries_.size()),
      contents_(entries_.size()) {
  // Where names clash, those that the model's users know come first.
  for (const int index : list_of<int>(graph.inputs())) give_name(index);
  for (const int index : list_of<int>(graph.outputs())) give_name(index);
  for (int index = 0; index < std::ssize(entries_); ++index) give_name(index);
}

void Tensors::give_name(int index) {
  if (!name(index).empty()) return;
  std::string unique = flatbuffers::GetString(entry(index).name());
  while (unique.empty() || indices_.contains(unique)) unique += text("_{}", index);
  indices_.emplace(unique, index);
  names_[index] = std::move(unique);
}

const std::string& Tensors::name(int index) const {
  entry(index);
  return names_[index];
}

const file::Tensor& Tensors::entry(int index) const {
  require(index >= 0 && index < std::ssize(entries_), "there is no tensor {} among {}", index,
          entries_.size());
  return *entries_[index];
}

std::span<const std::byte> Tensors::bytes_of(const file::Tensor& tensor) const {
  if (tensor.buffer() == 0) return {};
  const unsigned count = buffers_ != nullptr ? buffers_->size() : 0;
  require(tensor.buffer() < count, "there is no buffer {} among {}", tensor.buffer(), count);
  const file::Buffer& buffer = *buffers_->Get(tensor.buffer());
  if (buffer.offset() > 1) {
    const std::size_t size = file_.bytes().size();
    require(buffer.offset() <= size && buffer.size() <= size - buffer.offset(),
            "buffer {} lies beyond the file's {} bytes", tensor.buffer(), size);
    return file_.bytes().subspan(buffer.offset(), buffer.size());
  }
  if (buffer.bytes() == nullptr) return {};
  return std::as_bytes(std::span(buffer.bytes()->data(), buffer.bytes()->size()));
}

DataType Tensors::type(int index) const { return data_type(entry(index).type()); }

TensorSpec Tensors::spec(int index) const {
  const file::Tensor& tensor = entry(index);
  if (is_complex(index))
    fail(ErrorCode::Unsupported, "the tensor \"{}\" is complex", names_[index]);
  TensorSpec spec{names_[index], data_type(tensor.type())};
  const bool has_signature = tensor.signature() != nullptr && tensor.signature()->size() > 0;
  spec.shape = Shape(list_of<Index>(has_signature ? tensor.signature() : tensor.shape()));
  require(std::ranges::all_of(*spec.shape, [](Index size) { return size >= Shape::dynamic; }),
          "the tensor \"{}\" has the shape {}", spec.name, list(*spec.shape));
  const std::vector<float> scales = scales_in(tensor);
  if (scales.size() == 1 && is_quantizable(spec.type)) {
    if (is_byte(spec.type))
      spec.type = spec.type == DataType::U8 ? DataType::QASYMM8 : DataType::QASYMM8_SIGNED;
    spec.quantization = {scales[0], static_cast<std::int32_t>(zero_points_in(tensor)[0])};
  }
  return spec;
}

Tensor Tensors::read(int index) const {
  const file::Tensor& tensor = entry(index);
  const std::string& name = names_[index];
  const std::span bytes = bytes_of(tensor);
  if (tensor.is_variable() || tensor.external_buffer() != 0 ||
      (is_complex(index) && !bytes.empty())) {
    fail(ErrorCode::Unsupported,
         "the tensor \"{}\" is a layer's state, a complex constant or in another file", name);
  }
  const TensorInfo info(declared_shape(index), type(index));
  if (tensor.sparsity() != nullptr) {
    return in_context([&] { return text("the sparse tensor \"{}\"", name); },
                      [&] { return densified_tensor(*tensor.sparsity(), bytes, info); });
  }
  if (info.elements() == 0) return Tensor(info);
  const bool has_nibbles = tensor.type() == file::Type::INT4;
  require(!bytes.empty(), "nothing defines the tensor \"{}\"", name);
  require(std::ssize(bytes) >= (has_nibbles ? ceil_div(info.bytes(), 2) : info.bytes()),
          "the tensor \"{}\" is {}, but has {} bytes", name, info, bytes.size());
  return has_nibbles ? unpack_nibbles({bytes.data(), info}, info.shape())
                     : file_.tensor_at(bytes.data(), info);
}

const Contents& Tensors::contents(int index) {
  entry(index);
  if (contents_[index]) return *contents_[index];
  const Tensor constant = with_valid_booleans(read(index));
  weight_bytes_ += constant.info().bytes();
  return contents_[index].emplace(Contents{builder_.add_constant(constant)});
}

ops::Value Tensors::stored(int index) {
  const Contents& found = contents(index);
  if (found.imaginary || !found.value) {
    fail(ErrorCode::Unsupported, "it cannot take \"{}\", which is complex or a resource",
         name(index));
  }
  return found.value;
}

std::vector<float> Tensors::declared_scales(int index) const { return scales_in(entry(index)); }

std::optional<Scales> Tensors::scales_of(int index) {
  const file::Tensor& tensor = entry(index);
  const std::vector<float> scales = scales_in(tensor);
  // Converters leave a scale on some indices, and that of a bias follows from its layer.
  if (scales.empty() || !is_quantizable(type(index))) return {};
  const std::vector<Index> zero_points = zero_points_in(tensor);
  const ops::Value zeros =
      builder_.add_constant(make_tensor<Index>({std::ssize(zero_points)}, zero_points));
  return Scales{builder_.add_constant(make_tensor<float>({std::ssize(scales)}, scales)),
                ops::cast(zeros, type(index)), tensor.quantization()->axis()};
}

std::optional<Scales> Tensors::lossless_scales_of(int index) {
  const std::optional<Scales> own = scales_of(index);
  if (!own && !is_byte(type(index))) return {};
  const auto scale = static_cast<float>(own ? own->scales.scalar().value_or(0) : 0);
  if (scale > 0 && std::isnormal(scale) && std::isnormal(scale * 256)) return own;
  const ops::Value one = builder_.add_constant(scalar_tensor(1.0F));
  return Scales{one, ops::cast(one.literal(0), type(index))};
}

std::optional<Index> Tensors::channels_of(int index) {
  const ops::Value image = stored(index);
  if (const auto inferred = last_size(image.partial_info().shape)) return inferred;
  // A single channel may since have been broadcast.
  const std::optional<Index> traced = traced_channels(builder_, image);
  if (traced > 1) return traced;
  const std::optional<Shape> declared = spec(index).shape;
  return declared->rank() == 4 && last_size(declared) ? last_size(declared) : traced;
}

void Tensors::define(int index, const Contents& contents) {
  require(!is_constant(index) && !contents_[index], "the tensor \"{}\" is defined twice",
          name(index));
  contents_[index] = contents;
}

}  // namespace muntin::tflite
