#include "elastic/agent.h"

#include "elastic/launch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* HOST=JOB, between commas. */
#define OWNERS "SUNDOG_HOSTS"

/* Any other is taken to be MPICH, or derived from it. */
static bool has_open_mpi(int *major)
{
    static const char start[] = "Open MPI v";
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    const bool found = strncmp(version, start, strlen(start)) == 0;
    *major = found ? (int)strtol(version + strlen(start), NULL, 10) : 0;
    return found;
}

/* It cuts the agent's name at spaces, so it finds it by PATH. */
static void instruct_open_mpi(command *what, int major, const char *hosts, const char *folder)
{
    const char *path = getenv("PATH");
    WORDS_ADD(&what->words, "--host", hosts, "--leave-session-attached");
    words_add(&what->settings,
              arena_printf(what->words.pool, "PATH=%s:%s", path ? path : "/usr/bin:/bin", folder));
    if (major < 5) {
        WORDS_ADD(&what->settings, "OMPI_MCA_plm=rsh", "OMPI_MCA_plm_rsh_no_tree_spawn=1",
                  ("OMPI_MCA_plm_rsh_agent=" CONTROL_AGENT));
    } else {
        WORDS_ADD(&what->settings, "PRTE_MCA_plm=ssh", "PRTE_MCA_plm_ssh_no_tree_spawn=1",
                  ("PRTE_MCA_plm_ssh_agent=" CONTROL_AGENT));
    }
}

void agent_use_mpiexec(command *what, const held_node *nodes, int count, int ranks_per_node,
                       const char *folder)
{
    arena *pool = what->words.pool;
    word_list hosts = {.pool = pool};
    word_list owners = {.pool = pool};
    for (int i = 0; i < count; i++) {
        words_add(&hosts, arena_printf(pool, "%s:%d", nodes[i].host, ranks_per_node));
        words_add(&owners, arena_printf(pool, "%s=%s", nodes[i].host, nodes[i].job));
    }
    const control_path agent = control_path_in(folder, CONTROL_AGENT);
    if (symlink(process_self(pool), agent.text) != 0) {
        perror(agent.text); /* and the launch fails */
    }
    what->hides_job = true;
    words_add(&what->settings, arena_printf(pool, OWNERS "=%s", words_join(&owners, ",")));
    launch_use_mpiexec(what, count * ranks_per_node);
    int major = 0;
    if (has_open_mpi(&major)) {
        instruct_open_mpi(what, major, words_join(&hosts, ","), folder);
    } else {
        /* srun passes the environment on, and sets each node's own GPUs in it. */
        WORDS_ADD(&what->words, "-hosts", words_join(&hosts, ","), "-launcher", "ssh",
                  "-launcher-exec", agent.text, "-genvnone");
    }
}

void agent_use_srun(command *what, const held_node *nodes, int count, int ranks_per_node)
{
    arena *pool = what->words.pool;
    word_list hosts = {.pool = pool};
    for (int i = 0; i < count; i++) {
        words_add(&hosts, nodes[i].host);
    }
    int major = 0;
    words_add(&what->defaults,
              has_open_mpi(&major) ? "SLURM_MPI_TYPE=pmix" : "SLURM_MPI_TYPE=pmi2");
    WORDS_ADD(&what->words, "srun", "--export=ALL", "--kill-on-bad-exit", "--whole",
              "--cpu-bind=none", arena_printf(pool, "--nodes=%d", count),
              arena_printf(pool, "--nodelist=%s", words_join(&hosts, ",")),
              arena_printf(pool, "--ntasks=%d", count * ranks_per_node),
              arena_printf(pool, "--ntasks-per-node=%d", ranks_per_node));
}

static const char *owner_of(const char *host, arena *pool)
{
    const char *list = getenv(OWNERS);
    const word_list pairs = words_split(pool, list ? list : "", ",=");
    for (int i = 0; i + 1 < pairs.count; i += 2) {
        if (strcmp(pairs.words[i], host) == 0) {
            return pairs.words[i + 1];
        }
    }
    return NULL;
}

void agent_connect(int argc, char **argv, error *err)
{
    arena pool = {0};
    int at = 0;
    while (at < argc && argv[at][0] == '-') {
        at++;
    }
    const char *job = at < argc ? owner_of(argv[at], &pool) : NULL;
    if (job) {
        word_list line = {.pool = &pool};
        words_add_all(&line, argc - at - 1, argv + at + 1);
        command what = command_new(&pool);
        WORDS_ADD(&what.words, "srun", arena_printf(&pool, "--jobid=%s", job), "--nodes=1",
                  "--ntasks=1", arena_printf(&pool, "--nodelist=%s", argv[at]), "--overlap",
                  "--whole", "--mpi=none", "--cpu-bind=none", "--export=ALL", "--quiet",
                  process_self(&pool), "assist", "enter", words_join(&line, " "));
        process_become(&what);
    }
    error_set(err, STATUS_BAD_INPUT, CONTROL_AGENT " reaches only the hosts of an elastic run");
    arena_free(&pool);
}

void agent_enter(const char *line)
{
    arena pool = {0};
    command what = command_new(&pool);
    what.hides_job = true;
    WORDS_ADD(&what.words, "/bin/sh", "-c", line);
    process_become(&what);
}
