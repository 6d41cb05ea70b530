/* The settings of the groups of atoms, which the log lists as "grpopts". */
#include "formats/tpr_fields.h"

/* A file numbers an atom's group with a byte. */
enum { MOST_GROUPS = 256 };

/* A line of the listing has a title, and then a cell for each group. */
static void start_line(const settings_reader *r, int indent, const char *title)
{
    listing_printf(r->list, "\n%*s%s", indent, "", title);
}

static double read_cell(const settings_reader *r, const char *name)
{
    const double value = field_unlisted_real(r, name);
    listing_printf(r->list, "  %10g", value);
    return value;
}

static void read_thermostats(const settings_reader *r)
{
    thermostat_group *const groups = r->s->thermostat_groups;
    const int count = r->s->thermostat_group_count;
    start_line(r, LISTING_INDENT, "nrdf:");
    for (int g = 0; g < count; g++) {
        groups[g].degrees_of_freedom = read_cell(r, "nrdf");
    }
    start_line(r, LISTING_INDENT, "ref-t:");
    for (int g = 0; g < count; g++) {
        groups[g].temperature = read_cell(r, "ref-t");
    }
    start_line(r, LISTING_INDENT, "tau-t:");
    for (int g = 0; g < count; g++) {
        groups[g].tau = read_cell(r, "tau-t");
    }
}

static void read_annealing_kinds(const settings_reader *r)
{
    static const char *const kinds[] = {"No", "Single", "Periodic"};
    run_settings *s = r->s;
    thermostat_group *const end = s->thermostat_groups + s->thermostat_group_count;
    start_line(r, 0, "annealing:");
    for (thermostat_group *group = s->thermostat_groups; group < end; group++) {
        group->annealing = reader_index(r->in, LENGTH(kinds));
        listing_printf(r->list, "  %10s", kinds[group->annealing]);
    }
    start_line(r, 0, "annealing-npoints:");
    for (thermostat_group *group = s->thermostat_groups; group < end; group++) {
        const int count = reader_count(r->in, 8);
        group->first_point = s->annealing_point_count;
        group->point_count = reader_has(r->in, (int64_t)group->first_point + count, 8) ? count : 0;
        s->annealing_point_count += group->point_count;
        listing_printf(r->list, "  %10d", group->point_count);
    }
}

static void read_annealing_points(const settings_reader *r, int g)
{
    const thermostat_group *group = &r->s->thermostat_groups[g];
    annealing_point *points = r->s->annealing_points + group->first_point;
    listing_printf(r->list, "\nannealing-time [%d]:\t", g);
    for (int k = 0; k < group->point_count; k++) {
        points[k].time = field_unlisted_real(r, "annealing-time");
        listing_printf(r->list, "  %10.1f", points[k].time);
    }
    listing_printf(r->list, "\nannealing-temp [%d]:\t", g);
    for (int k = 0; k < group->point_count; k++) {
        points[k].temperature = field_unlisted_real(r, "annealing-temp");
        listing_printf(r->list, "  %10.1f", points[k].temperature);
    }
}

static void read_annealing(const settings_reader *r)
{
    run_settings *s = r->s;
    read_annealing_kinds(r);
    s->annealing_points = ARENA_NEW(r->in->pool, annealing_point, s->annealing_point_count);
    for (int g = 0; g < s->thermostat_group_count; g++) {
        if (s->thermostat_groups[g].point_count > 0) {
            read_annealing_points(r, g);
        }
    }
}

static void list_motion(const settings_reader *r, const double *accelerations, int accelerated,
                        int frozen)
{
    start_line(r, LISTING_INDENT, "acc:\t");
    for (int k = 0; k < 3 * accelerated; k++) {
        tpr_note_extra(r->s, accelerations[k] != 0, "acc-grps");
        listing_printf(r->list, "  %10g", accelerations[k]);
    }
    start_line(r, LISTING_INDENT, "nfreeze:");
    for (int k = 0; k < 3 * frozen; k++) {
        listing_printf(r->list, "  %10s", r->s->frozen_axes[k / 3] >> k % 3 & 1 ? "Y" : "N");
    }
}

static void list_pair_flags(const settings_reader *r, const int *flags, int groups)
{
    for (int a = 0; a < groups; a++) {
        listing_printf(r->list, "\n%*senergygrp-flags[%3d]:", LISTING_INDENT, "", a);
        for (int b = 0; b < groups; b++, flags++) {
            tpr_note_extra(r->s, *flags != 0, "energygrp-excl or energygrp-table");
            listing_printf(r->list, " %d", *flags);
        }
    }
}

void tpr_read_groups(const settings_reader *r)
{
    run_settings *s = r->s;
    reader *in = r->in;
    s->thermostat_group_count = reader_count(in, 20);
    s->thermostat_groups = ARENA_NEW(in->pool, thermostat_group, s->thermostat_group_count);
    field_int(r, "nh-chain-length");
    const bool has_acceleration =
        r->version < TPR_ACCELERATION_REMOVED || r->version >= TPR_ACCELERATION_RESTORED;
    const int accelerated = has_acceleration ? reader_index(in, MOST_GROUPS + 1) : 0;
    const int frozen = reader_index(in, MOST_GROUPS + 1);
    const int energy_groups = reader_index(in, MOST_GROUPS + 1);
    listing_seek(r->list, "grpopts");
    listing_printf(r->list, "grpopts:");
    read_thermostats(r);
    for (int k = 0; k < 3 * frozen; k++) {
        s->frozen_axes[k / 3] |= (uint8_t)((reader_int(in) != 0) << k % 3);
    }
    const double *accelerations = field_unused_rows(r, NULL, accelerated);
    int *flags = ARENA_NEW(in->pool, int, energy_groups *energy_groups);
    for (int k = 0; k < energy_groups * energy_groups; k++) {
        flags[k] = reader_int(in);
    }
    read_annealing(r);
    list_motion(r, accelerations, accelerated, frozen);
    list_pair_flags(r, flags, energy_groups);
    listing_printf(r->list, "\n");
}
