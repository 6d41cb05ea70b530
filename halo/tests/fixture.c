#include "fixture.h"

fixture fixture_open(halo_context *context, halo_plan *plan, halo_array array, int operations)
{
    fixture f = {.plan = plan};
    assert_ok(halo_field_create(context, &array, &f.field));
    assert_ok(halo_exchange_create(plan, 1, &f.field, operations, &f.exchange));
    f.data = halo_field_data(f.field);
    return f;
}

void fixture_close(fixture *f)
{
    halo_exchange_destroy(f->exchange);
    halo_field_destroy(f->field);
    halo_plan_destroy(f->plan);
}

halo_status outcome_of(const harness *h, const halo_context *context, halo_status call, int *peer)
{
    harness_wait(h);
    const halo_status found = halo_context_check(context, peer);
    assert_true(call == found || (call == HALO_OK && h->memory == HALO_MEMORY_DEVICE));
    return found;
}
