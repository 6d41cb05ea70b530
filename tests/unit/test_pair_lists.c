/* The pair lists of a running engine, against a search of all pairs in double precision. */
#include "check.h"
#include "core/lists.h"
#include "formats/tpr.h"
#include "loop/step.h"
#include "modules/table.h"
#include "parallel/hardware.h"
#include "plan/planner.h"
#include "sim/start.h"

#include <string.h>

typedef struct {
    const char *input;
    bool on_gpu, trims_lists;
} arguments;

typedef struct {
    md_system sys;
    rank_set ranks;
    run_plan plan;
    run_options options;
    stepper s;
    /* As last read from the back end. */
    vec3 *x;
    uint8_t *listed; /* how often each pair of global numbers, higher first, is in the inner list */
} fixture;

static void *download(fixture *f, const void *from, size_t bytes, arena *pool)
{
    void *copy = arena_alloc(pool, bytes, 1);
    f->s.e.device->download(f->s.e.device, copy, from, bytes);
    return copy;
}

static void search(fixture *f)
{
    error err = {0};
    for (bool halted = true; halted;) {
        run_state state;
        stepper_search(&f->s);
        f->s.e.device->download(f->s.e.device, &state, f->s.e.s.state, sizeof state);
        assert_true(engine_check(&f->s.e, &err) && state.first_fault.kind == FAULT_NONE);
        int64_t needed[CAPACITY_KINDS];
        for (int kind = 0; kind < CAPACITY_KINDS; kind++) {
            needed[kind] = state.search.needed[kind];
        }
        halted = state.search.halted;
        assert_true(!halted || engine_grow(&f->s.e, needed, &err));
    }
}

static void start(fixture *f, const arguments *args)
{
    error err = {0};
    const pair_model model = pair_model_of(&f->sys.settings);
    const host_tables tables = tables_of(&f->sys, &model, &f->sys.memory);
    start_summary summary;
    f->ranks = ranks_alone();
    assert_true(start_prepare(&f->sys, &tables, true, &summary, &err));
    f->options.testing.trims_lists = args->trims_lists;
    assert_true(plan_make(&f->sys, &summary, &f->options, 1, 1, &f->plan, &err));
    assert_true(f->plan.trims_lists == args->trims_lists);
    backend *device = hardware_open(&(hardware_choice){args->on_gpu, .place.threads = 2},
                                    &f->options, false, &err);
    assert_non_null(device);
    const md_state state = start_state(&f->sys, &summary);
    const engine_input in = {&f->sys, &tables, &state, &f->plan, &f->options};
    assert_true(stepper_create(&f->s, device, &f->ranks, &in,
                               modules_for(&f->sys.settings, &f->sys.memory), &err));
    f->x = ARENA_NEW(&f->sys.memory, vec3, f->sys.top.atom_count);
    f->listed =
        arena_alloc(&f->sys.memory, (size_t)f->sys.top.atom_count, (size_t)f->sys.top.atom_count);
    search(f);
}

static void finish(fixture *f)
{
    backend *device = f->s.e.device;
    stepper_destroy(&f->s, false);
    device->destroy(device);
    arena_free(&f->sys.memory);
}

static void read_positions(fixture *f)
{
    arena pool = {0};
    const local_system *s = &f->s.e.s;
    const atom_tag *tags = download(f, s->tags, (size_t)s->slots * sizeof *tags, &pool);
    const vec4 *xq = download(f, s->xq, (size_t)s->slots * sizeof *xq, &pool);
    for (int slot = 0; slot < s->slots; slot++) {
        if (tags[slot].id >= 0) {
            f->x[tags[slot].id] = vec4_xyz(xq[slot]);
        }
    }
    arena_free(&pool);
}

/* What one listing adds to a pair's count. */
enum { AS_PLAIN = 1, AS_EXCLUDED = 16 };

