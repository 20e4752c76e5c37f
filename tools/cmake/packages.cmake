# `cpack` makes a .deb and a relocatable archive.
install(FILES README.md DESTINATION share/doc/clsan)
install(DIRECTORY docs DESTINATION share/doc/clsan FILES_MATCHING PATTERN *.md PATTERN *.json)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The clsan project")
set(CPACK_PACKAGE_DESCRIPTION "Finds leaks, stale handles and memory corruption on the real device.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdw1, libunwind8")  # Opened at run time, so dpkg-shlibdeps misses them.
include(CPack)
