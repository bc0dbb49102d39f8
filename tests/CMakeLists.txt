if(CMAKE_CROSSCOMPILING AND EXISTS /usr/src/googletest)
  # Debian's sources, which spare a cross-build the packages of a foreign architecture.
  set(BUILD_GMOCK OFF CACHE BOOL "")
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
  target_compile_options(gtest PRIVATE -O0 -w)
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

# It replaces operator new, which a GPU's driver should not have to live with.
set(allocations ${CMAKE_CURRENT_SOURCE_DIR}/support/allocations.cpp)
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(REMOVE_ITEM support ${allocations})
set_source_files_properties(${allocations} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(muntin_test_support STATIC ${support})
target_include_directories(muntin_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(muntin_test_support PUBLIC muntin::muntin muntin_internal GTest::gtest)
# The tests spend their time in the library; optimising them would only slow the build.
target_compile_options(muntin_test_support PUBLIC -O1)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB gles_sources CONFIGURE_DEPENDS gles/*.cpp)
list(REMOVE_ITEM sources ${support} ${gles_sources})
list(FILTER sources EXCLUDE REGEX "/tests/(fuzz|hardware|package|simde|tiers)/[^/]*$")

# The tests that are worth emulating a processor for.
file(GLOB tier_sources CONFIGURE_DEPENDS microkernels/*.cpp kernels/gemm_lowp_test.cpp runtime/precision_test.cpp
  kernels/gemm_case.cpp runtime/integer_convolution_test.cpp)
list(REMOVE_ITEM sources ${tier_sources})
add_library(muntin_tier_cases OBJECT ${tier_sources})
target_link_libraries(muntin_tier_cases PUBLIC muntin_test_support GTest::gtest_main)
add_executable(muntin_tier_tests EXCLUDE_FROM_ALL)
target_link_libraries(muntin_tier_tests PRIVATE muntin_tier_cases)
add_executable(compare_models tiers/compare_models.cpp)
target_link_libraries(compare_models PRIVATE muntin::muntin muntin_internal)

# Those that are worth ThreadSanitizer.
file(GLOB thread_sources platform/scheduler_test.cpp platform/thread_pool_test.cpp
  runtime/threads_test.cpp)
list(REMOVE_ITEM sources ${thread_sources})
add_library(muntin_thread_cases OBJECT ${thread_sources})
target_link_libraries(muntin_thread_cases PUBLIC muntin_test_support GTest::gtest_main)
add_executable(muntin_thread_tests EXCLUDE_FROM_ALL)
target_link_libraries(muntin_thread_tests PRIVATE muntin_thread_cases)

add_executable(muntin_tests ${sources})
target_link_libraries(muntin_tests PRIVATE muntin_tier_cases muntin_thread_cases)
gtest_discover_tests(muntin_tests DISCOVERY_MODE PRE_TEST)

find_path(MUNTIN_SIMDE_INCLUDE_DIR simde/x86/avx512.h)
if(is_linux AND NOT CMAKE_CROSSCOMPILING)
  file(STRINGS /proc/cpuinfo host_has_avx2 REGEX " avx2" LIMIT_COUNT 1)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND MUNTIN_SIMDE_INCLUDE_DIR AND host_has_avx2)
  add_subdirectory(simde)
endif()

if(MUNTIN_GLES)
  add_subdirectory(hardware)
  add_executable(muntin_gles_tests ${gles_sources})
  target_link_libraries(muntin_gles_tests PRIVATE muntin_test_support PkgConfig::muntin_epoxy)
  set_target_properties(muntin_gles_tests PROPERTIES CXX_VISIBILITY_PRESET hidden)
  # All in one process, so that each shader is compiled once.
  add_test(NAME Gles.AsTheAdapterIs COMMAND muntin_gles_tests)
  add_test(NAME Gles.AtTheMinimumLimits COMMAND muntin_gles_tests)
  set_tests_properties(Gles.AsTheAdapterIs Gles.AtTheMinimumLimits PROPERTIES SKIP_RETURN_CODE 77)
  set_tests_properties(Gles.AtTheMinimumLimits PROPERTIES
    ENVIRONMENT "MUNTIN_GLES_LIMITS=minimum;MUNTIN_GLES_TARGET=generic")
endif()
