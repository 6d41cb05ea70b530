#include "page.h"

exit_status fuzz_read(const uint8_t *data, size_t size)
{
    arena pool = {0};
    error err = {0};
    edr_reader file;
    page_content *run = fuzz_start_page(NULL, 0, &pool, &err);
    const bool accepted = edr_open(&file, data, size, "input.edr", &pool, &err) &&
                          curves_add(&run->energies, &file, INT64_MAX, false, &err);
    if (accepted) {
        REQUIRE(isfinite(run->energies.first.time) && isfinite(run->energies.last.time));
        fuzz_write_page(run);
    }
    arena_free(&pool);
    return fuzz_verdict(accepted, &err);
}
