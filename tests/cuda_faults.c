/* Makes a function of the CUDA runtime report a failure, with no harm to the GPU. Name this library
 * in CUDA_INJECTION64_PATH. The function FAULT_CALL then returns the number FAULT_CODE, once for
 * each byte that it can take from the file cuda_faults. */
#include <cupti.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *victim;
static cudaError_t code;

static void CUPTIAPI on_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *details)
{
    (void)user;
    (void)domain;
    (void)id;
    const CUpti_CallbackData *call = details;
    const char *const path = "cuda_faults";
    struct stat file;
    if (call->callbackSite == CUPTI_API_EXIT && strcmp(call->functionName, victim) == 0 &&
        stat(path, &file) == 0 && file.st_size > 0 && truncate(path, file.st_size - 1) == 0) {
        *(cudaError_t *)call->functionReturnValue = code;
    }
}

/* The driver calls this when it loads the library. */
int InitializeInjection(void);

int InitializeInjection(void)
{
    const char *number = getenv("FAULT_CODE");
    code = number ? (cudaError_t)strtol(number, NULL, 10) : cudaErrorUnknown;
    victim = getenv("FAULT_CALL");
    CUpti_SubscriberHandle subscriber;
    return victim && cuptiSubscribe(&subscriber, on_call, NULL) == CUPTI_SUCCESS &&
           cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API) == CUPTI_SUCCESS;
}
