#include "page.h"

exit_status fuzz_read(const uint8_t *data, size_t size)
{
    arena pool = {0};
    error err = {0};
    const page_content *run = fuzz_start_page(data, size, &pool, &err);
    const bool accepted = run->used.count > 0;
    if (accepted) {
        fuzz_write_page(run);
    }
    arena_free(&pool);
    return fuzz_verdict(accepted, &err);
}
