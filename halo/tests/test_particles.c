/* Migration and all-reduces. */
#include "tests.h"

#include <math.h>

enum { PARTICLES = 3000, ROUNDS = 6 };

typedef struct {
    float x, y, z;
    int id;
} particle;

/* Every rank may send to every rank, itself too. A move adds 1 + the destination to x. */
typedef struct {
    const harness *h;
    halo_context *context;
    int room, capacity;
    fixture f;
    int *count;
} swarm;

static swarm open_swarm(const harness *h, halo_context *context, int room, int capacity)
{
    swarm s = {h, context, room, capacity, {0}, harness_alloc(h, sizeof(int))};
    halo_export *exports = harness_host_alloc((size_t)h->ranks, sizeof *exports);
    halo_import *imports = harness_host_alloc((size_t)h->ranks, sizeof *imports);
    for (int rank = 0; rank < h->ranks; rank++) {
        exports[rank] = (halo_export){.rank = rank, .capacity = capacity, .shift = {1 + rank}};
        imports[rank] = (halo_import){rank, 0, {capacity, .first = room + rank * capacity}};
    }
    const halo_pattern pattern = {room + h->ranks * capacity, h->ranks, h->ranks, exports, imports};
    halo_plan *plan = NULL;
    assert_ok(halo_plan_create(context, &pattern, &plan));
    s.f = fixture_open(context, plan,
                       (halo_array){(size_t)pattern.entries, sizeof(particle), HALO_FLOAT, 1, NULL},
                       HALO_MIGRATE);
    free(exports);
    free(imports);
    return s;
}

static void close_swarm(swarm *s)
{
    harness_free(s->h, s->count);
    fixture_close(&s->f);
}

static void put_particles(const swarm *s, const particle *own, int count)
{
    harness_copy(s->h, s->f.data, own, (size_t)count * sizeof *own);
    harness_copy(s->h, s->count, &count, sizeof count);
}

static int get_particles(const swarm *s, particle *own)
{
    int count = -1;
    harness_copy(s->h, &count, s->count, sizeof count);
    assert_in_range(count, 0, s->room);
    harness_copy(s->h, own, s->f.data, (size_t)count * sizeof *own);
    return count;
}

static void put_list(const swarm *s, int rank, const int *indices, int count)
{
    const halo_lists lists = halo_plan_lists(s->f.plan);
    harness_copy(s->h, lists.export_indices + rank * s->capacity, indices,
                 (size_t)count * sizeof *indices);
    harness_copy(s->h, lists.export_counts + rank, &count, sizeof count);
}

/* Or -1 to stay. In round 2 all go to one rank, and in round 4 no list is written. */
static int destination_of(int id, int round, int ranks)
{
    uint64_t seed = (uint64_t)id << 8 | (uint64_t)round;
    return round == 2 ? ranks - 1 : round == 4 || draw(&seed, 3) ? -1 : draw(&seed, ranks);
}

static void list_leavers(const swarm *s, const particle *own, int count, int round)
{
    for (int rank = 0; rank < s->h->ranks && round != 4; rank++) {
        int indices[PARTICLES];
        int listed = 0;
        for (int i = count - 1; i >= 0; i--) {
            if (destination_of(own[i].id, round, s->h->ranks) == rank) {
                indices[listed++] = i;
            }
        }
        put_list(s, rank, indices, listed);
    }
}

static int by_id(const void *a, const void *b)
{
    return ((const particle *)a)->id - ((const particle *)b)->id;
}

/* The serial answer: this rank's particles after so many rounds. */
static int particles_after(const harness *h, int rounds, particle *own)
{
    int count = 0;
    for (int id = 0; id < PARTICLES; id++) {
        particle p = {0, (float)id, 0.5F, id};
        int owner = id % 5 % h->ranks;
        for (int round = 0; round < rounds; round++) {
            const int destination = destination_of(id, round, h->ranks);
            owner = destination < 0 ? owner : destination;
            p.x += (float)(1 + destination);
        }
        if (owner == h->rank) {
            own[count++] = p;
        }
    }
    return count;
}

void particles_migrate_without_loss(void **state)
{
    const setting *with = *state;
    swarm s = open_swarm(with->h, with->context, PARTICLES, PARTICLES);
    particle own[PARTICLES];
    particle expected[PARTICLES];
    put_particles(&s, own, particles_after(with->h, 0, own));
    for (int round = 0; round < ROUNDS; round++) {
        list_leavers(&s, own, get_particles(&s, own), round);
        assert_ok(halo_migrate(s.f.exchange, s.count, with->h->stream));
        const int count = get_particles(&s, own);
        assert_int_equal(count, particles_after(with->h, round + 1, expected));
        qsort(own, (size_t)count, sizeof *own, by_id);
        assert_memory_equal(own, expected, (size_t)count * sizeof *own);
    }
    close_swarm(&s);
}

typedef enum { LISTED_TWICE, NOT_OWNED, OVERFLOWS } spoiler;

