# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(jacobi LANGUAGES C)

find_package(halo 0.1 REQUIRED)
set(HALO_TARGET halo::halo CACHE STRING "halo::halo or halo::static")

add_executable(jacobi jacobi.c)
target_link_libraries(jacobi PRIVATE ${HALO_TARGET} m)

if(halo_WITH_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(halo_WITH_CUDA AND CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "With PTX for later GPUs")
  enable_language(CUDA)
  add_executable(jacobi_gpu jacobi.cu)
  target_link_libraries(jacobi_gpu PRIVATE ${HALO_TARGET})
endif()
