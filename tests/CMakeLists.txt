find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(muntin_tests ${sources})
target_include_directories(muntin_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(muntin_tests PRIVATE muntin::muntin muntin_internal GTest::gtest_main)
# The tests spend their time in the library; optimising them would only slow the build.
target_compile_options(muntin_tests PRIVATE -O1)
gtest_discover_tests(muntin_tests DISCOVERY_MODE PRE_TEST)