/* Every rank is full. Rank 0 sends one entry to rank 1, where there is one, or else to itself. */
static void spoil_migration(const setting *with, spoiler how)
{
    const harness *h = with->h;
    const particle before[4] = {{0, 0, 0, 10}, {0, 0, 0, 11}, {0, 0, 0, 12}, {0, 0, 0, 13}};
    swarm s = open_swarm(h, with->context, 4, 2);
    put_particles(&s, before, 4);
    if (h->rank == 0) {
        put_list(&s, 1 % h->ranks, (const int[]){1, how == NOT_OWNED ? 4 : 1},
                 how == OVERFLOWS ? 1 : 2);
    } else if (h->rank == 1 && how == OVERFLOWS) {
        put_list(&s, 0, (const int[]){2, 3}, 2);
    }
    const halo_status status =
        outcome_of(h, with->context, halo_migrate(s.f.exchange, s.count, h->stream), NULL);
    assert_int_equal(status, h->rank == 0 ? HALO_ERROR_LIST : HALO_OK);
    halo_context_clear(with->context);
    particle after[4 + 4];
    const int count = get_particles(&s, after);
    if (how != OVERFLOWS || h->rank > 1) {
        assert_int_equal(count, 4);
        assert_memory_equal(after, before, sizeof before);
    } else {
        assert_int_equal(count, 3);
        assert_int_equal(after[0].id + after[1].id + after[2].id,
                         h->rank == 0 ? 10 + 12 + 13 : 10 + 11 + 11);
        harness_copy(h, after, s.f.data, sizeof after);
        assert_true(h->rank == 1 || (after[6].id == 12 && after[7].id == 13));
    }
    close_swarm(&s);
}

void a_migration_that_cannot_be_done_loses_nothing(void **state)
{
    const setting *with = *state;
    spoil_migration(with, LISTED_TWICE);
    spoil_migration(with, NOT_OWNED);
    if (with->h->ranks > 1) {
        spoil_migration(with, OVERFLOWS);
    }
}

enum { NUMBERS = 150 };

typedef union {
    float floats[NUMBERS];
    double doubles[NUMBERS];
    int32_t ints[NUMBERS];
    int64_t longs[NUMBERS];
} row;

/* Thirds round, so a sum in another order would differ. The last rank has one NaN. */
static double number_of(int rank, int ranks, int round, int k, halo_type type)
{
    uint64_t seed = (uint64_t)((rank * 100 + round) * NUMBERS + k) << 20;
    const double whole = draw(&seed, 2000001) - 1000000;
    return type == HALO_INT32                ? whole
           : type == HALO_INT64              ? whole * 100000
           : k == round && rank == ranks - 1 ? NAN
           : type == HALO_FLOAT              ? (float)(whole / 3)
                                             : whole / 3;
}

static void set_number(row *r, int k, halo_type type, double value)
{
    if (type == HALO_FLOAT) {
        r->floats[k] = (float)value;
    } else if (type == HALO_DOUBLE) {
        r->doubles[k] = value;
    } else if (type == HALO_INT32) {
        r->ints[k] = (int32_t)value;
    } else {
        r->longs[k] = (int64_t)value;
    }
}

static double get_number(const row *r, int k, halo_type type)
{
    return type == HALO_FLOAT    ? r->floats[k]
           : type == HALO_DOUBLE ? r->doubles[k]
           : type == HALO_INT32  ? r->ints[k]
                                 : (double)r->longs[k];
}

static void check_all_reduce(const setting *with, halo_type type, halo_combination combination)
{
    const harness *h = with->h;
    const size_t bytes = NUMBERS * (type == HALO_FLOAT || type == HALO_INT32 ? 4U : 8U);
    halo_allreduce *all = NULL;
    assert_ok(halo_allreduce_create(with->context, NUMBERS, type, combination, &all));
    for (int round = 0; round < 3; round++) {
        row r;
        for (int k = 0; k < NUMBERS; k++) {
            set_number(&r, k, type, number_of(h->rank, h->ranks, round, k, type));
        }
        harness_copy(h, halo_allreduce_data(all), &r, bytes);
        assert_ok(halo_allreduce_run(all, h->stream));
        harness_copy(h, &r, halo_allreduce_data(all), bytes);
        for (int k = 0; k < NUMBERS; k++) {
            double total = number_of(0, h->ranks, round, k, type);
            for (int rank = 1; rank < h->ranks; rank++) {
                const double next = number_of(rank, h->ranks, round, k, type);
                total = combination == HALO_SUM
                            ? total + next
                            : (combination == HALO_MIN ? fmin : fmax)(total, next);
                total = type == HALO_FLOAT ? (float)total : total;
            }
            const double found = get_number(&r, k, type);
            assert_true(k == round && type <= HALO_DOUBLE ? isnan(found) : found == total);
        }
    }
    halo_allreduce_destroy(all);
}

void all_reduces_agree_to_the_bit(void **state)
{
    for (halo_type type = HALO_FLOAT; type <= HALO_INT64; type++) {
        check_all_reduce(*state, type, HALO_SUM);
        check_all_reduce(*state, type, type % 2 ? HALO_MIN : HALO_MAX);
    }
}
