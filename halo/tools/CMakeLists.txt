add_executable(halo-info main.c description.c machine.c model.c path.c print_pairs.c print_ranks.c
                         $<IF:$<BOOL:${HAVE_CUDA}>,gpu_cuda.c,gpu_absent.c>)
target_include_directories(halo-info PRIVATE ../src)
target_link_libraries(halo-info PRIVATE halo)
# The run paths are where libhalo finds its NVSHMEM module.
include(GNUInstallDirs)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(halo-info PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}
                                           BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN/${to_libraries})
install(TARGETS halo-info)
install(DIRECTORY topologies DESTINATION ${CMAKE_INSTALL_DATADIR}/halo)
