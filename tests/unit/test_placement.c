/* Placement on described machines. The answers are worked values. */
#include "check.h"
#include "parallel/placement.h"

#include <hwloc/glibc-sched.h>
#include <string.h>

/* Sockets of CPUs 0-7 and 8-15. */
#define TWO_SOCKETS "pack:2 numa:1 core:8 pu:1"
/* Numbered as Linux does: the siblings of 0-3 and 4-7 are 8-11 and 12-15. */
#define WITH_SMT "pack:2 numa:1 core:4 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)"
/* Each socket has two NUMA nodes of four CPUs. */
#define FOUR_NUMA "pack:2 numa:2 core:4 pu:1"
/* Each socket has two NUMA nodes with the same CPUs, as with high-bandwidth memory. */
#define TWO_MEMORIES "pack:2 [numa] [numa] core:8 pu:1"
/* What hwloc finds if the system tells only the number of CPUs. */
#define NO_CORES "pu:16"

enum { MOST_PLACED = 20 };

/* Lists have a word for each rank or GPU. */
typedef struct {
    const char *machine;
    int ranks;
    const char *allowed; /* one word serves all ranks; NULL is 0-15 */
    const char *gpus;    /* the CPUs beside each, or ? */
    int shown;           /* if not 0, each rank sees only so many, as a launcher assigns them */
    const char *gpu_id;
    int threads;
    pin_choice pin;
    bool progress, openmp_binds;
} scene;

typedef struct {
    hwloc_topology_t topology;
    rank_view ranks[MOST_PLACED];
    run_options options;
    placement_request request;
} stage;

static int count_words(const char *words)
{
    int count = words != NULL;
    for (const char *c = words; c && *c; c++) {
        count += *c == ' ';
    }
    return count;
}

static cpu_set_t nth_set(const char *words, int n)
{
    for (int skip = n % int_max(count_words(words), 1); skip > 0; skip--) {
        words = strchr(words, ' ') + 1;
    }
    char word[64];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(words, " "), words);
    hwloc_bitmap_t bits = hwloc_bitmap_alloc();
    assert_true(word[0] == '?' || hwloc_bitmap_list_sscanf(bits, word) == 0);
    cpu_set_t set;
    hwloc_cpuset_to_glibc_sched_affinity(NULL, bits, &set, sizeof set);
    hwloc_bitmap_free(bits);
    return set;
}

static stage *set_up(scene s)
{
    stage *made = calloc(1, sizeof *made);
    assert_non_null(made);
    assert_int_equal(hwloc_topology_init(&made->topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(made->topology, s.machine), 0);
    assert_int_equal(hwloc_topology_load(made->topology), 0);
    const int gpus = count_words(s.gpus);
    for (int rank = 0; rank < s.ranks; rank++) {
        rank_view *view = &made->ranks[rank];
        view->allowed = nth_set(s.allowed ? s.allowed : "0-15", rank);
        view->writes = rank == 0;
        view->gpu_count = s.shown ? s.shown : gpus;
        const int first = s.shown ? rank * gpus / s.ranks / s.shown * s.shown : 0;
        for (int gpu = 0; gpu < view->gpu_count; gpu++) {
            snprintf(view->gpus[gpu].name, GPU_NAME_SIZE, "%d", first + gpu);
            view->gpus[gpu].near = nth_set(s.gpus, first + gpu);
        }
    }
    made->options.pin = s.pin;
    for (const char *id = s.gpu_id; id && *id; id++) {
        made->options.gpus[made->options.gpu_count++] = *id - '0';
    }
    made->request =
        (placement_request){&made->options, gpus > 0, s.threads, s.progress, s.openmp_binds};
    return made;
}

static void tear_down(stage *made)
{
    hwloc_topology_destroy(made->topology);
    free(made);
}

static rank_place place_of(const stage *made, int ranks, int rank)
{
    rank_place place;
    assert_true(placement_choose(made->topology, &(node_view){made->ranks, ranks, rank},
                                 &made->request, &place));
    return place;
}

/* For each rank: its GPU or its number of threads, a colon, and its CPUs, or - if it is not pinned.
 */
static void expect(scene s, const char *wanted)
{
    stage *made = set_up(s);
    char text[512] = "";
    for (int rank = 0; rank < s.ranks; rank++) {
        const rank_place place = place_of(made, s.ranks, rank);
        char said[256] = "";
        FILE *out = fmemopen(said, sizeof said, "w");
        placement_print(out, &place);
        fclose(out);
        char own[64] = "-";
        char others[64] = "";
        sscanf(said, "pinned to %*s %63s with %*s %63s", own, others);
        own[strlen(own) - (others[0] != 0)] = '\0';
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%d:%s%s%s", rank ? " " : "",
                 s.gpus ? place.gpu : place.threads, own, others[0] ? "+" : "", others);
        if (s.gpus && !s.shown) {
            const int early =
                gpu_assign_early(made->topology, &made->ranks[rank], rank, s.ranks, &made->options);
            assert_true(early == place.gpu || (early < 0 && s.allowed && !s.gpu_id));
        }
    }
    tear_down(made);
    assert_string_equal(text, wanted);
}

