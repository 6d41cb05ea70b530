find_path(CMOCKA_INCLUDE cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(test_halo ${sources})
target_include_directories(test_halo SYSTEM PRIVATE ${CMOCKA_INCLUDE})
target_link_libraries(test_halo PRIVATE halo_harness ${CMOCKA_LIBRARY} m)
if(HAVE_CUDA)
  target_sources(test_halo PRIVATE trial_kernel.cu)
  target_compile_definitions(test_halo PRIVATE HALO_TEST_CUDA)
endif()

foreach(ranks 1 3)
  add_test(NAME halo_${ranks}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_halo>
                   cpu ${ranks} 100)
  set_tests_properties(halo_${ranks} PROPERTIES ENVIRONMENT
    "OMPI_MCA_rmaps_base_oversubscribe=1;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
endforeach()
