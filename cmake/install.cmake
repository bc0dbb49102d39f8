# The library, its headers, and what CMake and pkg-config find it by. All of it can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS muntin EXPORT muntin)
install(DIRECTORY include/muntin TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

if(TARGET muntin_cli)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  if(BUILD_SHARED_LIBS)
    set_target_properties(muntin_cli PROPERTIES
      INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_libraries})
  endif()
  install(TARGETS muntin_cli)
endif()

# The users of a static library link what it needs.
set(users_link_epoxy OFF)
if(NOT BUILD_SHARED_LIBS)
  set(users_link_epoxy ${MUNTIN_GLES})
  # A C compiler would not link the C++ library by itself.
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER runtime INCLUDE REGEX "^(m|.*c\\+\\+.*)$")
  foreach(library IN LISTS runtime)
    target_link_libraries(muntin INTERFACE $<INSTALL_INTERFACE:$<$<LINK_LANGUAGE:C>:${library}>>)
  endforeach()
  set(pc_libraries -pthread ${CMAKE_DL_LIBS} ${runtime})
  if(MINGW)
    list(APPEND pc_libraries api-ms-win-core-synch-l1-2-0)
  endif()
  list(JOIN pc_libraries " -l" pc_libraries)
endif()
if(users_link_epoxy)
  set(pc_requires epoxy)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/muntin)
configure_file(cmake/muntin-config.cmake.in muntin-config.cmake @ONLY)
write_basic_package_version_file(muntin-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT muntin NAMESPACE muntin:: FILE muntin-targets.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/muntin-config.cmake
  ${PROJECT_BINARY_DIR}/muntin-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/muntin.pc.in muntin.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/muntin.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
