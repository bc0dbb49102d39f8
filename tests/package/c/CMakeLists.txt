# A user's project that knows no C++.
cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(muntin REQUIRED)
add_executable(dense_layer ../../../examples/dense_layer.c)
target_link_libraries(dense_layer PRIVATE muntin::muntin)
