#include "forces/plumed/session.h"

#include "base/path.h"
#include "base/units.h"
#include "formats/file_lock.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* PLUMED does not tell the factor by which it multiplies the forces and the virial that it is
 * given. So one element of the virial is given as this, beside which nothing that PLUMED adds
 * counts. */
static const double probe = 0x1p200;

/* PLUMED would take a folder for an empty input. */
static bool check_input(const char *path, error *err)
{
    struct stat info;
    const bool is_folder = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    return (!is_folder && access(path, R_OK) == 0) ||
           error_set(err, STATUS_BAD_INPUT, "cannot read %s, the input of -plumed: %s", path,
                     strerror(is_folder ? EISDIR : errno));
}

bool session_open(session *s, const md_system *sys, const run_options *options, error *err)
{
    const int count = sys->top.atom_count;
    *s = (session){.options = options,
                   .atom_count = count,
                   .time_step = sys->settings.dt,
                   .kt = BOLTZMANN * sys->settings.constant_temperature};
    s->log_path = path_from(&s->pool, options->folder ? options->folder : ".", "PLUMED.OUT");
    s->masses = ARENA_NEW(&s->pool, double, count);
    s->charges = ARENA_NEW(&s->pool, double, count);
    s->x = arena_alloc(&s->pool, (size_t)count, sizeof *s->x);
    s->f = arena_alloc(&s->pool, (size_t)count, sizeof *s->f);
    for (molecule m = {0}; topology_next_molecule(&sys->top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            s->masses[m.first_atom + i] = m.type->atoms[i].mass;
            s->charges[m.first_atom + i] = m.type->atoms[i].charge;
        }
    }
    return kernel_open(&s->kernel, options->plumed_kernel, err) &&
           check_input(options->plumed, err) &&
           folder_thread_start(&s->thread, options->folder, err);
}

static void close_kernel(void *kernel)
{
    kernel_close(kernel);
}

void session_close(session *s)
{
    folder_thread_run(&s->thread, close_kernel, &s->kernel);
    folder_thread_stop(&s->thread);
    if (s->log) {
        fclose(s->log);
    }
    arena_free(&s->pool);
}

typedef struct {
    plumed_kernel *kernel;
    const char *key;
    const void *value;
} command;

static void give_command(void *argument)
{
    const command *c = argument;
    kernel_command(c->kernel, c->key, c->value);
}

/* For a command in which PLUMED may open files. */
static void command_in_folder(session *s, const char *key)
{
    folder_thread_run(&s->thread, give_command, &(command){&s->kernel, key, NULL});
}

static bool open_log(session *s, bool resumes, error *err)
{
    if (!resumes && !file_back_up(s->log_path, s->options->most_backups, err)) {
        return false;
    }
    s->log = fopen(s->log_path, "ae");
    s->log_start = s->log ? ftell(s->log) : 0;
    return s->log || file_lock_fail("write", s->log_path, err);
}

bool session_start(session *s, bool resumes, error *err)
{
    if (!open_log(s, resumes, err)) {
        return false;
    }
    const char *input = s->options->plumed;
    plumed_kernel *k = &s->kernel;
    kernel_command(k, "setRealPrecision", &(int){sizeof(double)});
    kernel_command(k, "setMDEngine", "sundog");
    kernel_command(k, "setLog", s->log);
    kernel_command(k, "setPlumedDat", s->options->folder ? path_resolve(&s->pool, input) : input);
    kernel_command(k, "setNatoms", &s->atom_count);
    kernel_command(k, "setTimestep", &s->time_step);
    if (s->kt > 0) {
        kernel_command(k, "setKbT", &s->kt);
    }
    kernel_command(k, "setRestart", &(int){resumes});
    command_in_folder(s, "init");
    /* PLUMED flushes its files only in a step in which an action is due. This one does nothing. */
    kernel_command(k, "readInputLine", "DEBUG STRIDE=1");
    kernel_command(k, "setStopFlag", &s->stop_flag);
    fflush(s->log);
    return !k->has_failed ||
           error_set(err, STATUS_BAD_INPUT, "PLUMED rejects %s: %s", input, k->complaint);
}

