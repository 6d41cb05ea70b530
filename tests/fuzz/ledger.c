#include "page.h"

exit_status fuzz_read(const uint8_t *data, size_t size)
{
    arena pool = {0};
    error err = {0};
    ledger book;
    page_content *run = fuzz_start_page(NULL, 0, &pool, &err);
    const bool accepted = ledger_parse(data, size, "input.ledger.jsonl", &pool, &book, &err);
    if (accepted && book.count > 0) {
        run->used = usage_of_ledger(&book, &pool);
        REQUIRE(isfinite(run->used.seconds) && isfinite(run->used.node_hours));
        fuzz_write_page(run);
    }
    arena_free(&pool);
    return fuzz_verdict(accepted, &err);
}
