add_executable(gemm_peak gemm_peak.cpp fma_peak.cpp)
target_link_libraries(gemm_peak PRIVATE muntin::muntin)
# Here a * b + c must become one instruction.
set_source_files_properties(fma_peak.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