bool session_log_mentions(const session *s, const char *phrase)
{
    FILE *log = fopen(s->log_path, "re");
    if (!log) {
        return false;
    }
    bool is_found = false;
    char line[1024];
    for (fseek(log, s->log_start, SEEK_SET); !is_found && fgets(line, sizeof line, log);) {
        is_found = strstr(line, phrase) != NULL;
    }
    fclose(log);
    return is_found;
}

static bool check_step(const session *s, int64_t step, error *err)
{
    return !s->kernel.has_failed ||
           error_set(err, STATUS_FAILED, "step %" PRId64 ": PLUMED: %s", step, s->kernel.complaint);
}

bool session_prepare(session *s, int64_t step, error *err)
{
    plumed_kernel *k = &s->kernel;
    int needs_energy = 0;
    kernel_command(k, "setStepLong", &(long){step});
    kernel_command(k, "prepareDependencies", NULL);
    kernel_command(k, "isEnergyNeeded", &needs_energy);
    kernel_command(k, "createFullList", &s->request.count);
    kernel_command(k, "getFullList", &s->wanted);
    s->request.needs_energy = needs_energy != 0;
    return check_step(s, step, err);
}

static void show(session *s, const bias_view *view)
{
    for (int i = 0; i < view->count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            s->x[view->atoms[i]][axis] = vec3_at(view->x[i], axis);
            s->f[view->atoms[i]][axis] = 0;
        }
    }
    s->box = matrix_of_box(&view->box);
    s->virial = (matrix){.m[0][1] = s->request.needs_energy ? probe : 0};
    plumed_kernel *k = &s->kernel;
    kernel_command(k, "setPositions", s->x);
    kernel_command(k, "setMasses", s->masses);
    kernel_command(k, "setCharges", s->charges);
    kernel_command(k, "setBox", s->box.m);
    kernel_command(k, "setForces", s->f);
    kernel_command(k, "setVirial", s->virial.m);
    if (s->request.needs_energy) {
        kernel_command(k, "setEnergy", &view->energy);
    }
}

/* Returns whether all is finite. */
static bool read_result(const session *s, bias_result *result, atom_force *forces)
{
    *result = (bias_result){.factor = 1, .asks_to_stop = s->stop_flag != 0};
    result->virial = matrix_add_scaled((matrix){0}, 0.5, &s->virial);
    if (s->request.needs_energy) {
        result->factor = s->virial.m[0][1] / probe;
        result->virial.m[0][1] = result->virial.m[1][0];
    }
    bool is_finite = isfinite((float)result->factor);
    for (int k = 0; k < 9; k++) {
        is_finite &= isfinite((float)result->virial.m[k / 3][k % 3]) != 0;
    }
    for (int i = 0; i < s->request.count; i++) {
        const double *f = s->f[s->wanted[i]];
        const atom_force force = {vec3_of((float)f[0], (float)f[1], (float)f[2]), s->wanted[i]};
        if (f[0] != 0 || f[1] != 0 || f[2] != 0) {
            forces[result->count++] = force;
            is_finite &= isfinite(force.f.x + force.f.y + force.f.z) != 0;
        }
    }
    return is_finite;
}

bool session_calculate(session *s, int64_t step, const bias_view *view, step_taking taking,
                       bias_result *result, atom_force *forces, error *err)
{
    show(s, view);
    s->stop_flag = 0;
    kernel_command(&s->kernel, "doCheckPoint", &(int){taking == TAKE_AND_SAVE});
    kernel_command(&s->kernel, "shareData", NULL);
    command_in_folder(s, taking == TAKE_NOTHING ? "performCalcNoUpdate" : "performCalc");
    return check_step(s, step, err) &&
           (read_result(s, result, forces) ||
            error_set(err, STATUS_FAILED,
                      "step %" PRId64 ": the forces that PLUMED finds for %s are not finite", step,
                      s->options->plumed));
}

bool session_finish(session *s, error *err)
{
    command_in_folder(s, "runFinalJobs");
    return !s->kernel.has_failed ||
           error_set(err, STATUS_FAILED, "PLUMED, at the end of the run: %s", s->kernel.complaint);
}
