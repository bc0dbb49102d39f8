foreach(program gles_compile gles_tilings)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE muntin::muntin muntin_internal)
endforeach()
