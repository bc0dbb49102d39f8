# Each program checks its own result, so each is a test too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE muntin::muntin)
  add_test(NAME Example.${name} COMMAND example_${name})
endforeach()