#define EXPECT(wanted, ...) expect((scene){.machine = __VA_ARGS__}, wanted)

static void gpu_ranks_get_whole_cores_beside_their_gpus(void **state)
{
    (void)state;
    EXPECT("0:0-3 1:4-7 2:8-11 3:12-15", TWO_SOCKETS, 4, .gpus = "0-7 0-7 8-15 8-15",
           .progress = true);
    EXPECT("0:8-15 1:0-7", TWO_SOCKETS, 2, .gpus = "8-15 0-7", .progress = true);
    EXPECT("0:8-11 1:12-15", TWO_SOCKETS, 2, .gpus = "8-15 8-15", .progress = true);
    EXPECT("0:0-1,8-9 1:2-3,10-11", WITH_SMT, 2, .gpus = "0-3,8-11 0-3,8-11");
    EXPECT("0:0-3 0:4-7 1:8-11 1:12-15", TWO_SOCKETS, 4, .gpus = "0-7 8-15", .progress = true);
    EXPECT("0:4-7", FOUR_NUMA, 1, .gpus = "4-7");
}

static void room_for_the_threads_comes_before_nearness(void **state)
{
    (void)state;
    EXPECT("0:0-3 1:4-7", FOUR_NUMA, 2, .gpus = "4-7 4-7", .progress = true);
    EXPECT("0:0-3 1:4-7 2:8-11 3:12-15", TWO_SOCKETS, 4, .gpus = "0-7 0-7 0-7 0-7",
           .progress = true);
    EXPECT("0:0-2 1:3-4", TWO_SOCKETS, 2, "0-4", "0-7 8-15", .progress = true);
    EXPECT("0:- 1:-", TWO_SOCKETS, 2, "0-3", "0-7 8-15", .progress = true, .pin = PIN_ON);
}

static void unknown_places_are_anywhere(void **state)
{
    (void)state;
    EXPECT("0:0-7 1:8-15", TWO_SOCKETS, 2, .gpus = "? ?", .progress = true);
    EXPECT("0:0-7 1:8-15", TWO_SOCKETS, 2, .gpus = "? 0-7", .progress = true);
    EXPECT("0:8-15 1:0-7", NO_CORES, 2, .gpus = "8-15 0-7");
    EXPECT("8:0-7 8:8-15", NO_CORES, 2);
}

static void cpus_that_the_topology_lacks_are_used_but_not_pinned(void **state)
{
    (void)state;
    EXPECT("8:- 8:-", "core:4 pu:1", 2, .pin = PIN_ON);
    EXPECT("4:- 4:-", "core:4 pu:1", 2, "8-15", .progress = true);
    EXPECT("0:- 1:-", "core:4 pu:1", 2, .gpus = "0-7 8-15");
}

static void bound_ranks_take_near_gpus_evenly(void **state)
{
    (void)state;
    const char *four = "0-7 0-7 8-15 8-15";
    EXPECT("0:- 2:- 1:- 3:-", TWO_SOCKETS, 4, "0-7 8-15", four, .pin = PIN_ON);
    EXPECT("0:- 2:-", TWO_SOCKETS, 2, "0 8", four);
    EXPECT("2:-", TWO_SOCKETS, 1, "8-15", four);
    EXPECT("0:- 1:- 2:- 3:-", TWO_SOCKETS, 4, "0 1 2 3", four);
    EXPECT("0:- 1:- 3:- 2:-", TWO_SOCKETS, 4, "0 1 2 8", four);
    EXPECT("0:- 1:- 1:-", TWO_SOCKETS, 3, "0 8 9", "0-7 8-15");
    EXPECT("1:- 0:-", FOUR_NUMA, 2, "8-11 0-3", "4-7 12-15");
    EXPECT("1:- 0:-", FOUR_NUMA, 2, "0-3 4-7", "0-3 4-7", .gpu_id = "10");
}

static void ranks_share_out_the_gpus_that_they_see(void **state)
{
    (void)state;
    const char *four = "8-15 8-15 0-7 0-7";
    EXPECT("0:8-11 0:12-15 0:0-3 0:4-7", TWO_SOCKETS, 4, .gpus = four, .shown = 1,
           .progress = true);
    EXPECT("0:8-11 1:12-15 0:0-3 1:4-7", TWO_SOCKETS, 4, .gpus = four, .shown = 2,
           .progress = true);
}

