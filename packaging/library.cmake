# libsundog, and what other projects need to find and use it.
include(CMakePackageConfigHelpers)

add_library(sundog_shared SHARED ${PROJECT_SOURCE_DIR}/src/sim/library.c)
set_target_properties(sundog_shared PROPERTIES
  OUTPUT_NAME sundog VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR} BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN"
  INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(sundog_shared INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sundog_shared PRIVATE engine ${JANSSON_SHARED_LIBRARY} ${MD_SHARED_LIBRARY})
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: sundog_*; local: *; };\n")
target_link_options(sundog_shared PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
# Clang leaves a sanitizer's runtime to the program.
if(NOT SUNDOG_SANITIZE)
  target_link_options(sundog_shared PRIVATE LINKER:--no-undefined)
endif()

install(TARGETS sundog_shared)
install(FILES ${PROJECT_SOURCE_DIR}/include/sundog.h TYPE INCLUDE)

set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${pc_folder} OUTPUT_VARIABLE pc_includedir)
configure_file(${CMAKE_CURRENT_LIST_DIR}/sundog.pc.in sundog.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sundog.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sundog)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/sundog-config.cmake.in sundog-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(sundog-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sundog-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/sundog-config-version.cmake DESTINATION ${package_folder})
