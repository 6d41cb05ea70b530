/* Records when each kernel runs, graphs included, in any CUDA program:
 *
 *     CUDA_INJECTION64_PATH=build/tests/libkernel_trace.so KERNEL_TRACE=/tmp/trace PROGRAM ...
 *
 * Each process writes /tmp/trace.PID, with a start and an end in ns and a name on each line.
 * kernel_times.py summarises such a file. */
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_BYTES = 16 << 20 };

static FILE *trace;

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context;
    (void)stream;
    (void)size;
    CUpti_Activity *record = NULL;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *)record;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
            fprintf(trace, "%llu %llu %s\n", (unsigned long long)kernel->start,
                    (unsigned long long)kernel->end, kernel->name);
        }
    }
    free(buffer);
}

static void finish(void)
{
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    fflush(trace);
}

/* The driver calls this when it loads the library. */
int InitializeInjection(void);

int InitializeInjection(void)
{
    const char *prefix = getenv("KERNEL_TRACE");
    char path[4096];
    snprintf(path, sizeof path, "%s.%d", prefix ? prefix : "trace", (int)getpid());
    trace = fopen(path, "we");
    return trace && cuptiActivityRegisterCallbacks(give_buffer, take_buffer) == CUPTI_SUCCESS &&
           cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS &&
           atexit(finish) == 0;
}
