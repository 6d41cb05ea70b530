#include "formats/cpt_layout.h"
#include "target.h"

#include <string.h>

static void check_state(const md_state *state, int atom_count)
{
    const periodic_box box = state_box(state);
    REQUIRE(state->step >= 0 && state->x && state->v && isfinite(state->coupling.work));
    fuzz_require_finite((vec3[]){box.a, box.b, box.c}, 3);
    fuzz_require_finite(state->x, atom_count);
    fuzz_require_finite(state->v, atom_count);
}

static void check_checkpoint(const checkpoint *cpt)
{
    const energy_history *history = &cpt->energies;
    REQUIRE(cpt->atom_count > 0 && cpt->thermostat_group_count <= MAX_THERMOSTAT_GROUPS);
    check_state(&cpt->state, cpt->atom_count);
    if (cpt->searched) {
        check_state(cpt->searched, cpt->atom_count);
    }
    for (int i = 0; i < history->terms; i++) {
        REQUIRE(isfinite(history->sums[i] + history->squared_deviations[i] + history->run_sums[i]));
    }
    REQUIRE(cpt->file_count > 0);
    for (const output_mark *mark = cpt->files; mark < cpt->files + cpt->file_count; mark++) {
        REQUIRE(strlen(mark->path) <= CPT_LONGEST_TEXT + 1 && mark->checked <= mark->size);
    }
}

static exit_status read_as_it_is(const uint8_t *data, size_t size)
{
    error err = {0};
    checkpoint cpt;
    const bool accepted = cpt_parse(data, size, "input.cpt", &cpt, &err);
    if (accepted) {
        check_checkpoint(&cpt);
        arena_free(&cpt.memory);
    }
    return fuzz_verdict(accepted, &err);
}

/* The checksum would stop every change to one of Sundog's own files before the parser saw it. */
static exit_status read_with_right_checksum(const uint8_t *data, size_t size)
{
    uint8_t *copy = memcpy(memory_alloc(size, 1), data, size);
    uint64_t checksum = cpt_checksum(copy, size - CPT_CHECKSUM_SIZE);
    for (size_t i = 1; i <= CPT_CHECKSUM_SIZE; i++, checksum >>= 8) {
        copy[size - i] = (uint8_t)checksum;
    }
    const exit_status status = read_as_it_is(copy, size);
    memory_free(copy);
    return status;
}

exit_status fuzz_read(const uint8_t *data, size_t size)
{
    const exit_status status = read_as_it_is(data, size);
    return status == STATUS_OK || size < CPT_CHECKSUM_SIZE ? status
                                                           : read_with_right_checksum(data, size);
}
