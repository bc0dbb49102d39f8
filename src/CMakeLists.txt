# Highway, fmt, protozero and FlatBuffers serve as headers only, so the library needs none of them at
# run time.
find_package(Threads REQUIRED)
find_path(MUNTIN_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
find_path(MUNTIN_FMT_INCLUDE_DIR fmt/core.h REQUIRED)
find_path(MUNTIN_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(MUNTIN_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(MUNTIN_FLATC flatc REQUIRED)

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

file(GLOB shaders CONFIGURE_DEPENDS gles/shaders/*)
add_custom_command(OUTPUT shaders/shaders.inc DEPENDS ${shaders} COMMENT "Embedding the shaders"
  COMMAND ${CMAKE_COMMAND} -DOUTPUT_FOLDER=${CMAKE_CURRENT_BINARY_DIR}/shaders
          -P ${CMAKE_CURRENT_SOURCE_DIR}/gles/shaders/embed.cmake)
set_source_files_properties(gles/kernel_library.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/shaders)

# With CMAKE_UNITY_BUILD, each folder is compiled as one file. A micro-kernel's file cannot take
# part, since Highway includes it again for each tier, and nor can one that a test replaces.
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE folder)
  cmake_path(REMOVE_FILENAME folder)
  string(MAKE_C_IDENTIFIER ${folder} group)
  if(NOT folder MATCHES "^microkernels/" AND NOT source MATCHES "/cpu_features.cpp$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endif()
endforeach()

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/import/tflite/schema.fbs)
add_custom_command(OUTPUT tflite/schema_generated.h DEPENDS ${schema}
  COMMAND ${MUNTIN_FLATC} --cpp --scoped-enums --no-warnings -o tflite ${schema})

add_library(muntin STATIC ${sources} shaders/shaders.inc tflite/schema_generated.h)
target_include_directories(muntin SYSTEM PRIVATE
  ${MUNTIN_FLATBUFFERS_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/tflite)
# With it on, reading a number would need the FlatBuffers library.
target_compile_definitions(muntin PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
add_library(muntin::muntin ALIAS muntin)
target_compile_features(muntin PUBLIC cxx_std_20)
target_include_directories(muntin PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(muntin PRIVATE $<BUILD_INTERFACE:muntin_internal> Threads::Threads)
set_target_properties(muntin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD_MODE GROUP)
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS MUNTIN_VERSION="${PROJECT_VERSION}")

if(MUNTIN_GLES)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET GLOBAL epoxy)
  target_link_libraries(muntin PRIVATE PkgConfig::epoxy ${CMAKE_DL_LIBS})
endif()
