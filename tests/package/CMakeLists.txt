# A user's project: the README's program and the examples, on an installed Muntin or on its sources.
cmake_minimum_required(VERSION 3.22)
project(user C CXX)
set(checkout ${CMAKE_CURRENT_SOURCE_DIR}/../..)

if(FROM_SOURCES)
  add_subdirectory(${checkout} muntin)
else()
  find_package(muntin 0.1 REQUIRED)
endif()

file(READ ${checkout}/README.md readme)
string(REGEX MATCH "```cpp\n([^`]*)" program "${readme}")
file(CONFIGURE OUTPUT readme.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)

enable_testing()
file(GLOB examples ${checkout}/examples/*.cpp ${checkout}/examples/*.c)
foreach(source ${CMAKE_CURRENT_BINARY_DIR}/readme.cpp ${examples})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE muntin::muntin)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${checkout})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
