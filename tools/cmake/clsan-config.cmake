# Targets: clsan::clsan, the command; clsan::client, the header <clsan/clsan.h>.
include(${CMAKE_CURRENT_LIST_DIR}/clsan-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/clsan-functions.cmake)
