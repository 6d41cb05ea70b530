cmake_minimum_required(VERSION 3.22)
project(halo VERSION 0.1.0 LANGUAGES C)

option(HALO_TESTS "Build libhalo's tests" OFF)
include(cmake/toolchain.cmake)
include(cmake/nvshmem.cmake)
include(cmake/man_page.cmake)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
if(HAVE_CUDA)
  list(FILTER sources EXCLUDE REGEX "/space_none.c$")
  list(APPEND sources src/kernels.cu)
else()
  list(FILTER sources EXCLUDE REGEX "/(gpu_[a-z]+|space_device).c$")
endif()

# The engine and the tools link this one.
add_library(halo STATIC ${sources})
set_target_properties(halo PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                                      CUDA_VISIBILITY_PRESET hidden)
target_include_directories(halo PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(halo PUBLIC MPI::MPI_C Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(src/registry.c PROPERTIES
                            COMPILE_DEFINITIONS HALO_HAS_NVSHMEM=$<BOOL:${HAVE_NVSHMEM}>)
if(HAVE_CUDA)
  target_link_libraries(halo PUBLIC CUDA::cudart_static)
endif()

if(HAVE_NVSHMEM)
  add_library(halo_nvshmem MODULE src/nvshmem_module.cu)
  # Its device code is linked, which the driver cannot do from PTX.
  string(REGEX REPLACE "-(real|virtual)" "" architectures "${CMAKE_CUDA_ARCHITECTURES}")
  list(TRANSFORM architectures APPEND -real REGEX "^[0-9]")
  # The link path alone would leave out an NVSHMEM that lies inside the checkout.
  cmake_path(GET NVSHMEM_HOST_LIBRARY PARENT_PATH nvshmem_folder)
  set_property(TARGET halo_nvshmem APPEND PROPERTY INSTALL_RPATH ${nvshmem_folder})
  set_target_properties(halo_nvshmem PROPERTIES
    CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES "${architectures}"
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
  target_include_directories(halo_nvshmem PRIVATE include)
  target_include_directories(halo_nvshmem SYSTEM PRIVATE ${NVSHMEM_INCLUDE} ${MPI_C_INCLUDE_DIRS})
  target_compile_definitions(halo_nvshmem PRIVATE ${MPI_C_COMPILE_DEFINITIONS})
  target_link_libraries(halo_nvshmem PRIVATE ${NVSHMEM_DEVICE_LIBRARY} ${NVSHMEM_HOST_LIBRARY})
  add_dependencies(halo halo_nvshmem)

  # Programs find the module by relative paths, so that a build folder can be moved. Installation
  # replaces a BUILD_RPATH but would keep link options, so those are for the other programs only.
  # They are in a file because CMake's generators disagree about how to escape a dollar sign.
  set(options_file ${CMAKE_CURRENT_BINARY_DIR}/runpath.options)
  file(CONFIGURE OUTPUT ${options_file} CONTENT "-rpath=$ORIGIN:$ORIGIN/..:$ORIGIN/../..\n")
  set(stays_in_build "$<NOT:$<BOOL:$<TARGET_PROPERTY:INSTALL_RPATH>>>")
  target_link_options(halo INTERFACE "$<${stays_in_build}:$<HOST_LINK:LINKER:@${options_file}>>")
endif()

# For a program that links libhalo. It keeps the folders of an MPI or a CUDA outside the system's.
function(install_program target)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}
    BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN/${bin_to_lib};${CMAKE_INSTALL_RPATH}"
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target})
endfunction()

add_subdirectory(harness)
add_subdirectory(bench)
add_subdirectory(tools)
add_subdirectory(examples)
include(cmake/install.cmake)
if(HALO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
