#include <cstdint>

#include "run_model.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::span bytes = std::as_bytes(std::span(data, size));
  if (muntin::test::is_tflite(bytes)) return -1;
  muntin::test::run_model(bytes);
  return 0;
}
