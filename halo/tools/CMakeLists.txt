add_executable(halo-info main.c description.c machine.c model.c path.c pair_table.c rank_table.c
                         $<IF:$<BOOL:${HAVE_CUDA}>,gpu_cuda.c,gpu_absent.c>)
target_include_directories(halo-info PRIVATE ../src)
target_link_libraries(halo-info PRIVATE halo)
install_program(halo-info)
install_man_page(halo-info halo-info "show the paths that libhalo would take" "halo-bench(1), halo.h")
install(DIRECTORY topologies DESTINATION ${CMAKE_INSTALL_DATADIR}/halo)
