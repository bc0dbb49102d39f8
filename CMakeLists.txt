cmake_minimum_required(VERSION 3.22)
project(muntin VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Compute library for on-device neural-network inference")

option(MUNTIN_BUILD_CLI "Build the muntin command" ${PROJECT_IS_TOP_LEVEL})
option(MUNTIN_BUILD_PYTHON "Build the Python extension" OFF)
option(MUNTIN_BUILD_TESTS "Build the C++ tests" OFF)
option(MUNTIN_BUILD_BENCHMARKS "Build the kernel benchmarks" OFF)
option(MUNTIN_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# -O2 builds much faster than -O3, and the hot loops are vectorised and unrolled by hand.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# Only code that asks for a fused multiply-add gets one, so that tiers round alike.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
if(MUNTIN_WERROR)
  add_compile_options(-Werror)
endif()

add_subdirectory(src)
if(MUNTIN_BUILD_CLI)
  add_subdirectory(tools/cli)
endif()
if(MUNTIN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(MUNTIN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MUNTIN_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
