add_executable(halo-info main.c description.c machine.c model.c path.c print_pairs.c print_ranks.c
                         $<IF:$<BOOL:${HAVE_CUDA}>,gpu_cuda.c,gpu_absent.c>)
target_include_directories(halo-info PRIVATE ../src)
target_link_libraries(halo-info PRIVATE halo)
set_target_properties(halo-info PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
install(TARGETS halo-info)
install(DIRECTORY topologies DESTINATION ${CMAKE_INSTALL_DATADIR}/halo)
