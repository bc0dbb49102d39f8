#include "npy.hpp"

#include <cstdint>
#include <stdexcept>

#include "elements.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace muntin::cli;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (!is_npy(bytes)) return -1;
  try {
    to_doubles(decode_npy(bytes));
  } catch (const std::runtime_error&) {
    // A refusal is a right answer.
  }
  return 0;
}
