add_library(halo_harness STATIC fatal.c harness.c shell.c
                                $<IF:$<BOOL:${HAVE_CUDA}>,gpu.cu,gpu_absent.c>)
target_include_directories(halo_harness PUBLIC .)
target_link_libraries(halo_harness PUBLIC halo)
