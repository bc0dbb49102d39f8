# The tiers' tests again, with the tiles past AVX2 compiled through SIMDe. The linker takes these objects
# in place of the library's.
file(GLOB tiles ${PROJECT_SOURCE_DIR}/src/microkernels/*/avx512*.cpp
  ${PROJECT_SOURCE_DIR}/src/microkernels/*/avx_vnni.cpp)
set_source_files_properties(${tiles} PROPERTIES COMPILE_OPTIONS
  "-mavx2;-mfma;-mf16c;-Wno-psabi;-include;${CMAKE_CURRENT_SOURCE_DIR}/shim.hpp")
add_executable(muntin_simde_tests features.cpp ${tiles})
target_include_directories(muntin_simde_tests SYSTEM PRIVATE ${MUNTIN_SIMDE_INCLUDE_DIR})
target_link_libraries(muntin_simde_tests PRIVATE muntin_tier_cases)
set_target_properties(muntin_simde_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

# Highway's kernels cannot be emulated, so AVX-512 gets only the tests of its tiles. AVX-VNNI shares
# AVX2's, and takes whole products through the driver.
add_test(NAME Simde.Avx512 COMMAND muntin_simde_tests 
  --gtest_filter=GemmMicrokernels.*:ChunkTiles.*:DotMicrokernels.*)
set_tests_properties(Simde.Avx512 PROPERTIES ENVIRONMENT
  "MUNTIN_EMULATED_FEATURES=avx512f avx512vl avx512dq avx512bw avx512_vnni avx512_bf16")
add_test(NAME Simde.AvxVnni
  COMMAND muntin_simde_tests --gtest_filter=GemmMicrokernels.*:ChunkTiles.*:DotMicrokernels.*:GemmLowp.*:IntegerConvolution.*)
set_tests_properties(Simde.AvxVnni PROPERTIES ENVIRONMENT MUNTIN_EMULATED_FEATURES=avx_vnni)
