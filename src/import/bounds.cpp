#include "import/bounds.hpp"

#include "core/limits.hpp"

namespace muntin {
namespace {

std::string shortened(std::string_view name) {
  if (std::ssize(name) <= max_name_bytes) return std::string(name);
  constexpr std::size_t each_end = (max_name_bytes / 2) - 8;
  // Back to where a character of UTF-8 starts, which is at most 3 bytes away.
  const auto boundary = [&](std::size_t at) {
    for (int step = 0; step < 3 && (name[at] & 0xc0) == 0x80; ++step) --at;
    return at;
  };
  return text("{}...{}", name.substr(0, boundary(each_end)),
              name.substr(boundary(name.size() - each_end)));
}

}  // namespace

void Expansion::add(std::size_t bytes) {
  constexpr Index even_if_empty = 16;
  bytes_ += even_if_empty + static_cast<Index>(bytes);
  check_limit(bytes_, max_expansion, "bytes of repeated functions, names and lists");
}

void check_tensor_count(const graph::Builder& builder) {
  if (builder.value_count() <= max_tensors) return;
  fail(ErrorCode::Unsupported, "it brings the model to more than {} tensors", max_tensors);
}

graph::Origin origin_of(std::string_view type, std::string_view name) {
  return {shortened(type), shortened(name)};
}

}  // namespace muntin
