# A project of its own too, which needs only the library's packages:
#   cmake -S bench/gles -B build/gles && cmake --build build/gles
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET muntin::muntin)
  project(muntin_gles_bench LANGUAGES CXX)
  set(CMAKE_BUILD_TYPE Release)
  add_subdirectory(../.. muntin)
endif()

add_executable(gles_bench cases.cpp main.cpp)
target_link_libraries(gles_bench PRIVATE muntin::muntin)
