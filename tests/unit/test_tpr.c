#include "check.h"
#include "formats/tpr.h"
#include "modules/table.h"
#include "tpr_dump.h"

#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20 };

typedef struct {
    uint8_t bytes[MOST_BYTES];
    size_t size;
} file_image;

static exit_status judge(const uint8_t *bytes, size_t size, error *err)
{
    md_system sys;
    *err = (error){0};
    if (tpr_parse(bytes, size, "input", &sys, err)) {
        modules_check_support(&sys, "input", err);
        arena_free(&sys.memory);
    }
    return err->code;
}

static void the_example_is_read_whole(void **state)
{
    const file_image *file = *state;
    md_system sys;
    error err = {0};
    assert_true(tpr_parse(file->bytes, file->size, "input", &sys, &err));
    assert_int_equal(sys.top.atom_count, 3000);
    assert_int_equal(topology_count(&sys.top, FUNCTION_SETTLE), 700);
    assert_int_equal(topology_count(&sys.top, FUNCTION_CONSTRAINT), 600);
    assert_near(topology_sum(&sys.top).charge, 0, 1e-4);
    assert_near(sys.settings.dt, 0.002, 0);
    assert_true(sys.settings.complete && modules_check_support(&sys, "input", &err));
    arena_free(&sys.memory);
}

static void every_truncation_is_bad_input(void **state)
{
    const file_image *file = *state;
    for (size_t size = 0; size < file->size; size += size < 200 ? 1 : 97) {
        error err;
        assert_int_equal(judge(file->bytes, size, &err), STATUS_BAD_INPUT);
        assert_non_null(strstr(err.text, size ? "truncated" : "empty"));
    }
}

/* Damage to a coordinate cannot be seen, but none may crash the reader. */
static void damage_is_survived(void **state)
{
    file_image *file = *state;
    const size_t structure = file->size - (size_t)3000 * 2 * sizeof(vec3);
    random_stream stream = random_start(4, 0, RANDOM_THERMOSTAT, 0);
    int refused = 0;
    for (int trial = 0; trial < 3000; trial++) {
        const size_t offset = (size_t)(random_uniform(&stream) * (double)structure);
        uint8_t *byte = &file->bytes[trial % 2 ? offset : file->size - 1 - offset];
        const uint8_t kept = *byte;
        *byte = (uint8_t)(256 * random_uniform(&stream));
        error err;
        const exit_status status = judge(file->bytes, file->size, &err);
        assert_true(status == STATUS_OK || status == STATUS_BAD_INPUT ||
                    status == STATUS_UNSUPPORTED);
        refused += status != STATUS_OK;
        *byte = kept;
    }
    assert_true(refused > 300);
}

static void an_unknown_module_is_refused_by_name(void **state)
{
    file_image *file = *state;
    uint8_t *name = memmem(file->bytes, file->size, "colvars", 7);
    assert_non_null(name);
    error err;
    name[0] = 'm';
    assert_int_equal(judge(file->bytes, file->size, &err), STATUS_UNSUPPORTED);
    assert_non_null(strstr(err.text, "applied-forces/molvars"));
    name[0] = 'c';
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[2], "dump") == 0) {
        return dump_run_input(argv[1]);
    }
    static file_image file;
    FILE *in = argc > 1 ? fopen(argv[1], "rbe") : NULL;
    if (!in) {
        return 2;
    }
    file.size = fread(file.bytes, 1, MOST_BYTES, in);
    fclose(in);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_example_is_read_whole, &file),
        cmocka_unit_test_prestate(every_truncation_is_bad_input, &file),
        cmocka_unit_test_prestate(damage_is_survived, &file),
        cmocka_unit_test_prestate(an_unknown_module_is_refused_by_name, &file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
