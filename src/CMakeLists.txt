set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# What the library's own sources, its tests and its benchmarks see.
add_library(muntin_internal INTERFACE)
target_include_directories(muntin_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(muntin_internal SYSTEM INTERFACE
  ${MUNTIN_HIGHWAY_INCLUDE_DIR} ${MUNTIN_FMT_INCLUDE_DIR} ${MUNTIN_PROTOZERO_INCLUDE_DIR})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(MUNTIN_GLES)
  list(FILTER sources EXCLUDE REGEX "/gles/no_driver.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/gles/egl/[^/]*$")
endif()

foreach(format onnx tflite)
  string(TOUPPER MUNTIN_${format} option)
  if(NOT ${option})
    list(FILTER sources EXCLUDE REGEX "/import/${format}/")
  endif()
endforeach()
set_source_files_properties(import/import.cpp PROPERTIES COMPILE_DEFINITIONS
  "MUNTIN_ONNX=$<BOOL:${MUNTIN_ONNX}>;MUNTIN_TFLITE=$<BOOL:${MUNTIN_TFLITE}>")

file(GLOB shaders CONFIGURE_DEPENDS gles/shaders/*)
add_custom_command(OUTPUT shaders/shaders.inc DEPENDS ${shaders} COMMENT "Embedding the shaders"
  COMMAND ${CMAKE_COMMAND} -DOUTPUT_FOLDER=${CMAKE_CURRENT_BINARY_DIR}/shaders
          -P ${CMAKE_CURRENT_SOURCE_DIR}/gles/shaders/embed.cmake)
set_source_files_properties(gles/kernel_library.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/shaders)

# With CMAKE_UNITY_BUILD, each folder is compiled as one file, but for one that a test replaces.
# ops/ is by far the largest, so its files go into four by their initials.
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE folder)
  cmake_path(REMOVE_FILENAME folder)
  string(MAKE_C_IDENTIFIER ${folder} group)
  foreach(initials a-d e-l m-q)
    if(source MATCHES "/ops/[${initials}][^/]*$")
      string(MAKE_C_IDENTIFIER ops_${initials} group)
    endif()
  endforeach()
  if(NOT source MATCHES "/cpu_features.cpp$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endif()
endforeach()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp)
add_custom_command(OUTPUT source_digest.cpp DEPENDS ${sources} ${headers} COMMENT "Hashing the sources"
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=source_digest.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/source_digest.cmake)

# What runs once for a model or a plan, or only drives a GPU, is compiled for size.
set(setup ${sources})
list(FILTER setup INCLUDE REGEX "/src/(c_api|cpu/lower|gles|graph|import|program|runtime/decoding)/")
list(REMOVE_ITEM sources ${setup})
if(MUNTIN_TFLITE)
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/import/tflite/schema.fbs)
  add_custom_command(OUTPUT tflite/schema_generated.h DEPENDS ${schema}
    COMMAND ${MUNTIN_FLATC} --cpp --scoped-enums --no-warnings -o tflite ${schema})
  list(APPEND setup tflite/schema_generated.h)
endif()
add_library(muntin_setup OBJECT ${setup} shaders/shaders.inc)
target_include_directories(muntin_setup PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(muntin_setup SYSTEM PRIVATE
  ${MUNTIN_FLATBUFFERS_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/tflite)
target_link_libraries(muntin_setup PRIVATE muntin_internal)
set_target_properties(muntin_setup PROPERTIES UNITY_BUILD_MODE GROUP)
if(NOT MUNTIN_SANITIZE)
  target_compile_options(muntin_setup PRIVATE $<$<CONFIG:Release>:-Os>)
endif()

# Apart, since a fuzzer's coverage would only slow their loops.
set(microkernels ${sources})
list(FILTER microkernels INCLUDE REGEX "/src/microkernels/")
list(REMOVE_ITEM sources ${microkernels})
add_library(muntin_microkernels OBJECT ${microkernels})
target_include_directories(muntin_microkernels PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(muntin_microkernels PRIVATE muntin_internal)
# Highway includes a micro-kernel's file again for each tier, so it cannot join others.
set_target_properties(muntin_microkernels PROPERTIES UNITY_BUILD OFF)
# GCC 12 crashes in that pass on this file's loops for SVE.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set_source_files_properties(microkernels/winograd/integer.cpp PROPERTIES COMPILE_OPTIONS -fno-ivopts)
endif()
# Sanitized, their unrolled loops would take many minutes to compile. So inlining is left to the
# compiler, and UBSan is left out. TSan sees no access that is wider than the baseline's vectors.
if(MUNTIN_SANITIZE)
  target_compile_definitions(muntin_microkernels PRIVATE always_inline=hot flatten=hot)
  target_compile_options(muntin_microkernels PRIVATE -g0 -fno-sanitize=undefined)
endif()
if(MUNTIN_SANITIZE MATCHES address)
  target_compile_options(muntin_microkernels PRIVATE -fsanitize-address-outline-instrumentation)
elseif(MUNTIN_SANITIZE MATCHES thread)
  target_compile_definitions(muntin_microkernels PRIVATE HWY_COMPILE_ONLY_STATIC)
endif()

add_library(muntin ${sources} source_digest.cpp
  $<TARGET_OBJECTS:muntin_microkernels> $<TARGET_OBJECTS:muntin_setup>)
target_include_directories(muntin SYSTEM PRIVATE ${MUNTIN_KISSFFT_INCLUDE_DIR})
add_library(muntin::muntin ALIAS muntin)
target_compile_features(muntin PUBLIC cxx_std_20)
target_include_directories(muntin PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(muntin PRIVATE $<BUILD_INTERFACE:muntin_internal> Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
  target_link_libraries(muntin PRIVATE $<IF:$<BOOL:${MINGW}>,api-ms-win-core-synch-l1-2-0,synchronization>)
endif()
set_target_properties(muntin PROPERTIES UNITY_BUILD_MODE GROUP DEFINE_SYMBOL ""
  VERSION ${PROJECT_VERSION} SOVERSION 0)
if(BUILD_SHARED_LIBS AND NOT APPLE AND NOT WIN32)
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in ${exports} @ONLY)
  target_link_options(muntin PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined
    LINKER:--gc-sections)
  set_target_properties(muntin PROPERTIES LINK_DEPENDS ${exports})
endif()
if(MUNTIN_BUILD_FUZZERS)
  foreach(part muntin muntin_setup)
    target_compile_options(${part} PRIVATE -fsanitize=fuzzer-no-link)
    target_compile_definitions(${part} PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  endforeach()
endif()
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS MUNTIN_VERSION="${PROJECT_VERSION}")

if(MUNTIN_GLES)
  target_link_libraries(muntin_setup PRIVATE PkgConfig::muntin_epoxy)
  target_link_libraries(muntin PRIVATE PkgConfig::muntin_epoxy)
endif()
