/* Counts a program's calls of the CUDA driver, through which the runtime and cuFFT go too. Name
 * this library in CUDA_INJECTION64_PATH, and each process writes cuda_calls.PROGRAM.PID. */
#include <cupti.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_FUNCTIONS = 4096 };

static struct {
    const char *name;
    long count;
} calls[MOST_FUNCTIONS];

static void CUPTIAPI on_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *details)
{
    (void)user;
    (void)domain;
    const CUpti_CallbackData *call = details;
    if (call->callbackSite == CUPTI_API_ENTER && id < MOST_FUNCTIONS) {
        calls[id].name = call->functionName;
        __atomic_fetch_add(&calls[id].count, 1, __ATOMIC_RELAXED);
    }
}

static void report(void)
{
    char path[64];
    snprintf(path, sizeof path, "cuda_calls.%.32s.%d", program_invocation_short_name,
             (int)getpid());
    FILE *out = fopen(path, "we");
    for (int id = 0; out && id < MOST_FUNCTIONS; id++) {
        if (calls[id].count > 0) {
            fprintf(out, "%s %ld\n", calls[id].name, calls[id].count);
        }
    }
    if (out) {
        fclose(out);
    }
}

/* The driver calls this when it loads the library. */
int InitializeInjection(void);

int InitializeInjection(void)
{
    CUpti_SubscriberHandle subscriber;
    return cuptiSubscribe(&subscriber, on_call, NULL) == CUPTI_SUCCESS &&
           cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS &&
           atexit(report) == 0;
}
