# Expands each shader's includes into OUTPUT_FOLDER, and writes all of them to shaders.inc there as
# the rows of a C++ table. `#include "file" name` puts the name in place of each $ in the file.
cmake_minimum_required(VERSION 3.22)

function(expand file name result)
  file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${file} text)
  string(REPLACE "$" "${name}" text "${text}")
  # A driver may refuse anything but ASCII, even in a comment.
  string(REGEX REPLACE " *//[^\n]*" "" text "${text}")
  while(text MATCHES "#include \"([^\"]+)\" ?([a-z]*)\n")
    set(directive "${CMAKE_MATCH_0}")
    expand(${CMAKE_MATCH_1} "${CMAKE_MATCH_2}" included)
    string(REPLACE "${directive}" "${included}" text "${text}")
  endwhile()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

file(GLOB shaders RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*.comp)
foreach(shader IN LISTS shaders ITEMS prelude.glsl)
  expand(${shader} "" text)
  file(WRITE ${OUTPUT_FOLDER}/${shader} "${text}")
  cmake_path(GET shader STEM name)
  string(APPEND rows "{\"${name}\", R\"glsl(${text})glsl\"},\n")
endforeach()
file(WRITE ${OUTPUT_FOLDER}/shaders.inc "${rows}")
