# src/CMakeLists.txt adds the coverage that guides the fuzzers to the library.
add_compile_options(-fsanitize=fuzzer)
add_link_options(-fsanitize=fuzzer)

foreach(format onnx tflite)
  add_executable(fuzz_${format} ${format}.cpp run_model.cpp)
  target_link_libraries(fuzz_${format} PRIVATE muntin::muntin)
endforeach()
target_sources(fuzz_onnx PRIVATE protobuf_mutator.cpp)
target_link_libraries(fuzz_onnx PRIVATE muntin_internal)
set_source_files_properties(protobuf_mutator.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

set(cli ${PROJECT_SOURCE_DIR}/tools/cli)
find_package(fmt REQUIRED)
add_executable(fuzz_npy npy.cpp ${cli}/npy.cpp ${cli}/elements.cpp ${cli}/files.cpp)
target_include_directories(fuzz_npy PRIVATE ${cli})
target_link_libraries(fuzz_npy PRIVATE muntin::muntin fmt::fmt)
