add_executable(halo-bench halo_bench.c timing.c)
target_link_libraries(halo-bench PRIVATE halo_harness)
install_program(halo-bench)
install_man_page(halo-bench halo-bench "time libhalo's transports" "halo-info(1), halo.h")
