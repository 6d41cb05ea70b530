#include "formats/ndx.h"
#include "target.h"

exit_status fuzz_read(const uint8_t *data, size_t size)
{
    arena pool = {0};
    error err = {0};
    index_groups index;
    const bool accepted = ndx_parse(data, size, "input.ndx", &pool, &index, &err);
    for (int g = 0; accepted && g < index.count; g++) {
        REQUIRE(index.groups[g].name);
        for (int i = 0; i < index.groups[g].count; i++) {
            REQUIRE(index.groups[g].atoms[i] >= 0);
        }
    }
    arena_free(&pool);
    return fuzz_verdict(accepted, &err);
}
