file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(muntin_cli ${sources})
set_target_properties(muntin_cli PROPERTIES OUTPUT_NAME muntin)
target_include_directories(muntin_cli SYSTEM PRIVATE
  ${MUNTIN_CLI11_INCLUDE_DIR} ${MUNTIN_FMT_INCLUDE_DIR} ${MUNTIN_JSON_INCLUDE_DIR})
target_compile_definitions(muntin_cli PRIVATE FMT_HEADER_ONLY)
target_link_libraries(muntin_cli PRIVATE
  muntin::muntin PkgConfig::muntin_stb PkgConfig::muntin_exif PkgConfig::muntin_minizip)
if(WIN32)
  enable_language(RC)
  target_sources(muntin_cli PRIVATE utf8.rc)
endif()

# CLI11 and nlohmann-json are slow to optimise, and each runs once.
set_source_files_properties(arguments.cpp json_report.cpp PROPERTIES
  COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
