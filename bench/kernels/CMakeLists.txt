# One program for Muntin, one for plain loops, and one for each peer that is found.
add_library(kernel_bench_main OBJECT main.cpp cases.cpp problems.cpp)
target_link_libraries(kernel_bench_main PUBLIC muntin::muntin benchmark::benchmark)

function(add_kernel_bench name)
  add_executable(kernels_${name} ${name}.cpp)
  target_link_libraries(kernels_${name} PRIVATE kernel_bench_main ${ARGN})
endfunction()

add_kernel_bench(muntin)
add_kernel_bench(loops)
# These rely on the compiler to vectorise them.
set_source_files_properties(loops.cpp PROPERTIES COMPILE_OPTIONS "-O3;-funroll-loops")
set_source_files_properties(problems.cpp PROPERTIES COMPILE_OPTIONS -O3)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(MUNTIN_OPENBLAS QUIET IMPORTED_TARGET openblas)
endif()
if(MUNTIN_OPENBLAS_FOUND)
  add_kernel_bench(openblas PkgConfig::MUNTIN_OPENBLAS)
endif()

find_package(dnnl 3 CONFIG QUIET)
if(dnnl_FOUND)
  add_kernel_bench(onednn DNNL::dnnl)
  # conda-forge's build needs the newer C++ library that lies beside it, which the loader finds.
  target_link_options(kernels_onednn PRIVATE -fopenmp LINKER:--allow-shlib-undefined)
endif()

# The library may be newer than the headers, since the C API only grows.
find_path(MUNTIN_ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h
  PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(MUNTIN_ONNXRUNTIME_LIBRARY onnxruntime)
if(MUNTIN_ONNXRUNTIME_INCLUDE_DIR AND MUNTIN_ONNXRUNTIME_LIBRARY)
  add_kernel_bench(onnxruntime ${MUNTIN_ONNXRUNTIME_LIBRARY})
  target_sources(kernels_onnxruntime PRIVATE onnx_node.cpp)
  target_include_directories(kernels_onnxruntime SYSTEM PRIVATE
    ${MUNTIN_ONNXRUNTIME_INCLUDE_DIR} ${MUNTIN_PROTOZERO_INCLUDE_DIR})
endif()
