#include "window.h"

const halo_mapper *halo_node_mapper(const halo_context *context)
{
    return context->space->ipc_export ? &halo_ipc_mapper : &halo_shared_mapper;
}

halo_status halo_window_open(halo_context *context, const halo_mapper *mapper, size_t bytes,
                             halo_window *window)
{
    *window = (halo_window){.mapper = mapper};
    /* This also keeps any rank from storing into a peer that is still clearing its memory. */
    const halo_status status = halo_agree(context->comm, mapper->open(context, bytes, window));
    if (status != HALO_OK) {
        halo_window_close(context, window);
    }
    return status;
}

void halo_window_close(halo_context *context, halo_window *window)
{
    if (window->mapper && halo_context_quiesce(context)) {
        window->mapper->close(context, window);
    }
    *window = (halo_window){0};
}

char *halo_window_map(halo_context *context, halo_window *window, int peer)
{
    return peer == context->rank ? window->base : window->mapper->map(context, window, peer);
}

static halo_status private_open(halo_context *context, size_t bytes, halo_window *window)
{
    window->base = context->space->alloc(bytes);
    return halo_allocated(window->base);
}

static char *private_map(halo_context *context, halo_window *window, int peer)
{
    (void)context;
    (void)window;
    (void)peer;
    return NULL;
}

static void private_close(halo_context *context, halo_window *window)
{
    context->space->release(window->base);
}

const halo_mapper halo_private_mapper = {private_open, private_map, private_close};
