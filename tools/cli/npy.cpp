#include "npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "errors.hpp"
#include "files.hpp"

namespace muntin::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

struct TypeCode {
  DataType type;
  std::string_view code;
};

constexpr std::array<TypeCode, 12> type_codes = {{
    {DataType::F16, "f2"},
    {DataType::F32, "f4"},
    {DataType::F64, "f8"},
    {DataType::Bool, "b1"},
    {DataType::S8, "i1"},
    {DataType::S16, "i2"},
    {DataType::S32, "i4"},
    {DataType::S64, "i8"},
    {DataType::U8, "u1"},
    {DataType::U16, "u2"},
    {DataType::U32, "u4"},
    {DataType::U64, "u8"},
}};

struct Header {
  DataType type;
  bool big_endian;
  bool column_major;
  Shape shape;
};

/// Removes the first `count` bytes and returns them.
std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) fail("the file ends inside its .npy header");
  const std::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return front;
}

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The rest of the header, from the value of `key` on. The header is a Python literal:
/// {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t start = header.find(key);
  if (start == std::string_view::npos) fail("the .npy header has no \"{}\"", key);
  return skip(header.substr(start + key.size()), "'\": ");
}

DataType parse_type(std::string_view descriptor) {
  if (descriptor.starts_with('[')) fail("the array holds records, not plain numbers");
  descriptor = descriptor.substr(0, descriptor.find_first_of("'\""));
  const auto* found = std::ranges::find(type_codes, skip(descriptor, "<>=|"), &TypeCode::code);
  if (found == type_codes.end()) {
    fail("the array's dtype is {}, but only floats, integers and booleans are read", descriptor);
  }
  return found->type;
}

Shape parse_shape(std::string_view tuple) {
  Shape shape;
  for (tuple = skip(tuple, "( "); !tuple.starts_with(')'); tuple = skip(tuple, "L, ")) {
    Index size = 0;
    const auto [end, error] = std::from_chars(tuple.data(), tuple.data() + tuple.size(), size);
    if (error != std::errc() || size < 0) fail("the .npy header's shape is not a tuple of sizes");
    shape.push_back(size);
    tuple.remove_prefix(end - tuple.data());
  }
  return shape;
}

/// Removes the header from `bytes`, which leaves the elements.
Header take_header(std::string_view& bytes) {
  take(bytes, magic.size());
  const int version = static_cast<unsigned char>(take(bytes, 2).front());
  if (version < 1 || version > 3) fail("the .npy version is {}, but only 1 to 3 are read", version);
  std::size_t length = 0;
  std::ranges::copy(take(bytes, version == 1 ? 2 : 4), reinterpret_cast<char*>(&length));

  const std::string_view header = take(bytes, length);
  const std::string_view descriptor = value_of(header, "descr");
  return {.type = parse_type(descriptor),
          .big_endian = descriptor.starts_with('>'),
          .column_major = value_of(header, "fortran_order").starts_with("True"),
          .shape = parse_shape(value_of(header, "shape"))};
}

void swap_byte_order(const TensorView& tensor) {
  const int size = element_size(tensor.type());
  char* element = static_cast<char*>(tensor.data());
  for (Index i = 0; i < tensor.info().elements(); ++i, element += size) {
    std::reverse(element, element + size);
  }
}

Strides column_major_strides(const Shape& shape) {
  Strides strides;
  Index stride = 1;
  for (const Index size : shape) {
    strides.push_back(stride);
    stride *= size;
  }
  return strides;
}

std::string encode_header(const TensorInfo& info) {
  const auto* type = std::ranges::find(type_codes, storage_type(info.type()), &TypeCode::type);
  std::string sizes;
  for (const Index size : info.shape()) sizes += fmt::format("{},", size);
  std::string header =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({})}}", type->code, sizes);

  // The elements start at a multiple of 64 bytes, after the version, the length and a newline.
  constexpr std::size_t fixed_bytes = magic.size() + 2 + 2 + 1;
  header.append((64 - ((fixed_bytes + header.size()) % 64)) % 64, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(header.size() % 256),
                                          static_cast<char>(header.size() / 256)};
  return std::string(magic) + version_and_length + header;
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

Tensor decode_npy(std::string_view bytes) {
  const Header header = take_header(bytes);
  const TensorInfo info(header.shape, header.type);
  if (std::ssize(bytes) != info.bytes()) {
    fail("the array is {}, which takes {} bytes, but {} follow its header", to_string(info),
         info.bytes(), bytes.size());
  }
  Tensor tensor(info);
  std::ranges::copy(bytes, static_cast<char*>(tensor.data()));
  if (header.big_endian) swap_byte_order(tensor);
  if (info.type() == DataType::Bool) {
    // To NumPy, any byte but 0 is true.
    std::ranges::transform(bytes, tensor.values<bool>().begin(),
                           [](char byte) { return byte != 0; });
  }
  if (!header.column_major || info.elements() == 0) return tensor;
  return Tensor::copy_of({tensor.data(), info.with_strides(column_major_strides(header.shape))});
}

void write_npy(const std::filesystem::path& path, const ConstTensorView& tensor) {
  const std::string_view elements(static_cast<const char*>(tensor.data()), tensor.info().bytes());
  write_file(path, {encode_header(tensor.info()), elements});
}

}  // namespace muntin::cli
