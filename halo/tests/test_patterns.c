/* Seeded random patterns against the serial answer of world.h. Every entry is compared, so those
 * that an exchange must leave alone are checked too. */
#include "tests.h"
#include "world.h"

#include <unistd.h>

enum { ROOM = 80000, ROUNDS = 7, GROUP = 3 };

typedef struct {
    halo_type type;
    int width, coordinates;
    bool borrowed; /* and then aligned for no more than one number */
} shape;

/* The fields of a group travel together. They take in every width of word, and every type. */
static const shape groups[][GROUP] = {
    {{HALO_FLOAT, 4, 3, false}},
    {{HALO_DOUBLE, 3, 3, false}, {HALO_INT32, 1, 0, false}, {HALO_INT64, 2, 0, false}},
    {{HALO_FLOAT, 4, 2, true}, {HALO_DOUBLE, 4, 3, false}, {HALO_INT32, 4, 0, false}},
    {{HALO_BYTES, 7, 0, false}, {HALO_FLOAT, 6, 3, false}, {HALO_BYTES, 1, 0, false}},
};

typedef struct {
    const setting *with;
    int field_count, operations;
    const shape *shapes;
    halo_field *fields[GROUP];
    char *borrowed[GROUP];
    world w;
    world_field answers[GROUP];
    halo_plan *plan;
    halo_exchange *exchange;
    uint64_t delays;
} trial;

static size_t bytes_of(halo_type type)
{
    return type == HALO_BYTES ? 1 : type == HALO_FLOAT || type == HALO_INT32 ? 4 : 8;
}

static void open_fields(trial *t)
{
    t->operations = HALO_FILL | HALO_REDUCE;
    for (const shape *s = t->shapes; s < t->shapes + GROUP && s->width; s++, t->field_count++) {
        const size_t number = bytes_of(s->type);
        halo_array array = {ROOM, number * (size_t)s->width, s->type, s->coordinates, NULL};
        if (s->borrowed) {
            t->borrowed[t->field_count] = harness_alloc(t->with->h, (ROOM + 1) * array.entry_bytes);
            array.data = t->borrowed[t->field_count] + number;
        }
        t->operations = s->type == HALO_BYTES ? HALO_FILL : t->operations;
        assert_ok(halo_field_create(t->with->context, &array, &t->fields[t->field_count]));
    }
}

static void make_plan(trial *t)
{
    const int rank = t->with->h->rank;
    halo_export exports[MOST_ROUTES];
    halo_import imports[MOST_ROUTES];
    halo_pattern pattern = {t->w.entries[rank], 0, 0, exports, imports};
    for (const world_link *link = t->w.links; link < t->w.links + t->w.link_count; link++) {
        if (link->import.rank == rank) {
            exports[pattern.export_count++] = link->export;
        }
        if (link->export.rank == rank) {
            imports[pattern.import_count++] = link->import;
        }
    }
    assert_ok(halo_plan_create(t->with->context, &pattern, &t->plan));
    assert_int_equal(halo_plan_route(t->plan),
                     t->w.pulses > 1 ? HALO_ROUTE_PULSES : HALO_ROUTE_NEIGHBOURS);
    assert_ok(
        halo_exchange_create(t->plan, t->field_count, t->fields, t->operations, &t->exchange));
}

static void rewrite_lists(trial *t)
{
    const harness *h = t->with->h;
    halo_lists lists = halo_plan_lists(t->plan);
    world_rewrite(&t->w);
    for (const world_link *link = t->w.links; link < t->w.links + t->w.link_count; link++) {
        const halo_export *export = &link->export;
        if (link->import.rank != h->rank) {
            continue;
        }
        if (export->capacity > 0) {
            harness_copy(h, lists.export_indices, link->entries,
                         (size_t) export->entries.count * sizeof(int));
            harness_copy(h, lists.export_counts, &export->entries.count, sizeof(int));
        }
        harness_copy(h, lists.export_shifts, export->shift, sizeof export->shift);
        lists.export_indices += export->capacity;
        lists.export_counts++;
        lists.export_shifts += 3;
    }
}

static void check_import_counts(const trial *t)
{
    const harness *h = t->with->h;
    const int *counts = halo_plan_lists(t->plan).import_counts;
    for (const world_link *link = t->w.links; link < t->w.links + t->w.link_count; link++) {
        if (link->export.rank == h->rank) {
            int count = -1;
            harness_copy(h, &count, counts++, sizeof count);
            assert_int_equal(count, link->export.entries.count);
        }
    }
}

