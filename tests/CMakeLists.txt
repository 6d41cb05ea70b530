set(example ${PROJECT_SOURCE_DIR}/examples/ethanol-water/topol.tpr)

file(GLOB units CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${units})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE})
  target_link_libraries(${name} PRIVATE program ${CMOCKA_LIBRARY})
  add_test(NAME ${name} COMMAND ${name} ${example} cpu)
endforeach()

add_executable(frames_to_trr frames_to_trr.c)
target_link_libraries(frames_to_trr PRIVATE program)
add_subdirectory(fuzz)

file(GLOB simulation CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/elastic/*.c)
add_executable(elastic_simulation ${simulation})
target_link_libraries(elastic_simulation PRIVATE program)

add_library(file_faults MODULE file_faults.c)
target_link_libraries(file_faults PRIVATE ${CMAKE_DL_LIBS})

# Libraries that the CUDA driver loads into a program, to watch or to disturb it from outside.
if(HAVE_CUDA)
  find_library(CUPTI_LIBRARY cupti HINTS ${CUDAToolkit_LIBRARY_DIR}
                                         ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/lib64)
  find_path(CUPTI_INCLUDE cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS}
                                        ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
endif()
if(CUPTI_LIBRARY AND CUPTI_INCLUDE)
  add_library(cuda_calls MODULE cuda_calls.c)
  add_library(cuda_faults MODULE cuda_faults.c)
  add_library(kernel_trace MODULE ${PROJECT_SOURCE_DIR}/bench/kernel_trace.c)
  foreach(name cuda_calls cuda_faults kernel_trace)
    target_include_directories(${name} SYSTEM PRIVATE ${CUPTI_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(${name} PRIVATE ${CUPTI_LIBRARY})
  endforeach()
endif()