static void a_gpu_that_is_taken_is_kept(void **state)
{
    (void)state;
    stage *made = set_up((scene){TWO_SOCKETS, 2, "0 8", .gpus = "0-7 8-15"});
    made->ranks[0].has_gpu = true;
    made->ranks[0].gpu = 1;
    assert_int_equal(place_of(made, 2, 0).gpu, 1);
    assert_int_equal(place_of(made, 2, 1).gpu, 0);
    tear_down(made);
}

/* With -multidir, it may belong to a run on the CPU. */
static void a_rank_without_gpus_leaves_them_to_the_others(void **state)
{
    (void)state;
    stage *made = set_up((scene){TWO_SOCKETS, 3, .gpus = "0-7 8-15"});
    made->ranks[0].gpu_count = 0;
    assert_int_equal(place_of(made, 3, 1).gpu, 0);
    assert_int_equal(place_of(made, 3, 2).gpu, 1);
    tear_down(made);
}

static void options_decide_whether_to_pin(void **state)
{
    (void)state;
    EXPECT("0:- 1:-", TWO_SOCKETS, 2, .gpus = "0-7 8-15", .pin = PIN_OFF);
    EXPECT("0:-", TWO_SOCKETS, 1, .gpus = "0-7 8-15");
    EXPECT("0:- 1:-", TWO_SOCKETS, 2, .gpus = "0-7 8-15", .threads = 2);
    EXPECT("1:- 1:-", TWO_SOCKETS, 2, .gpus = "0-7 8-15", .gpu_id = "1");
    EXPECT("1:8-15", TWO_SOCKETS, 1, .gpus = "0-7 8-15", .gpu_id = "1", .pin = PIN_ON);
    EXPECT("9:0-15", TWO_SOCKETS, 1, .gpus = "0-7", .gpu_id = "9", .pin = PIN_ON);
    EXPECT("8:- 8:-", TWO_SOCKETS, 2, .pin = PIN_OFF);
    EXPECT("4:- 4:-", TWO_SOCKETS, 2, .threads = 4);
    EXPECT("5:- 5:- 5:-", TWO_SOCKETS, 3);
    EXPECT("9:- 9:-", TWO_SOCKETS, 2, .threads = 9, .pin = PIN_ON);
    EXPECT("8:- 8:-", TWO_SOCKETS, 2, .pin = PIN_ON, .openmp_binds = true);
    EXPECT("2:- 2:-", TWO_SOCKETS, 2, "0-1 8-9", .pin = PIN_ON);
    EXPECT("1:- 1:- 1:-", TWO_SOCKETS, 3, "0-1", .pin = PIN_ON);
}

static void threads_take_cores_before_siblings(void **state)
{
    (void)state;
    EXPECT("8:0-3,8-11 8:4-7,12-15", WITH_SMT, 2);
    EXPECT("8:0-7+8-15", WITH_SMT, 1, .threads = 8, .pin = PIN_ON);
    EXPECT("5:0-3,8+9-11 5:4-7,12+13-15", WITH_SMT, 2, .threads = 5, .pin = PIN_ON);
    EXPECT("1:0 1:8 1:1 1:9", WITH_SMT, 4, "0-1,8-9");
    EXPECT("1:0 1:8 1:1+9", WITH_SMT, 3, "0-1,8-9", .pin = PIN_ON);
}

static void a_rank_stays_together(void **state)
{
    (void)state;
    EXPECT("3:0-2+3 3:4-6+7 3:8-10+11", FOUR_NUMA, 3, .threads = 3, .pin = PIN_ON);
    EXPECT("6:0-5+6-7 6:8-13+14-15", FOUR_NUMA, 2, .threads = 6, .pin = PIN_ON);
    EXPECT("5:0-4 5:5-9 5:10-14+15", FOUR_NUMA, 3, .pin = PIN_ON);
    EXPECT("2:6-7 2:8-9 2:10-11", TWO_SOCKETS, 3, "6-11");
    EXPECT("4:8-11+12-13", TWO_SOCKETS, 1, "6-13", .threads = 4, .pin = PIN_ON);
}

static void the_progress_thread_gets_a_core(void **state)
{
    (void)state;
    EXPECT("7:0-6+7 7:8-14+15", TWO_SOCKETS, 2, .progress = true);
    EXPECT("6:0-2,8-10+3,11 6:4-6,12-14+7,15", WITH_SMT, 2, .progress = true);
    EXPECT("1:0+8 1:1+9", WITH_SMT, 2, "0-1,8-9", .progress = true);
    EXPECT("8:0-7 8:8-15", TWO_SOCKETS, 2, .threads = 8, .progress = true);
    EXPECT("1:0 1:1", TWO_SOCKETS, 2, "0-1", .progress = true);
    EXPECT("3:- 3:-", TWO_SOCKETS, 2, "0-3 8-11", .progress = true);
}