/* This rank's answer, as the field should hold it. 64-bit integers use both of their halves. */
static void *encode(const trial *t, int field, size_t *bytes)
{
    const halo_type type = t->shapes[field].type;
    const int rank = t->with->h->rank;
    const size_t count = (size_t)t->w.entries[rank] * (size_t)t->shapes[field].width;
    void *numbers = harness_host_alloc(count, bytes_of(type));
    for (size_t i = 0; i < count; i++) {
        const int value = t->answers[field].values[rank][i];
        if (type == HALO_FLOAT) {
            ((float *)numbers)[i] = (float)value;
        } else if (type == HALO_DOUBLE) {
            ((double *)numbers)[i] = value;
        } else if (type == HALO_INT32) {
            ((int32_t *)numbers)[i] = value;
        } else if (type == HALO_INT64) {
            ((int64_t *)numbers)[i] = value * 0x1fffffff1;
        } else {
            ((char *)numbers)[i] = (char)value;
        }
    }
    *bytes = count * bytes_of(type);
    return numbers;
}

static void scramble(trial *t, int field)
{
    world_field *answer = &t->answers[field];
    for (int rank = 0; rank < t->w.ranks; rank++) {
        unsigned noise = (unsigned)draw(&t->w.seed, INT32_MAX);
        for (int i = 0; i < t->w.entries[rank] * answer->width; i++) {
            noise = noise * 1664525U + 1013904223U;
            answer->values[rank][i] = (int)(noise >> 24) - 128;
        }
    }
    size_t bytes = 0;
    void *numbers = encode(t, field, &bytes);
    harness_copy(t->with->h, halo_field_data(t->fields[field]), numbers, bytes);
    free(numbers);
}

static void compare(const trial *t, int field)
{
    size_t bytes = 0;
    void *expected = encode(t, field, &bytes);
    void *found = harness_host_alloc(bytes, 1);
    harness_copy(t->with->h, found, halo_field_data(t->fields[field]), bytes);
    assert_true(memcmp(found, expected, bytes) == 0);
    free(expected);
    free(found);
}

static void delay(trial *t)
{
    usleep(draw(&t->delays, 3) == 0 ? (unsigned)draw(&t->delays, 3000) : 0);
}

/* The delays let peers that are already in their next exchange try to overwrite the ghosts. */
static void exchange_and_compare(trial *t, bool reduces, bool split)
{
    halo_stream stream = t->with->h->stream;
    for (int field = 0; field < t->field_count; field++) {
        scramble(t, field);
        (reduces ? world_reduce : world_fill)(&t->w, &t->answers[field]);
    }
    delay(t);
    if (split) {
        assert_ok((reduces ? halo_reduce_begin : halo_fill_begin)(t->exchange, stream));
        delay(t);
        assert_ok((reduces ? halo_reduce_end : halo_fill_end)(t->exchange, stream));
    } else {
        assert_ok((reduces ? halo_reduce : halo_fill)(t->exchange, stream));
    }
    delay(t);
    for (int field = 0; field < t->field_count; field++) {
        compare(t, field);
    }
}

static void try_world(trial *t, uint64_t seed, int pulses)
{
    const int ranks = t->with->h->ranks;
    world_make(&t->w, seed, ranks, pulses);
    for (int field = 0; field < t->field_count; field++) {
        world_field *answer = &t->answers[field];
        *answer = (world_field){t->shapes[field].width, t->shapes[field].coordinates, {NULL}};
        for (int rank = 0; rank < ranks; rank++) {
            assert_true(t->w.entries[rank] <= ROOM);
            answer->values[rank] =
                harness_host_alloc((size_t)t->w.entries[rank], (size_t)answer->width * sizeof(int));
        }
    }
    make_plan(t);
    const bool reduces[ROUNDS] = {true, false, false, true, true, false, true};
    for (int round = 0; round < ROUNDS; round++) {
        if (round == 2 || round == 5) {
            rewrite_lists(t);
        }
        exchange_and_compare(t, reduces[round] && t->operations & HALO_REDUCE, draw(&t->w.seed, 2));
    }
    check_import_counts(t);
    halo_exchange_destroy(t->exchange);
    halo_plan_destroy(t->plan);
    for (int i = 0; i < t->field_count * ranks; i++) {
        free(t->answers[i / ranks].values[i % ranks]);
    }
    world_free(&t->w);
}

/* Each group of fields outlives its first plan. */
static void try_groups(const setting *with, bool by_pulses)
{
    assert_true(with->h->ranks <= MOST_RANKS);
    const char *given = getenv("HALO_SEED");
    uint64_t seed = given ? strtoul(given, NULL, 10) << 8 : 0;
    for (int group = 0; group < (int)(sizeof groups / sizeof *groups); group++) {
        trial t = {.with = with, .shapes = groups[group], .delays = (uint64_t)with->h->rank << 32};
        open_fields(&t);
        for (int plan = 0; plan < 2; plan++) {
            try_world(&t, seed++ << 16, by_pulses ? 2 + (group + 2 * plan) % 5 : 1);
        }
        for (int field = 0; field < t.field_count; field++) {
            halo_field_destroy(t.fields[field]);
            harness_free(with->h, t.borrowed[field]);
        }
    }
}

void random_patterns_of_one_hop_match_the_serial_answer(void **state)
{
    try_groups(*state, false);
}

void random_patterns_of_pulses_match_the_serial_answer(void **state)
{
    try_groups(*state, true);
}
