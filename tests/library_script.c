/* Calls libsundog as its scripts say, for tests/test_library.py.
 *
 *     library_script [mpi] SCRIPT...
 *
 * Each script runs on a thread of its own. A line has tabs between its words: a simulation's
 * letter, a call, and its arguments. For each, a line is printed: the letter, the call, the status,
 * and the error or the result. */
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sundog.h>
#include <unistd.h>

enum { MOST_WORDS = 64, MOST_SCRIPTS = 8 };

typedef struct {
    sundog_sim *sim;
    char letter;
    bool is_to_stop;
} simulation;

static simulation simulations[26];
static MPI_Comm world = MPI_COMM_NULL;
static int rank;
static atomic_long allocations_left = -1;

/* The library takes its host memory from here. */
int posix_memalign(void **memory, size_t alignment, size_t size) // NOLINT(readability-*)
{
    Dl_info caller;
    const bool counts = allocations_left >= 0 && dladdr(__builtin_return_address(0), &caller) &&
                        strstr(caller.dli_fname, "libsundog");
    *memory = counts && allocations_left-- == 0 ? NULL : memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

static void print_message(void *context, sundog_message_kind kind, const char *text)
{
    text += strspn(text, "\n");
    printf("%c\tmessage\t%d\t%.*s\n", ((const simulation *)context)->letter, (int)kind,
           (int)strcspn(text, "\n"), text);
}

static bool should_stop(void *context)
{
    return ((const simulation *)context)->is_to_stop;
}

/* The words are the folder, the input and the options. */
static sundog_status create(simulation *s, char **words)
{
    const sundog_config config = {words[1],
                                  words[0],
                                  (const char *const *)words + 2,
                                  world == MPI_COMM_NULL ? NULL : &world,
                                  {print_message, NULL, should_stop, s}};
    s->is_to_stop = false;
    return sundog_create(&config, &s->sim);
}

/* A file has the box, and then the positions and the velocities; or only the forces. The last rank
 * writes it, to show that it has the result too. */
static void save(const char *path, const void *box, const float *vectors, size_t count)
{
    int ranks = 1;
    if (world != MPI_COMM_NULL) {
        MPI_Comm_size(world, &ranks);
    }
    FILE *file = rank == ranks - 1 ? fopen(path, "wb") : NULL;
    if (file) {
        fwrite(box, sizeof(double), box != vectors ? 9 : 0, file);
        fwrite(vectors, sizeof(float), count, file);
        fclose(file);
    }
}

static sundog_status set(sundog_sim *sim, const char *path, sundog_state *state)
{
    FILE *file = fopen(path, "rb");
    const size_t count = 6 * (size_t)state->atoms;
    if (!file || fread(state->box, sizeof(double), 9, file) != 9 ||
        fread(state->positions, sizeof(float), count, file) != count) {
        abort();
    }
    fclose(file);
    return sundog_set_state(sim, state);
}

static sundog_status evaluate(sundog_sim *sim, const char *path, const sundog_state *state,
                              FILE *result)
{
    sundog_evaluation found = {.forces = state->positions};
    const sundog_status status = sundog_evaluate(sim, &found);
    if (status == SUNDOG_OK) {
        save(path, found.forces, found.forces, 3 * (size_t)state->atoms);
        fprintf(result, "{\"Potential\": %.17g", found.potential);
        for (int i = 0; i < found.term_count; i++) {
            fprintf(result, ", \"%s\": %.17g", found.terms[i].name, found.terms[i].value);
        }
        fputc('}', result);
    }
    return status;
}

static sundog_status call_with_arrays(sundog_sim *sim, const char *call, const char *path,
                                      FILE *result)
{
    sundog_state state = {0};
    sundog_status status = sundog_get_state(sim, &state);
    if (status != SUNDOG_OK) {
        return status;
    }
    state.positions = calloc(6 * (size_t)state.atoms, sizeof(float));
    state.velocities = state.positions + 3 * (size_t)state.atoms;
    if (strcmp(call, "set") == 0) {
        status = set(sim, path, &state);
    } else if (strcmp(call, "evaluate") == 0) {
        status = evaluate(sim, path, &state, result);
    } else if ((status = sundog_get_state(sim, &state)) == SUNDOG_OK) {
        save(path, state.box, state.positions, 6 * (size_t)state.atoms);
        fprintf(result, "{\"step\": %lld, \"time\": %.17g}", (long long)state.step, state.time);
    }
    free(state.positions);
    return status;
}

/* Returns the status that all these calls agree on, or SUNDOG_FAILED. */
static sundog_status pass_null(sundog_sim *sim)
{
    sundog_sim *other = NULL;
    const sundog_status status = sundog_create(NULL, &other);
    sundog_destroy(other);
    return sundog_create(&(sundog_config){0}, NULL) == status &&
                   sundog_get_state(sim, NULL) == status && sundog_set_state(sim, NULL) == status &&
                   sundog_evaluate(sim, NULL) == status
               ? status
               : SUNDOG_FAILED;
}

static sundog_status make_call(simulation *s, const char *call, char **words, FILE *result)
{
    const long number = words[0] ? strtol(words[0], NULL, 10) : 0;
    if (strcmp(call, "destroy") == 0) {
        sundog_destroy(s->sim);
        s->sim = NULL;
    } else if (strcmp(call, "stop") == 0) {
        s->is_to_stop = true;
    } else if (strcmp(call, "chdir") == 0) {
        return words[0] && chdir(words[0]) == 0 ? SUNDOG_OK : SUNDOG_FAILED;
    } else if (strcmp(call, "null") == 0) {
        return pass_null(s->sim);
    } else if (strcmp(call, "exhaust") == 0) { /* after so many allocations; never if negative */
        allocations_left = number;
    } else {
        return strcmp(call, "create") == 0       ? create(s, words)
               : strcmp(call, "enqueue") == 0    ? sundog_enqueue(s->sim, number)
               : strcmp(call, "wait") == 0       ? sundog_wait(s->sim)
               : strcmp(call, "run") == 0        ? sundog_run(s->sim)
               : strcmp(call, "checkpoint") == 0 ? sundog_checkpoint(s->sim)
                                                 : call_with_arrays(s->sim, call, words[0], result);
    }
    return SUNDOG_OK;
}

static void *follow(void *script)
{
    char *rest = script;
    for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
        char *words[MOST_WORDS] = {0};
        for (int count = 0; line && count < MOST_WORDS - 1; count++) {
            words[count] = strsep(&line, "\t");
        }
        if (!words[1]) {
            abort();
        }
        simulation *s = &simulations[words[0][0] - 'a'];
        s->letter = words[0][0];
        char text[4096] = "";
        FILE *result = fmemopen(text, sizeof text, "w");
        const sundog_status status = make_call(s, words[1], words + 2, result);
        fclose(result);
        if (rank == 0) {
            printf("%c\t%s\t%d\t%s\n", s->letter, words[1], (int)status,
                   status == SUNDOG_OK ? text : sundog_error(s->sim));
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    if (argc > 2 && strcmp(argv[1], "mpi") == 0) {
        int provided = 0;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
        world = MPI_COMM_WORLD;
        MPI_Comm_rank(world, &rank);
        follow(argv[2]);
        MPI_Finalize();
        return 0;
    }
    pthread_t threads[MOST_SCRIPTS];
    const int count = argc - 1 < MOST_SCRIPTS ? argc - 1 : MOST_SCRIPTS;
    for (int i = 0; i < count; i++) {
        pthread_create(&threads[i], NULL, follow, argv[i + 1]);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    return 0;
}
