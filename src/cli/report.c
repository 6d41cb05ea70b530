#include "report/report.h"
#include "cli/commands.h"

void command_report(int argc, char **argv, error *err)
{
    static const char *const usage = "sundog report NAME";
    if (argc == 1 && asks_for_help(argv[0])) {
        printf("Usage: %s\n\nWrites NAME.html, one self-contained page about the run of -deffnm "
               "NAME. It reads NAME.log\nand NAME.edr, and NAME.ledger.jsonl and NAME.json if "
               "they are there. The run may still be going.\nFor an elastic set it writes "
               "NAME.set.html, from NAME.set.ledger.jsonl.\n\n"
               "Examples:\n  sundog report md\n",
               usage);
    } else if (argc != 1 || !argv[0][0]) {
        error_set(err, STATUS_BAD_INPUT, "report takes the name of one run: %s", usage);
    } else {
        arena pool = {0};
        const char *page = report_make(argv[0], &pool, err);
        if (page) {
            char *message = arena_printf(&pool, "Wrote %s", page);
            text_make_printable(message);
            puts(message);
        }
        arena_free(&pool);
    }
}
