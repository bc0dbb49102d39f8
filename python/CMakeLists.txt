execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder} NO_CMAKE_FIND_ROOT_PATH)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The stable ABI is taken only for a wheel that asks for it.
nanobind_add_module(_engine STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_engine PRIVATE muntin::muntin)
# The process may hold another copy of the library.
target_link_options(_engine PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _engine LIBRARY DESTINATION muntin COMPONENT python)
  install(TARGETS muntin_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  # Lays the package out in the build tree, for PYTHONPATH=<build>/python.
  set(package ${PROJECT_BINARY_DIR}/python/muntin)
  set_target_properties(_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/muntin
    muntin/*.py muntin/*.pyi muntin/py.typed)
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    file(MAKE_DIRECTORY ${package}/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/muntin/${file} ${package}/${file} SYMBOLIC)
  endforeach()
endif()
