cmake_minimum_required(VERSION 3.22)
project(halo VERSION 0.1.0 LANGUAGES C)

option(HALO_TESTS "Build libhalo's tests" OFF)
include(cmake/toolchain.cmake)

add_library(halo STATIC src/context.c src/field.c src/plan.c src/space_host.c
                        src/transport_direct.c src/transport_mpi.c)
target_include_directories(halo PUBLIC include)
target_link_libraries(halo PUBLIC MPI::MPI_C)
if(HAVE_CUDA)
  target_sources(halo PRIVATE src/kernels.cu src/space_device.c)
  target_link_libraries(halo PUBLIC CUDA::cudart_static)
else()
  target_sources(halo PRIVATE src/space_none.c)
endif()

if(HALO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
