#include "import/onnx/tensor_reader.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/error.hpp"
#include "core/math.hpp"
#include "core/paths.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"
#include "ops/elements.hpp"

namespace muntin::onnx {
namespace {

namespace fs = std::filesystem;
using enum DataType;

struct OnnxType {
  std::string_view name;
  DataType type = Unknown;
};

// In the order of their numbers.
constexpr auto types = std::to_array<OnnxType>({
    {"undefined"},      {"float", F32},     {"uint8", U8},    {"int8", S8},       {"uint16", U16},
    {"int16", S16},     {"int32", S32},     {"int64", S64},   {"string"},         {"bool", Bool},
    {"float16", F16},   {"double", F64},    {"uint32", U32},  {"uint64", U64},    {"complex64"},
    {"complex128"},     {"bfloat16", BF16}, {"float8e4m3fn"}, {"float8e4m3fnuz"}, {"float8e5m2"},
    {"float8e5m2fnuz"}, {"uint4"},          {"int4"},         {"float4e2m1"},     {"float8e8m0"},
    {"uint2"},          {"int2"},
});

void check_count(std::size_t found, Index needed, std::string_view unit, const TensorInfo& info) {
  if (std::cmp_equal(found, needed)) return;
  fail(ErrorCode::InvalidModel, "it holds {} {}, but {} needs {}", found, unit, info, needed);
}

template <class T>
Tensor from_reals(const std::vector<T>& values, const TensorInfo& info) {
  check_count(values.size(), info.elements(), "elements", info);
  return make_tensor<T>(info.shape(), values);
}

/// Narrow types, F16's bits included, are stored one to an integer.
Tensor from_integers(const std::vector<Index>& values, const TensorInfo& info) {
  check_count(values.size(), info.elements(), "elements", info);
  Tensor tensor(info);
  visit_width(element_size(info.type()), [&]<class Word>() {
    std::ranges::transform(values, data_of<Word>(tensor),
                           [](std::int64_t value) { return static_cast<Word>(value); });
  });
  return tensor;
}

/// 0 if there are no digits.
std::size_t parse_size(std::string_view digits) {
  if (digits.empty()) return 0;
  std::size_t size = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
  if (error != std::errc() || end != digits.data() + digits.size()) {
    fail(ErrorCode::InvalidModel, "\"{}\" is no offset or length", digits);
  }
  return size;
}

/// With links followed, as far as the path exists.
fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail(ErrorCode::Io, "cannot read \"{}\": {}", to_utf8(path), error.message());
  return real;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

DataType data_type(Index number) {
  if (number < 0 || number >= std::ssize(types)) {
    fail(ErrorCode::Unsupported, "the data type number {} is not supported", number);
  }
  if (types[number].type == Unknown) {
    fail(ErrorCode::Unsupported, "the data type {} is not supported", types[number].name);
  }
  return types[number].type;
}

TensorReader::TensorReader(ModelFiles& files, fs::path path, const LoadOptions& options)
    : files_(files), path_(std::move(path)), options_(options) {}

Tensor TensorReader::read(const TensorMessage& message) {
  return read_as(message, {Shape(message.shape), data_type(message.type)});
}

std::optional<Nibbles> TensorReader::read_nibbles(const TensorMessage& message) {
  const std::string_view type =
      message.type >= 0 && message.type < std::ssize(types) ? types[message.type].name : "";
  if (type != "int4" && type != "uint4") return std::nullopt;
  const TensorInfo values(Shape(message.shape), type == "int4" ? S8 : U8);
  return Nibbles{read_as(message, with_shape(values, {1, ceil_div(values.elements(), Index{2})})),
                 values.shape()};
}

Tensor TensorReader::read_as(const TensorMessage& message, const TensorInfo& info) {
  if (message.external) return read_external(*message.external, info);
  if (message.raw) {
    check_count(message.raw->size(), info.bytes(), "bytes", info);
    return files_.main.tensor_at(reinterpret_cast<const std::byte*>(message.raw->data()), info);
  }
  if (info.type() == F32) return from_reals(message.floats, info);
  if (info.type() == F64) return from_reals(message.doubles, info);
  return from_integers(message.integers, info);
}

Tensor TensorReader::read(const SparseMessage& message) {
  const Tensor values = read(message.values);
  const Tensor indices = read(message.indices);
  const Shape shape(message.shape);
  const Index count = values.info().elements();
  // An index is one number, or one for each axis.
  const bool is_flat = indices.shape() == Shape{count};
  require(is_flat || indices.shape() == Shape{count, shape.rank()},
          "it has {} values, but indices of the shape {}", count, indices.shape());
  Tensor dense = zeros({shape, values.type()});
  const Shape sizes = is_flat ? Shape{dense.info().elements()} : shape;
  for (Index i = 0; i < count; ++i) {
    Index offset = 0;
    for (int axis = 0; axis < sizes.rank(); ++axis) {
      const Index index = ops::integer_at(indices, (i * sizes.rank()) + axis);
      require(index >= 0 && index < sizes[axis], "the index {} is outside the shape {}", index,
              sizes);
      offset = (offset * sizes[axis]) + index;
    }
    ops::copy_run(values, i, dense, offset, 1);
  }
  return dense;
}

fs::path TensorReader::resolve(std::string_view location) const {
  if (options_.data_folder.empty() && path_.empty()) {
    fail(ErrorCode::InvalidArgument,
         "its data is in the file \"{}\"; load the model from its path, or name the data folder",
         location);
  }
  // The system would read only what comes before it, and the checks below the whole.
  if (location.find('\0') != std::string_view::npos) {
    fail(ErrorCode::InvalidModel, "the name of its data file has a null character");
  }
  const fs::path folder =
      real_path(options_.data_folder.empty() ? ("." / path_).parent_path() : options_.data_folder);
  const fs::path named = (folder / path_from_utf8(location)).lexically_normal();
  if (is_within(named, folder)) {
    // A download cache links the model and its data alike into stores, which may lie anywhere.
    std::error_code ignored;
    fs::path real = real_path(named);
    if (is_within(real, folder) || fs::is_symlink(path_, ignored)) return real;
    if (!path_.empty() && is_within(real, real_path(path_).parent_path())) return real;
  }
  fail(ErrorCode::InvalidModel, "its data file \"{}\" is outside the model's folder", location);
}

const FileBytes& TensorReader::data_file(std::string_view location) {
  if (const auto open = files_.data.find(location); open != files_.data.end()) return open->second;
  const auto given = options_.data_files.find(std::string(location));
  const FileBytes file = given != options_.data_files.end()
                             ? FileBytes::copy_of(given->second)
                             : FileBytes::open(resolve(location), options_.copy);
  return files_.data.emplace(location, file).first->second;
}

Tensor TensorReader::read_external(const TensorMessage::External& external,
                                   const TensorInfo& info) {
  const FileBytes& file = data_file(external.location);
  const std::span<const std::byte> bytes = file.bytes();
  const std::size_t offset = parse_size(external.offset);
  const auto length = static_cast<std::size_t>(info.bytes());
  // Some writers spell a length that they leave out as 0.
  if (const std::size_t stated = parse_size(external.length)) {
    check_count(stated, info.bytes(), "bytes", info);
  }
  if (offset > bytes.size() || length > bytes.size() - offset) {
    fail(ErrorCode::InvalidModel, "it needs {} bytes at offset {} of \"{}\", which has only {}",
         length, offset, external.location, bytes.size());
  }
  return file.tensor_at(bytes.data() + offset, info);
}

}  // namespace muntin::onnx
