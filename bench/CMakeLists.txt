add_executable(gemm_peak gemm_peak.cpp fma_peak.cpp)
target_link_libraries(gemm_peak PRIVATE muntin::muntin)
# Here a * b + c must become one instruction.
set_source_files_properties(fma_peak.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

add_subdirectory(gles)

find_package(benchmark 1.6 QUIET)
if(benchmark_FOUND)
  add_subdirectory(kernels)
else()
  message(STATUS "Google Benchmark is not installed, so bench/kernels is left out")
endif()
