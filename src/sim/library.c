/* The calls of sundog.h. Each is served within the simulation's memory_guard. */
#include "sim/library.h"

#include "arguments/arguments.h"
#include "arguments/command_line.h"
#include "arguments/refusals.h"
#include "base/words.h"
#include "sim/access.h"
#include "sim/life.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)SUNDOG_STOPPED == STATUS_STOPPED && (int)SUNDOG_BAD_INPUT == STATUS_BAD_INPUT &&
                   (int)SUNDOG_UNSUPPORTED == STATUS_UNSUPPORTED &&
                   (int)SUNDOG_FAILED == STATUS_FAILED,
               "the statuses are the same");

/* What a call needs of the simulation. */
enum { NEEDS_NOTHING = 0, NEEDS_OPEN_FILES = 1, NEEDS_DYNAMICS = 2 | NEEDS_OPEN_FILES };

typedef struct {
    sundog_sim *sim;
    unsigned needs;
    void (*work)(sundog_sim *sim, void *argument);
    void *argument;
} call;

static void serve(void *context)
{
    const call *c = context;
    sundog_sim *sim = c->sim;
    if (sim->device) {
        sim->device->enter(sim->device);
    }
    if (c->needs & NEEDS_OPEN_FILES && sim->has_ended) {
        error_set(&sim->refusal, STATUS_BAD_INPUT, "the run has ended");
    } else if (c->needs == NEEDS_DYNAMICS && preparation_evaluates(&sim->p)) {
        error_set(&sim->refusal, STATUS_BAD_INPUT,
                  "a minimisation or a rerun can only be run as a whole, by sundog_run");
    } else {
        c->work(sim, c->argument);
    }
}

/* Numbers in files and options have decimal points, whatever the caller's locale. */
static bool serve_guarded(call *c)
{
    locale_t callers = uselocale(c->sim->locale);
    const bool has_returned = memory_guard(&c->sim->memory, serve, c, &c->sim->failure);
    uselocale(callers);
    return has_returned;
}

static bool is_given(const void *argument, error *err)
{
    return argument || error_set(err, STATUS_BAD_INPUT, "an argument is NULL");
}

error library_outcome(const sundog_sim *sim)
{
    error none = {0};
    if (!sim) {
        error_set(&none, STATUS_FAILED, "%s", sundog_error(NULL));
    }
    return !sim ? none : sim->failure.code != STATUS_OK ? sim->failure : sim->refusal;
}

/* A stop ends the run, but leaves its state to be read. */
static sundog_status make(call c)
{
    sundog_sim *sim = c.sim;
    if (sim && sim->failure.code <= STATUS_STOPPED) {
        sim->failure = sim->refusal = (error){0};
        sim->is_stranded = !serve_guarded(&c);
    }
    return (sundog_status)library_outcome(sim).code;
}

const char *sundog_error(const sundog_sim *sim)
{
    return !sim                             ? "out of memory, or no simulation was given"
           : sim->failure.code != STATUS_OK ? sim->failure.text
                                            : sim->refusal.text;
}

/* The writer starts just before the first file is touched. */
bool library_has_written(const sundog_sim *sim)
{
    return sim && (sim->had_writer || (sim->out && sim->out->writer));
}

bool library_has_finished(const sundog_sim *sim)
{
    return sim && sim->has_ended && sim->failure.code == STATUS_OK &&
           (sim->loop.result.stopped == STOP_NONE || sim->loop.result.stopped == STOP_PLUMED);
}

bool library_is_stranded(const sundog_sim *sim)
{
    return !sim || sim->is_stranded;
}

static sundog_sim *new_handle(rank_set job)
{
    sundog_sim *sim = calloc(1, sizeof *sim);
    if (sim) {
        sim->memory = (memory_owner)MEMORY_OWNER_START;
        sim->locale = newlocale(LC_ALL_MASK, "C", NULL);
        sim->job = job;
        sim->domains = ranks_alone();
    }
    return sim;
}

static void begin(sundog_sim *sim, void *options)
{
    life_begin(sim, options);
}

sundog_status library_create(const run_options *options, const rank_set *ranks, sundog_sim **sim)
{
    *sim = new_handle(*ranks);
    return make((call){*sim, NEEDS_NOTHING, begin, (void *)options});
}

static bool join_ranks(sundog_sim *sim, const MPI_Comm *given)
{
    int is_started = 0;
    MPI_Initialized(&is_started);
    if (!is_started || *given == MPI_COMM_NULL) {
        return error_set(&sim->failure, STATUS_BAD_INPUT,
                         "a communicator needs MPI_Init first, and may not be null");
    }
    MPI_Comm_dup(*given, &sim->job.comm);
    MPI_Comm_rank(sim->job.comm, &sim->job.rank);
    MPI_Comm_size(sim->job.comm, &sim->job.count);
    sim->owns_job = true;
    return watchdog_read_deadline(&sim->job.deadline, &sim->failure);
}

/* The process is the caller's. */
static bool suits_a_library(const run_options *options, int ranks, error *err)
{
    const char *obstacle =
        options->directory_count > 0 ? "-multidir; create a simulation for each folder"
        : options->ranks > 0 && options->ranks != ranks
            ? "a number of ranks other than its communicator's; for threads use -ntomp"
        : options->pin == PIN_ON ? "-pin on, as it binds no threads"
        : options->niceness != 0 ? "-nice"
                                 : NULL;
    return !obstacle || error_set(err, STATUS_BAD_INPUT, "the library does not take %s", obstacle);
}

