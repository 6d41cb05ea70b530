/* Options, and their names. */
#include "error.h"
#include "rank_info.h"

#include <stdio.h>
#include <string.h>

static const char *const transports[] = {"auto",       "direct",     "nvshmem", "mpi",
                                         "mpi-stream", "mpi-kernel", NULL};
/* In the order of their bits. */
static const char *const switches[] = {"put", "pinned", "bulk", "no-bulk", "wait-value", NULL};

const char *halo_transport_name(halo_transport transport)
{
    return transports[transport];
}

void halo_choice_name(const halo_choice *choice, char name[CHOICE_NAME_BYTES])
{
    const bool mixed = choice->mapper == HALO_TRANSPORT_DIRECT && choice->carrier;
    snprintf(name, CHOICE_NAME_BYTES, "%s%s%s", mixed ? "direct+" : "",
             transports[choice->carrier ? choice->carrier : choice->mapper],
             choice->always_puts ? ",put" : "");
}

halo_status halo_options_check(const halo_options *options)
{
    const int both_bulks = HALO_SWITCH_BULK | HALO_SWITCH_NO_BULK;
    if ((unsigned)options->memory > HALO_MEMORY_DEVICE ||
        (unsigned)options->transport > HALO_TRANSPORT_MPI_KERNEL ||
        (unsigned)options->switches >= 2 * HALO_SWITCH_WAIT_VALUE) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the memory, transport or switches are unknown");
    }
    if (options->fallback &&
        (options->transport != HALO_TRANSPORT_DIRECT || options->fallback < HALO_TRANSPORT_MPI ||
         options->fallback > HALO_TRANSPORT_MPI_KERNEL)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "only direct has a fallback, which is mpi, mpi-stream or mpi-kernel");
    }
    if ((options->switches & both_bulks) == both_bulks) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "bulk and no-bulk exclude each other");
    }
    if (options->gpu_sharers < 0) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "gpu_sharers is negative");
    }
    if (!(options->deadline_seconds >= 0 && options->deadline_seconds < 1e9)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the deadline is not from 0 to 1e9 seconds");
    }
    return HALO_OK;
}

/* Steps over the word at *text. -1 if it is none of these. */
static int take_word(const char **text, const char *const *words)
{
    const char *start = *text;
    const size_t length = strcspn(start, "+,");
    *text += length;
    for (int i = 0; words[i]; i++) {
        if (strlen(words[i]) == length && strncmp(words[i], start, length) == 0) {
            return i;
        }
    }
    return -1;
}

halo_status halo_options_parse(const char *text, halo_options *options)
{
    const char *at = text;
    const int transport = take_word(&at, transports);
    const bool mixed = *at == '+';
    at += mixed;
    const int fallback = mixed ? take_word(&at, transports) : HALO_TRANSPORT_AUTO;
    bool known = transport >= 0 && (!mixed || fallback > HALO_TRANSPORT_AUTO);
    halo_options parsed = *options;
    parsed.switches = 0;
    while (known && *at == ',') {
        at++;
        const int bit = take_word(&at, switches);
        known = bit >= 0;
        parsed.switches |= known ? 1 << bit : 0;
    }
    if (!known || *at) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "'%.60s' is not auto, direct, nvshmem, mpi, mpi-stream, mpi-kernel or "
                         "direct+ one of the last three, followed by any of ,put ,pinned ,bulk "
                         ",no-bulk ,wait-value",
                         text);
    }
    parsed.transport = (halo_transport)transport;
    parsed.fallback = (halo_transport)fallback;
    const halo_status status = halo_options_check(&parsed);
    *options = status == HALO_OK ? parsed : *options;
    return status;
}
