#include "forces/plumed/kernel.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define REMEDY                                                                                     \
    "Install PLUMED, for example with conda install -c conda-forge plumed, and set PLUMED_KERNEL " \
    "to the path of its lib/libplumedKernel.so"

typedef struct {
    void *context;
    void (*handle)(void *context, int code, const char *text, const void *details);
} exception_handler;

/* The start of the library's plumed_symbol_table. Later versions only add to its end. */
struct kernel_functions {
    int version;
    void *(*create)(void);
    void (*command_that_throws)(void *instance, const char *key, const void *value);
    void (*destroy)(void *instance);
    void (*command)(void *instance, const char *key, const void *value, exception_handler handler);
};

/* The first with `command`, which came with PLUMED 2.5. */
enum { OLDEST_TABLE = 2 };

bool kernel_open(plumed_kernel *kernel, const char *path, error *err)
{
    if (!path) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-plumed needs PLUMED's library, but PLUMED_KERNEL is not set. " REMEDY);
    }
    /* A PLUMED that was built with another MPI must find that one's functions, and not ours.
     * AddressSanitizer forbids such binding. */
    const int binding = dlsym(RTLD_DEFAULT, "__asan_init") ? 0 : RTLD_DEEPBIND;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE | binding);
    if (!library) {
        const char *why = dlerror();
        return error_set(
            err, STATUS_BAD_INPUT, "cannot load PLUMED_KERNEL: %s. %s", why,
            strstr(why, "libstdc++")
                ? "Set LD_PRELOAD to the path of the libstdc++.so.6 that came with PLUMED"
                : REMEDY);
    }
    const struct kernel_functions *functions = dlsym(library, "plumed_symbol_table");
    dlclose(library);
    if (!functions || functions->version < OLDEST_TABLE) {
        return error_set(
            err, STATUS_BAD_INPUT,
            "PLUMED_KERNEL is %s, which is not the kernel of PLUMED 2.5 or later. " REMEDY, path);
    }
    *kernel = (plumed_kernel){functions, .instance = functions->create()};
    return kernel->instance || error_set(err, STATUS_FAILED, "out of memory, starting PLUMED");
}

void kernel_close(plumed_kernel *kernel)
{
    if (kernel->instance) {
        kernel->functions->destroy(kernel->instance);
        kernel->instance = NULL;
    }
}

/* A place in PLUMED's source, as "(core/Action.cpp:242) void ...", or a banner. */
static bool is_for_developers(const char *line, size_t length)
{
    const char *close = memchr(line, ')', length);
    return (line[0] == '(' && close && isdigit((unsigned char)close[-1])) ||
           strncmp(line, "+++ PLUMED", 10) == 0 || strncmp(line, "+++ message", 11) == 0 ||
           strncmp(line, "The above exception", 19) == 0;
}

static void keep_complaint(void *context, int code, const char *text, const void *details)
{
    (void)code;
    (void)details;
    plumed_kernel *kernel = context;
    kernel->has_failed = true;
    for (const char *line = text ? text : ""; *line;) {
        const size_t length = strcspn(line, "\n");
        const size_t used = strlen(kernel->complaint);
        if (length > 0 && !is_for_developers(line, length)) {
            snprintf(kernel->complaint + used, sizeof kernel->complaint - used, "%s%.*s",
                     used > 0 ? " " : "", (int)length, line);
        }
        line += length;
        line += strspn(line, "\n ");
    }
    text_make_printable(kernel->complaint);
}

void kernel_command(plumed_kernel *kernel, const char *key, const void *value)
{
    if (!kernel->has_failed) {
        kernel->functions->command(kernel->instance, key, value,
                                   (exception_handler){kernel, keep_complaint});
    }
}
