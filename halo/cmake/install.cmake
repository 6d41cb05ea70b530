# The shared library, and what other projects need to find and use libhalo.
include(CMakePackageConfigHelpers)

# What a program must link besides libhalo.a and MPI. Code from nvcc calls the C++ runtime.
set(system_libraries pthread ${CMAKE_DL_LIBS} rt m)
set(with_cuda OFF)
if(HAVE_CUDA)
  list(APPEND system_libraries stdc++)
  set(with_cuda ON)
endif()

add_library(halo_shared SHARED $<TARGET_OBJECTS:halo>)
add_dependencies(halo_shared halo)
set_target_properties(halo_shared PROPERTIES
  OUTPUT_NAME halo VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE C
  BUILD_RPATH "$ORIGIN/.." INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(halo_shared PRIVATE MPI::MPI_C $<$<BOOL:${HAVE_CUDA}>:CUDA::cudart_static>
                                          ${system_libraries})
# The library's own internals are hidden already. This hides what is linked into it.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: halo_*; local: *; };\n")
target_link_options(halo_shared PRIVATE LINKER:--as-needed
                    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
# Clang leaves a sanitizer's runtime to the program.
get_directory_property(link_options LINK_OPTIONS)
if(NOT "${link_options} ${CMAKE_C_FLAGS}" MATCHES "-fsanitize")
  target_link_options(halo_shared PRIVATE LINKER:--no-undefined)
endif()

install(TARGETS halo halo_shared)
if(HAVE_NVSHMEM)
  install(TARGETS halo_nvshmem DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(FILES include/halo.h include/halo_device.h include/halo_wire.h include/halo.f90
        TYPE INCLUDE)

install(DIRECTORY examples/jacobi DESTINATION ${CMAKE_INSTALL_DATADIR}/halo/examples)

set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_folder} OUTPUT_VARIABLE pc_prefix)
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN system_libraries " -l" pc_private)
set(pc_private -l${pc_private})
if(HAVE_CUDA)
  get_target_property(cudart CUDA::cudart_static IMPORTED_LOCATION)
  cmake_path(GET cudart PARENT_PATH cudart_folder)
  set(pc_private "-L${cudart_folder} -lcudart_static ${pc_private}")
endif()
configure_file(cmake/halo.pc.in halo.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/halo.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The package defines its targets itself. Those of install(EXPORT) would ask for the languages that
# built the library, which a project in Fortran or C++ alone has not enabled.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/halo)
configure_package_config_file(cmake/halo-config.cmake.in halo-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(halo-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/halo-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/halo-config-version.cmake DESTINATION ${package_folder})