/* Exact while it is under half the least diagonal of the box. */
static double nearest_distance(const periodic_box *box, vec3 a, vec3 b)
{
    double d[3] = {(double)a.x - b.x, (double)a.y - b.y, (double)a.z - b.z};
    const vec3 vectors[] = {box->a, box->b, box->c};
    for (int axis = 2; axis >= 0; axis--) {
        const double images = rint(d[axis] / vec3_at(vectors[axis], axis));
        for (int k = 0; k <= axis; k++) {
            d[k] -= images * vec3_at(vectors[axis], k);
        }
    }
    return sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

/* A list may hold more than is in range, so a wide cluster may also list a far image of an atom. */
static bool is_nearest_image(const fixture *f, const local_system *s, int own, list_entry entry)
{
    const vec3 x = vec4_xyz(s->xq[own]);
    const vec3 image =
        vec3_add(vec4_xyz(s->xq[entry_index(entry)]), vec4_xyz(s->shifts[entry_shift(entry)]));
    return sqrtf(vec3_norm2(vec3_sub(x, image))) < nearest_distance(&f->sys.box, x, image) + 0.1;
}

static void read_cluster(fixture *f, const local_system *s, int cluster)
{
    const list_header *list = &s->pairs.headers[cluster];
    assert_true(list->front + list->back <= list_room(list));
    for (int place = 0; place < list_room(list); place++) {
        const bool used = place < list->front || place >= list_room(list) - list->back;
        const unsigned mask = place < list->masked ? list_masks(s, cluster)[place] : 0;
        for (int i = 0; used && i < CLUSTER_SIZE; i++) {
            const atom_tag own = s->tags[cluster * CLUSTER_SIZE + i];
            const int slot = entry_index(list_atoms(s, list)[place]);
            const atom_tag other = s->tags[slot];
            assert_true(place < list->front || s->lj_type[slot] == TYPE_CHARGE_ONLY);
            if (own.id >= 0 && !(mask >> (CLUSTER_SIZE + i) & 1) &&
                is_nearest_image(f, s, cluster * CLUSTER_SIZE + i, list_atoms(s, list)[place])) {
                uint8_t *count = &f->listed[int_max(own.id, other.id) * f->sys.top.atom_count +
                                            int_min(own.id, other.id)];
                *count = (uint8_t)(*count + (mask >> i & 1 ? AS_EXCLUDED : AS_PLAIN));
            }
        }
    }
}

static void read_list(fixture *f)
{
    arena pool = {0};
    local_system s = f->s.e.s;
    const size_t clusters = (size_t)s.slots / CLUSTER_SIZE;
    s.lj_type = download(f, s.lj_type, (size_t)s.slots * sizeof *s.lj_type, &pool);
    s.tags = download(f, s.tags, (size_t)s.slots * sizeof *s.tags, &pool);
    s.xq = download(f, s.xq, (size_t)s.slots * sizeof *s.xq, &pool);
    s.shifts = download(f, s.shifts, SHIFT_COUNT * sizeof *s.shifts, &pool);
    s.pairs.headers = download(f, s.pairs.headers, clusters * sizeof(list_header), &pool);
    s.pairs.masks =
        download(f, s.pairs.masks,
                 (size_t)s.capacity[CAPACITY_ALL_MARKED] * CLUSTER_SIZE * sizeof(atom_mask), &pool);
    s.pairs.atoms =
        download(f, s.pairs.atoms,
                 (size_t)s.capacity[CAPACITY_INNER] * CLUSTER_SIZE * sizeof(list_entry), &pool);
    memset(f->listed, 0, (size_t)f->sys.top.atom_count * (size_t)f->sys.top.atom_count);
    for (int cluster = 0; cluster < (int)clusters; cluster++) {
        read_cluster(f, &s, cluster);
    }
    arena_free(&pool);
}

static bool is_excluded(const molecule *m, int i, int j)
{
    bool excluded = false;
    for (int k = m->type->excluded_start[i]; k < m->type->excluded_start[i + 1]; k++) {
        excluded |= m->first_atom + m->type->excluded[k] == j;
    }
    return excluded;
}

static void check_fresh_list(fixture *f)
{
    read_positions(f);
    stepper_enqueue(&f->s, STEP_PRUNE, (plain_steps){0});
    read_list(f);
    int pairs = 0;
    for (molecule m = {0}; topology_next_molecule(&f->sys.top, &m);) {
        for (int i = m.first_atom; i < m.first_atom + m.type->atom_count; i++) {
            for (int j = 0; j < i; j++) {
                if (nearest_distance(&f->sys.box, f->x[i], f->x[j]) < f->plan.inner_radius - 1e-5) {
                    assert_int_equal(f->listed[i * f->sys.top.atom_count + j],
                                     is_excluded(&m, i - m.first_atom, j) ? AS_EXCLUDED : AS_PLAIN);
                    pairs++;
                }
            }
        }
    }
    assert_true(pairs > 10 * f->sys.top.atom_count);
}

/* The example in other boxes, as a gas of rigid molecules that may overlap. */
static void every_pair_in_range_is_listed_once(void **state)
{
    const periodic_box boxes[] = {
        box_of(vec3_of(4.4F, 0, 0), vec3_of(0, 4.4F, 0), vec3_of(2.2F, 2.2F, 4.2F)),
        box_of(vec3_of(4.5F, 0, 0), vec3_of(-2.25F, 4.2F, 0), vec3_of(2.25F, -2.1F, 4.3F)),
        box_of(vec3_of(30, 0, 0), vec3_of(0, 4.3F, 0), vec3_of(0, 0, 50)),
    };
    for (int b = 0; b < LENGTH(boxes); b++) {
        fixture f = {0};
        error err = {0};
        assert_true(tpr_read(((arguments *)*state)->input, &f.sys, &err));
        for (int i = 0; i < f.sys.top.atom_count; i++) {
            f.sys.x[i] = vec3_sub(f.sys.x[i], vec3_of(1.3F, 2, 0.7F));
        }
        f.sys.box = boxes[b];
        start(&f, *state);
        check_fresh_list(&f);
        finish(&f);
    }
}

/* The magnitude of the energy of the pairs that are inside the cut-off but not in the list. */
static double missed_energy(fixture *f, const topology_atom *const *atoms)
{
    const double rc = f->sys.settings.rvdw;
    const double k_rf = f->s.e.s.model.k_rf;
    double missed = 0;
    for (int i = 0; i < f->sys.top.atom_count; i++) {
        for (int j = 0; j < i; j++) {
            const bool listed = f->listed[i * f->sys.top.atom_count + j];
            const double r = listed ? rc : nearest_distance(&f->sys.box, f->x[i], f->x[j]);
            if (r < rc) {
                const double *c =
                    topology_lennard_jones(&f->sys.top, atoms[i]->lj_type, atoms[j]->lj_type);
                missed += fabs(c[0] * (pow(r, -6) - pow(rc, -6))) +
                          fabs(COULOMB_CONSTANT * atoms[i]->charge * atoms[j]->charge *
                               (1 / r - 1 / rc + k_rf * (r * r - rc * rc)));
            }
        }
    }
    return missed;
}

/* With a reaction field, whose potential is far from flat at the cut-off, and at the oldest step of
 * each inner list. No cancellation between pairs is allowed for. */
static void missed_pairs_stay_within_the_tolerance(void **state)
{
    fixture f = {0};
    error err = {0};
    assert_true(tpr_read(((arguments *)*state)->input, &f.sys, &err));
    f.sys.settings.choices[CHOICE_COULOMB] = COULOMB_FIELD;
    start(&f, *state);
    const topology_atom **atoms =
        ARENA_NEW(&f.sys.memory, const topology_atom *, f.sys.top.atom_count);
    for (molecule m = {0}; topology_next_molecule(&f.sys.top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            atoms[m.first_atom + i] = &m.type->atoms[i];
        }
    }
    assert_true(f.plan.search_interval >= 50 && f.plan.prune_interval > 1);
    double missed = 0;
    int steps = 0;
    for (; steps + f.plan.prune_interval <= f.plan.search_interval;
         steps += f.plan.prune_interval) {
        stepper_enqueue(&f.s, STEP_PRUNE, (plain_steps){.count = f.plan.prune_interval - 2});
        read_positions(&f);
        read_list(&f);
        missed += missed_energy(&f, atoms);
        stepper_enqueue(&f.s, 0, (plain_steps){0});
    }
    const double drift = missed / (steps * f.sys.settings.dt * f.sys.top.atom_count);
    print_message("missed pairs: %.2g kJ/mol/ps an atom\n", drift);
    assert_true(drift > 0 && drift < f.sys.settings.drift_tolerance);
    finish(&f);
}

/* Atoms that move far beyond the plan bring more into range than the search has left room for. */
static void pruning_keeps_to_the_room_of_a_trimmed_list(void **state)
{
    fixture f = {0};
    error err = {0};
    assert_true(tpr_read(((arguments *)*state)->input, &f.sys, &err));
    start(&f, *state);
    read_positions(&f);
    f.s.e.s.inner_radius = 2 * f.s.e.s.outer_radius;
    engine_note_change(&f.s.e);
    stepper_enqueue(&f.s, STEP_PRUNE, (plain_steps){0});
    read_list(&f);
    const int atoms = f.sys.top.atom_count;
    for (int i = 0; i < atoms; i++) {
        for (int j = 0; j < i; j++) {
            const double r = nearest_distance(&f.sys.box, f.x[i], f.x[j]);
            assert_true(r >= f.plan.outer_radius || f.listed[i * atoms + j] > 0);
        }
    }
    finish(&f);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    arguments args = {argv[1], strcmp(argv[2], "gpu") == 0, false};
    arguments trimmed = {args.input, args.on_gpu, true};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_pair_in_range_is_listed_once, &args),
        cmocka_unit_test_prestate(missed_pairs_stay_within_the_tolerance, &args),
        cmocka_unit_test_prestate(every_pair_in_range_is_listed_once, &trimmed),
        cmocka_unit_test_prestate(missed_pairs_stay_within_the_tolerance, &trimmed),
        cmocka_unit_test_prestate(pruning_keeps_to_the_room_of_a_trimmed_list, &trimmed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
