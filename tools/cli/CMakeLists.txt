find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(file_formats REQUIRED IMPORTED_TARGET stb libexif minizip)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(muntin_cli ${sources})
set_target_properties(muntin_cli PROPERTIES OUTPUT_NAME muntin)
target_link_libraries(muntin_cli PRIVATE
  muntin::muntin CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::file_formats)

# CLI11 and nlohmann-json are slow to optimise, and each runs once.
set_source_files_properties(arguments.cpp json_report.cpp PROPERTIES
  COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
