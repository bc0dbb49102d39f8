#include <cstdlib>
#include <iostream>

#include "gles/gpu.hpp"

using namespace muntin;

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  try {
    const gles::Adapter adapter = test::gpu().adapter();
    std::cout << adapter.renderer << ", " << adapter.version << ", as the target "
              << to_string(adapter.target) << '\n';
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    const char* required = std::getenv("MUNTIN_REQUIRE_GLES");
    const bool is_required = required != nullptr && std::string_view(required) == "1";
    return error.code() == ErrorCode::Unsupported && !is_required ? skipped : EXIT_FAILURE;
  }
  return RUN_ALL_TESTS();
}
