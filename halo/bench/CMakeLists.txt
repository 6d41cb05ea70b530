add_executable(halo-bench halo_bench.c timing.c)
target_link_libraries(halo-bench PRIVATE halo_harness)
set_target_properties(halo-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
install(TARGETS halo-bench)
