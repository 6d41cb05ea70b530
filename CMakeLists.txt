cmake_minimum_required(VERSION 3.22)
project(sundog VERSION 0.1.0 LANGUAGES C)

option(SUNDOG_TESTS "Build the tests" OFF)

include(halo/cmake/toolchain.cmake)
if(SUNDOG_TESTS)
  enable_testing()
  set(HALO_TESTS ON)
endif()

add_subdirectory(halo)
add_subdirectory(src)
if(SUNDOG_TESTS)
  add_subdirectory(tests)
endif()
