#include "vsites/vsites.h"

#include "core/exchanges.h"
#include "core/host_view.h"
#include "vsites/cpu.h"
#include "vsites/site_arguments.h"

static bool sites_cross(const engine *e)
{
    return e->s.remote.slots > 0 && e->s.remote.site_passes > 0;
}

static void scatter(engine *e, const stage *which, step_kind kind, int level, vec4 *to)
{
    engine_launch(
        e, (launch){which, &e->s, e->s.capacity[CAPACITY_TERMS], kind, level, .scatters_to = to});
    engine_merge(e, STREAM_MAIN, to);
}

void vsites_spread(engine *e, step_kind kind)
{
    const local_system *s = &e->s;
    for (int level = local_site_levels(s) - 1; level >= 0; level--) {
        if (e->device->on_gpu) {
            engine_launch(
                e, (launch){&lift_sites_stage, s, local_working_slots(s), kind, .detail = level});
        }
        scatter(e, e->device->on_gpu ? &spread_sites_stage : &cpu_spread_sites_stage, kind, level,
                s->f);
    }
    if (sites_cross(e)) {
        exchange(e, STREAM_MAIN, halo_reduce, e->halo.reduce_remote_f);
    }
    if (local_site_levels(s) > 0) {
        engine_fold_forces(e);
    }
    if (kind & STEP_SNAPSHOT && s->has_water_sites) {
        engine_run(e, &spread_water_stage, s, s->capacity[CAPACITY_GROUPS], kind);
    }
}

static void build_level(engine *e, int level, vec4 *velocities)
{
    const site_arguments a = {e->s, velocities};
    scatter(e, &aim_sites_stage, 0, level, e->s.corrections);
    engine_launch(e, (launch){&move_sites_stage, &a, local_working_slots(&e->s), .detail = level});
}

void vsites_build(engine *e, vec4 *velocities)
{
    if (sites_cross(e)) {
        exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_remote_xq);
    }
    for (int level = 0; level < local_site_levels(&e->s); level++) {
        if (e->device->on_gpu) {
            build_level(e, level, velocities);
        } else {
            engine_launch(e, (launch){&cpu_build_sites_stage, &(site_arguments){e->s, velocities},
                                      e->s.capacity[CAPACITY_TERMS], .detail = level});
        }
    }
}

void vsites_build_first(md_system *sys, const host_tables *tables)
{
    if (tables_count_terms(tables, TERM_SITE, TERM_TYPES) == 0) {
        return;
    }
    host_engine host;
    host_engine_open(&host, sys, tables);
    const local_system *s = &host.e.s;
    for (int level = 0; level < local_site_levels(s); level++) {
        host_engine_list_terms(&host, sys, tables, TERM_SITE + level, TERM_SITE + level + 1);
        /* From a site's first atom, the nearest images are the right ones. */
        for (const local_term *t = s->terms; t < s->terms + s->capacity[CAPACITY_TERMS]; t++) {
            s->xq[t->slot[0]] = s->xq[t->slot[1]];
        }
        build_level(&host.e, level, NULL);
    }
    for (int atom = 0; atom < s->slots; atom++) {
        sys->x[atom] = vec4_xyz(s->xq[atom]);
    }
    host_engine_close(&host);
}