static void check_apart(const stage *made, int ranks)
{
    cpu_set_t taken;
    CPU_ZERO(&taken);
    for (int rank = 0; rank < ranks; rank++) {
        const rank_place place = place_of(made, ranks, rank);
        const bool fits = ranks * place.threads <= CPU_COUNT(&made->ranks[0].allowed);
        assert_int_equal(place.binds, fits ? BIND_THREADS : BIND_NOTHING);
        for (int thread = 0; thread < place.threads && fits; thread++) {
            const size_t cpu = (size_t)place.thread_cpu[thread];
            assert_true(CPU_ISSET(cpu, &made->ranks[0].allowed) && CPU_ISSET(cpu, &place.share));
            assert_false(CPU_ISSET(cpu, &taken));
            assert_false(CPU_COUNT(&place.helpers) == 1 && CPU_ISSET(cpu, &place.helpers));
            CPU_SET(cpu, &taken);
        }
    }
}

static void no_two_threads_share_a_cpu(void **state)
{
    (void)state;
    const char *const machines[] = {WITH_SMT, FOUR_NUMA, "pack:1 core:4 pu:4", NO_CORES,
                                    TWO_MEMORIES};
    const char *const cgroups[] = {"0-15", "1-13", "0,3-5,8,11,14", "7-8"};
    for (int i = 0; i < LENGTH(machines) * LENGTH(cgroups); i++) {
        stage *made = set_up((scene){machines[i / LENGTH(cgroups)], MOST_PLACED,
                                     cgroups[i % LENGTH(cgroups)], .pin = PIN_ON});
        for (int ranks = 1; ranks <= MOST_PLACED; ranks++) {
            for (int variant = 0; variant < 2 * 18; variant++) {
                made->request.threads = variant / 2;
                made->request.has_progress = variant % 2;
                check_apart(made, ranks);
            }
        }
        tear_down(made);
    }
}

/* Each rank's GPUs, when it runs several simulations as threads. */
static void check_divided(scene s, const char *expected)
{
    stage *made = set_up(s);
    int counts[MOST_PLACED];
    for (int rank = 0; rank < s.ranks; rank++) {
        counts[rank] = gpu_count_for_rank(&(node_view){made->ranks, s.ranks, rank}, &made->options);
    }
    arena pool = {0};
    const char *found = "";
    for (int rank = 0; rank < s.ranks; rank++) {
        const node_view parts =
            node_view_divide(&(node_view){made->ranks, s.ranks, rank}, counts, &pool);
        const int *gpu_of = gpu_assign(made->topology, &parts, &made->options, &pool);
        for (int i = 0; i < counts[rank]; i++) {
            found = arena_printf(&pool, "%s%s%d", found, rank > 0 && i == 0 ? " " : "",
                                 gpu_of[parts.own + i]);
        }
    }
    assert_string_equal(found, expected);
    arena_free(&pool);
    tear_down(made);
}

static void ranks_with_threads_divide_all_the_gpus(void **state)
{
    (void)state;
    const char *four = "0-7 0-7 8-15 8-15";
    check_divided((scene){TWO_SOCKETS, 1, .gpus = four}, "0123");
    check_divided((scene){TWO_SOCKETS, 3, .gpus = four}, "0 1 23");
    check_divided((scene){TWO_SOCKETS, 2, "8-15 0-7", .gpus = four}, "23 01");
    check_divided((scene){TWO_SOCKETS, 2, .gpus = four, .shown = 2}, "01 01");
    check_divided((scene){TWO_SOCKETS, 2, .gpus = four, .gpu_id = "310"}, "3 10");
    check_divided((scene){TWO_SOCKETS, 3, .gpus = "0-7 8-15"}, "0 0 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpu_ranks_get_whole_cores_beside_their_gpus),
        cmocka_unit_test(room_for_the_threads_comes_before_nearness),
        cmocka_unit_test(unknown_places_are_anywhere),
        cmocka_unit_test(cpus_that_the_topology_lacks_are_used_but_not_pinned),
        cmocka_unit_test(bound_ranks_take_near_gpus_evenly),
        cmocka_unit_test(ranks_share_out_the_gpus_that_they_see),
        cmocka_unit_test(ranks_with_threads_divide_all_the_gpus),
        cmocka_unit_test(a_gpu_that_is_taken_is_kept),
        cmocka_unit_test(a_rank_without_gpus_leaves_them_to_the_others),
        cmocka_unit_test(options_decide_whether_to_pin),
        cmocka_unit_test(threads_take_cores_before_siblings),
        cmocka_unit_test(a_rank_stays_together),
        cmocka_unit_test(the_progress_thread_gets_a_core),
        cmocka_unit_test(no_two_threads_share_a_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
