#include "formats/xvg_read.h"
#include "target.h"

exit_status fuzz_read(const uint8_t *data, size_t size)
{
    arena pool = {0};
    error err = {0};
    xvg_table table;
    const bool accepted = xvg_parse(data, size, "input.xvg", &pool, &table, &err);
    REQUIRE(!accepted || (table.rows > 0 && table.columns > 0));
    for (int row = 0; accepted && row < table.rows; row++) {
        REQUIRE(table.lines[row] > row);
        for (int column = 0; column < table.columns; column++) {
            REQUIRE(isfinite(xvg_row(&table, row)[column]));
        }
    }
    arena_free(&pool);
    return fuzz_verdict(accepted, &err);
}