/* The caller may change its working directory later. */
static const char *absolute_folder(const char *given, arena *pool, error *err)
{
    char found[PATH_MAX];
    given = given && given[0] ? given : ".";
    if (!realpath(given, found)) {
        error_set(err, STATUS_BAD_INPUT, "cannot use the folder %s: %s", given, strerror(errno));
        return NULL;
    }
    return arena_printf(pool, "%s", found);
}

static bool read_config(sundog_sim *sim, const sundog_config *config, run_options *options)
{
    arena *pool = &sim->pool;
    word_list words = {.pool = pool};
    if (config->input) {
        WORDS_ADD(&words, "-s",
                  arena_printf(pool, "%s%s", config->input[0] == '-' ? "./" : "", config->input));
    }
    for (const char *const *word = config->options; word && *word; word++) {
        words_add(&words, arena_printf(pool, "%s", *word));
    }
    char **argv = (char **)words.words;
    if (command_line_asks_for(OPTION_HELP, words.count, argv) ||
        command_line_asks_for(OPTION_VERSION, words.count, argv)) {
        return error_set(&sim->failure, STATUS_BAD_INPUT,
                         "the library does not take -h or -version");
    }
    const char *folder = absolute_folder(config->folder, pool, &sim->failure);
    if (!folder || !arguments_parse(words.count, argv, folder, pool, options, &sim->failure) ||
        !suits_a_library(options, sim->job.count, &sim->failure)) {
        return false;
    }
    options->pin = PIN_OFF;
    options->started = clock_seconds();
    options->callbacks = config->callbacks;
    options->is_stepped = true;
    return refusals_check(words.count, argv, options, &sim->failure);
}

static void create(sundog_sim *sim, void *argument)
{
    const sundog_config *config = argument;
    run_options options;
    if (is_given(config, &sim->failure) &&
        (!config->communicator || join_ranks(sim, config->communicator))) {
        read_config(sim, config, &options);
    }
    if (ranks_agree(&sim->job, &sim->failure)) {
        life_begin(sim, &options);
    }
}

sundog_status sundog_create(const sundog_config *config, sundog_sim **sim)
{
    if (!sim) {
        return SUNDOG_BAD_INPUT;
    }
    *sim = new_handle(ranks_alone());
    return make((call){*sim, NEEDS_NOTHING, create, (void *)config});
}

static void release(sundog_sim *sim, void *unused)
{
    (void)unused;
    life_release(sim);
}

void sundog_destroy(sundog_sim *sim)
{
    if (sim) {
        serve_guarded(&(call){sim, NEEDS_NOTHING, release, NULL});
        freelocale(sim->locale);
        memory_owner_end(&sim->memory);
        free(sim);
    }
}

static void enqueue(sundog_sim *sim, void *argument)
{
    const int64_t steps = *(const int64_t *)argument;
    loop *l = &sim->loop;
    const int64_t left = l->steps.last - l->pause_step;
    if (steps < 0 || steps > left) {
        error_set(&sim->refusal, STATUS_BAD_INPUT,
                  "%" PRId64 " steps are asked for, but the run has %" PRId64
                  " left; with -nsteps -1 it has no end",
                  steps, left);
    } else {
        life_go_on(sim, loop_enqueue(l, l->pause_step + steps));
    }
}

sundog_status sundog_enqueue(sundog_sim *sim, int64_t steps)
{
    return make((call){sim, NEEDS_DYNAMICS, enqueue, &steps});
}

static void await_files(sundog_sim *sim, bool ok)
{
    if (life_go_on(sim, ok) && !sim->has_ended) {
        outputs_await_all(&sim->domains, sim->out);
        if (sim->out) {
            writer_check(sim->out->writer, &sim->failure);
        }
        life_go_on(sim, ranks_agree(&sim->domains, &sim->failure));
    }
}

static void await(sundog_sim *sim, void *unused)
{
    (void)unused;
    await_files(sim, loop_wait(&sim->loop));
}

sundog_status sundog_wait(sundog_sim *sim)
{
    return make((call){sim, NEEDS_NOTHING, await, NULL});
}

static void run(sundog_sim *sim, void *unused)
{
    (void)unused;
    life_run(sim);
}

sundog_status sundog_run(sundog_sim *sim)
{
    return make((call){sim, NEEDS_OPEN_FILES, run, NULL});
}

static void save(sundog_sim *sim, void *unused)
{
    (void)unused;
    if (life_go_on(sim, loop_wait(&sim->loop)) && !sim->has_ended) {
        await_files(sim, loop_checkpoint(&sim->loop));
    }
}

sundog_status sundog_checkpoint(sundog_sim *sim)
{
    return make((call){sim, NEEDS_DYNAMICS, save, NULL});
}

static void get_state(sundog_sim *sim, void *state)
{
    if (is_given(state, &sim->refusal)) {
        access_get_state(sim, state);
    }
}

sundog_status sundog_get_state(sundog_sim *sim, sundog_state *state)
{
    return make((call){sim, NEEDS_NOTHING, get_state, state});
}

static void set_state(sundog_sim *sim, void *state)
{
    if (is_given(state, &sim->refusal)) {
        access_set_state(sim, state);
    }
}

sundog_status sundog_set_state(sundog_sim *sim, const sundog_state *state)
{
    return make((call){sim, NEEDS_DYNAMICS, set_state, (void *)state});
}

static void evaluate(sundog_sim *sim, void *found)
{
    if (is_given(found, &sim->refusal)) {
        access_evaluate(sim, found);
    }
}

sundog_status sundog_evaluate(sundog_sim *sim, sundog_evaluation *found)
{
    return make((call){sim, NEEDS_NOTHING, evaluate, found});
}
