# `cpack` makes a .deb and a relocatable archive; or with CLSAN_PORTABLE, one that needs only glibc.
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/clsan)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/clsan FILES_MATCHING PATTERN *.md PATTERN *.json)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The clsan project")
set(CPACK_PACKAGE_DESCRIPTION "Finds leaks, stale handles and memory corruption on the real device.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdw1, libunwind8")  # Opened at run time, so dpkg-shlibdeps misses them.

if(CLSAN_PORTABLE)
  # For trying clsan where there is no compiler. Installed as a file, it keeps its debug information.
  add_executable(clsan_example ../example/squares.c)
  target_compile_options(clsan_example PRIVATE -g -O0
    -fdebug-prefix-map=${PROJECT_SOURCE_DIR}/tools/example=. -fdebug-prefix-map=${CMAKE_CURRENT_BINARY_DIR}=.)
  target_link_libraries(clsan_example PRIVATE OpenCL::OpenCL)
  install(PROGRAMS $<TARGET_FILE:clsan_example> DESTINATION share/clsan/example RENAME squares)
  install(FILES ../example/squares.c DESTINATION share/clsan/example)

  # This folder is added last, so all else has been installed by then.
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${LIBDW_PREFIX}/bin/python\"
    \"${CMAKE_CURRENT_SOURCE_DIR}/bundle.py\" \"${LIBDW_PREFIX}\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" ${bundle_prefix})")
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME portable-${CMAKE_SYSTEM_PROCESSOR})
endif()
include(CPack)
