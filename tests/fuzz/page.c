#include "page.h"

#include <string.h>

enum { MOST_BYTES = 1 << 20 };

page_content *fuzz_start_page(const uint8_t *log, size_t size, arena *pool, error *err)
{
    static const char short_log[] = "Command line:\n\nIntegrator: md, 4 steps of 0.002 ps\n";
    page_content *run = ARENA_NEW(pool, page_content, 1);
    const char **names = ARENA_NEW(pool, const char *, 1);
    names[0] = "input";
    run->files = (run_files){"input", 1, names, names, "input", NULL};
    FILE *in = log ? fmemopen((void *)log, size, "r")
                   : fmemopen((void *)short_log, strlen(short_log), "r");
    REQUIRE(in);
    if (log_summary_add(&run->log, in, "input.log", pool, err)) {
        REQUIRE(run->log.part_count > 0);
        run->used = usage_of_log(&run->log, pool);
    }
    fclose(in);
    return run;
}

/* The values of attributes that place a mark. Text from a file has no quotation marks. */
static void check_coordinates(const char *page, const char *attribute)
{
    for (const char *at = page; (at = strstr(at, attribute));) {
        at += strlen(attribute);
        at += strspn(at, "0123456789.-% MLHVhz");
        REQUIRE(*at == '"');
    }
}

void fuzz_write_page(const page_content *run)
{
    static const char *const attributes[] = {" d=\"",  " x=\"",  " y=\"",
                                             " x1=\"", " y1=\"", "\"width:"};
    size_t size = 0;
    char *page = memory_written_by(page_write, run, &size);
    REQUIRE(size < MOST_BYTES && strlen(page) == size);
    for (int i = 0; i < LENGTH(attributes); i++) {
        check_coordinates(page, attributes[i]);
    }
    free(page);
}
