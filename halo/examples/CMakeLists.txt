# Builds the examples against the library in this tree. Each folder also builds on its own, against
# an installed one.
add_executable(jacobi jacobi/jacobi.c)
target_link_libraries(jacobi PRIVATE halo m)
if(HAVE_CUDA)
  add_executable(jacobi_gpu jacobi/jacobi.cu)
  target_link_libraries(jacobi_gpu PRIVATE halo)
endif()
