find_path(CMOCKA_INCLUDE cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(test_halo ${sources})
target_include_directories(test_halo SYSTEM PRIVATE ${CMOCKA_INCLUDE})
target_link_libraries(test_halo PRIVATE halo_harness ${CMOCKA_LIBRARY} m)
if(HAVE_CUDA)
  target_sources(test_halo PRIVATE crowd.cu trial_kernel.cu)
  target_compile_definitions(test_halo PRIVATE HALO_TEST_CUDA)
endif()

# The pretended module has the real one's name, so it lies in a folder of its own.
add_executable(pretend_gpus pretend/gpus.c)
target_include_directories(pretend_gpus PRIVATE ../src)
target_link_libraries(pretend_gpus PRIVATE halo_harness)
add_library(pretend_nvshmem MODULE pretend/nvshmem.c)
target_include_directories(pretend_nvshmem PRIVATE ../src ../include)
target_link_libraries(pretend_nvshmem PRIVATE MPI::MPI_C)
set_target_properties(pretend_nvshmem PROPERTIES OUTPUT_NAME halo_nvshmem LIBRARY_OUTPUT_DIRECTORY pretend)

foreach(ranks 1 3)
  add_test(NAME halo_${ranks}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_halo>
                   cpu ${ranks} 100)
  set_tests_properties(halo_${ranks} PROPERTIES ENVIRONMENT
    "OMPI_MCA_rmaps_base_oversubscribe=1;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
endforeach()
