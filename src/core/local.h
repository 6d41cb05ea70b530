/* One rank's share of the simulation, as both back ends lay it out.
 *
 * Atoms sit in slots, in spatial order. Eight slots make a cluster, padded where a column of the
 * sort ends. Home clusters come first, then a fixed range for each zone of ghosts. Remote atoms
 * (core/remote.h) follow a cluster of padding.
 *
 * A local_system holds constants and pointers into the back end's memory, and is passed to kernels
 * by value. Whatever changes from step to step is behind the pointers, so a captured graph stays
 * valid until a capacity grows. */
#ifndef SUNDOG_CORE_LOCAL_H
#define SUNDOG_CORE_LOCAL_H

#include "base/exact_sums.h"
#include "core/pair_list.h"
#include "core/phases.h"
#include "core/records.h"
#include "core/remote.h"
#include "domain/brick.h"
#include "physics/constraints.h"
#include "physics/terms.h"

/* Where padding sits: beyond any cut-off, yet with a finite square. */
#define PADDING_POSITION 1e6F

/* Lennard-Jones types are renumbered: 0 is for atoms that have none. */
enum { TYPE_CHARGE_ONLY = 0, TYPE_INERT = -1 };

/* What is the same for an atom in every copy of its molecule. Offsets are in global numbers. */
typedef struct {
    float charge, mass;
    /* The ordinary pairs and the mesh see a perturbed atom as having no charge and TYPE_INERT. */
    bool is_perturbed;
    float end_charges[ENDS];
    int end_lj_types[ENDS];
    float core_radius; /* nm; two atoms repel each other strongly only within the sum of theirs */
    int lj_type;
    int anchor_offset;
    int exclusion_start, exclusion_end;
    int dependency_start, dependency_end;
    int chain_offset, chain_place, chain_size; /* the first is of the chain's first atom */
    int term_start[TERM_TYPES + 1];            /* of the terms whose first atom this is */
} atom_kind;

typedef struct ALIGNED(16) {
    int offset[TERM_MAX_ATOMS - 1];
    int parameters;
} term_template;

typedef struct {
    const atom_kind *kinds;
    const group_shape *shapes; /* for each kind */
    const int *exclusion_offsets;
    const term_template *terms;
    const dependency *dependencies;
    const term_parameters *parameters;
    const lj_parameters *lj; /* a square table */
    int lj_type_count;
    const vec4 *maps;
} local_tables;

/* The groups that decide how an atom moves. They travel with its velocity, as a whole number. */
typedef struct {
    int thermostat;
    int com;         /* the number of comm-grps, if it is in none */
    unsigned frozen; /* a bit for each axis */
} atom_groups;

HOST_DEVICE float groups_packed(atom_groups groups)
{
    return (float)(groups.thermostat | groups.com << 8 | (int)groups.frozen << 16);
}

HOST_DEVICE atom_groups groups_unpacked(float packed)
{
    const int bits = (int)packed;
    const atom_groups groups = {bits & 0xff, bits >> 8 & 0xff, (unsigned)bits >> 16};
    return groups;
}

/* A whole atom. A search copies the atoms into these, migrates them and sorts from them, so it can
 * start again after an overflow. */
typedef struct ALIGNED(16) {
    vec3 x;
    int id; /* the global number, or -1 for none */
    vec3 v;
    int kind;
    float groups;
    int owner, energy_group;
    int anchor; /* its global number */
} atom_record;

/* Each record is followed by a vec4 for each declared atom array. */
typedef struct {
    char *bytes;
    int count, arrays;
} atom_list;

HOST_DEVICE size_t atom_list_stride(atom_list list)
{
    return sizeof(atom_record) + (size_t)list.arrays * sizeof(vec4);
}

HOST_DEVICE atom_record *atom_list_at(atom_list list, int index)
{
    return (atom_record *)(list.bytes + (size_t)index * atom_list_stride(list));
}

HOST_DEVICE vec4 *atom_record_arrays(atom_record *record)
{
    return (vec4 *)(record + 1);
}

/* What a ghost brings along at a search. */
typedef struct ALIGNED(16) {
    int id, kind, column, energy_group;
} atom_tag;

typedef struct ALIGNED(8) {
    int id_plus_one, slot;
} slot_entry;

typedef struct ALIGNED(16) {
    int slot[GROUP_MAX_ATOMS];
    int kind;
} update_group;

typedef struct ALIGNED(16) {
    int slot[TERM_MAX_ATOMS];
    int type, parameters;
} local_term;

typedef struct {
    int id;
    vec3 x, v, f;
} snapshot_atom;

typedef struct {
    int id;
    vec3 x, v;
} kept_atom;

typedef struct ALIGNED(8) {
    int begin, end;
} cluster_range;

typedef struct ALIGNED(8) {
    float re, im;
} mode_amplitude;

/* Lists that libhalo owns and a search rewrites. NULL with one domain. */
typedef struct {
    int *export_indices, *export_counts;
    const int *import_counts;
} exchange_lists;

typedef struct {
    /* A search follows constraints so far from home, and then sites through so many levels. Zero
     * for those that never cross domains. */
    int chain_passes, site_passes;
    bool has_whole_chains; /* that reaches the end of every chain */
    /* The rest is zero if both are, or with one domain. */
    int slots;              /* a fixed range for each neighbour */
    atom_request *requests; /* this rank's, then an inbox for each neighbour */
    slot_entry *table;      /* from global numbers to this rank's requests */
    int table_bits;
    exchange_lists asking, answering;
} remote_atoms;

/* Working arrays of the sort. */
typedef struct {
    column_rule rule;
    atom_list records; /* home slots, then an inbox for each neighbour */
    int *record_bin, *record_turn, *bin_members;
    int *bin_start;    /* counts, until they are scanned */
    int *column_start; /* in clusters; likewise */
    exchange_lists migration;
} local_sort;

/* Where the home atoms were when the lists were made. */
typedef struct {
    vec4 *x; /* at the search; w is the core's radius, or negative if the slot has no pairs */
    vec3 *v;
    vec4 *pruned;  /* in fractions of the box, at the last pruning; w is the mass */
    float *planes; /* at the search */
    vec4 *arrays;  /* likewise */
} list_origins;

/* A pair's interaction in the two end states. */
typedef struct {
    float qq[ENDS]; /* as in pair_input */
    lj_parameters lj[ENDS];
} pair_ends;

typedef struct ALIGNED(16) {
    int slot;
    list_entry partner;
    pair_ends ends;
} perturbed_pair;

/* The pairs of the outer list that have a perturbed atom, and are not excluded. */
typedef struct {
    int atoms;        /* that are perturbed, in the whole system; without any, the rest is NULL */
    uint8_t *members; /* for each cluster, a bit for each of its perturbed atoms */
    perturbed_pair *pairs;
} perturbed_list;

/* For a rank that solves the whole grid by itself. Otherwise it has no blocks. */
typedef struct {
    const mode_amplitude *roots[3]; /* for each axis, exp(-2 pi i k / size) */
    const plane_block *blocks;      /* for each rank */
    mode_amplitude *planes, *own_planes;
    mode_amplitude *solved; /* by the brick's x, then ky, then kz */
} local_dft;

typedef struct {
    grid_brick brick;
    float margin;   /* nm around the cell that the brick must cover */
    float widening; /* of the splines */
    float quantum;  /* e, of what is added to the charges; 0 unless their sums must be exact */
    float *charges, *potential;
    local_dft dft;
    /* The rest is for the FFT ranks. Modes are in rows of size[2] / 2 + 1. */
    grid_slab slab;
    float *slab_charges, *slab_potential;
    mode_amplitude *plane_modes; /* by the slab's x and all y; NULL with one FFT rank */
    mode_amplitude *modes;       /* by all x and the slab's y */
    const float *corrections;    /* window_correction for each axis in turn */
} local_mesh;

HOST_DEVICE int mesh_row_modes(const local_mesh *mesh)
{
    return mesh->brick.size[2] / 2 + 1;
}

/* Of the brick's planes. */
HOST_DEVICE int mesh_brick_modes(const local_mesh *mesh)
{
    return mesh->brick.extent[0] * mesh->brick.size[1] * mesh_row_modes(mesh);
}

HOST_DEVICE int mesh_line_count(const local_mesh *mesh)
{
    return mesh->slab.count[1] * mesh_row_modes(mesh);
}

HOST_DEVICE int mesh_mode_count(const local_mesh *mesh)
{
    return mesh->brick.size[0] * mesh_line_count(mesh);
}

typedef struct {
    float dt; /* 1 in a minimisation, which has moves and no velocities */
    lincs_settings lincs;
    int thermostat_group_count, com_group_count, energy_group_count;
} local_dynamics;

typedef struct {
    domain_layout layout;
    pair_model model;
    uniform_terms uniform;
    local_dynamics dynamics;
    local_tables tables;
    float outer_radius, inner_radius; /* of the two pair lists */
    float group_radius;               /* no atom is farther than this from its anchor */

    /* The types of terms that the system has, and how many of those precede each type. */
    uint8_t term_types[TERM_TYPES], types_before[TERM_TYPES + 1];
    bool has_water_sites;
    bool always_balances;
    cell_offset deepest; /* that balancing may make the zones */

    int capacity[CAPACITY_KINDS];
    int zone_start[MAX_ZONES + 1]; /* in clusters */
    int home_slots, slots;

    run_state *state;
    device_timers *timers;
    float *planes;
    double *loads; /* of the layer above each plane */
    vec4 *shifts;  /* the vector of each periodic shift */
    /* For each slot. One more slot of padding follows the last. All but the types have the remote
     * slots too. */
    vec4 *xq; /* position and charge */
    vec4 *f;  /* forces alone; zero between steps */
    /* NULL unless a GPU must repeat its bits. Then what is scattered goes here first, and this is
     * zero once that has been taken. */
    double *exact_f;
    int *lj_type;
    atom_tag *tags;
    vec4 *v; /* home slots only; w has the atom_groups */
    /* The declared atom arrays, one after the other, with a vec4 for each home slot. */
    vec4 *arrays;
    /* For each slot, remote ones too. NULL unless coupled constraints or virtual sites need them.
     */
    vec4 *work;        /* the moves of coupled atoms, and the forces that sites pass on */
    vec4 *corrections; /* the moves of sites; zero between uses */

    /* Only a search uses `found`, `offsets` and the sort's arrays of integers. They share the
     * memory of the inner lists, which are dead from a search's start to the pruning that follows
     * it. */
    found_partners found;
    int *offsets; /* counts that are scanned in place, for one list at a time */
    local_sort sort;
    exchange_lists ghosts;
    remote_atoms remote;
    slot_entry *slot_table; /* from global numbers to slots, by open addressing */
    int slot_table_bits;
    bounds *cluster_bounds;
    cluster_range *column_clusters; /* for each zone and column */

    update_group *groups;
    local_term *terms; /* listed terms, then those of sites */
    coupled_lists coupled;
    pair_lists pairs;
    perturbed_list perturbed;
    list_origins origins;
    int sample_stride, sample_count; /* of the global numbers whose neighbours are counted */
    local_mesh mesh;

    sum_table sums;
    int sum_count;
    int sum_momentum, sum_group_energies; /* where these start, after the kinetic energies */
    double *totals;                       /* this rank's, until they are summed over the ranks */
    record_ring records;
    /* One of these is NULL. The second is for a run that never asks for forces. */
    snapshot_atom *snapshot;
    kept_atom *snapshot_without_forces;
    /* The atoms as the last search found them, before it wrapped them: what a checkpoint holds.
     * Wrapping twice can round differently from wrapping once. */
    kept_atom *kept;
} local_system;

/* The anchor fills the unused slots, so this need not wait for the group's shape. */
HOST_DEVICE bool group_has_atom(const update_group *group, int k)
{
    return k == 0 || group->slot[k] != group->slot[0];
}

/* Whether the system has terms of any type from `first` to before `end`. */
HOST_DEVICE bool has_terms(const local_system *s, int first, int end)
{
    return s->types_before[end] > s->types_before[first];
}

/* For the stages that find a step's forces. */
HOST_DEVICE force_target local_forces(const local_system *s)
{
    const force_target to = {s->f, s->exact_f, 0};
    return to;
}

/* Only for forces that differ from atom to atom, so that their rounding errors cancel. Those of a
 * field, or of a pull on a group, would all round the same way. */
HOST_DEVICE force_target local_coarse_forces(const local_system *s)
{
    const force_target to = {s->f, s->exact_f, s->home_slots};
    return to;
}

HOST_DEVICE vec4 *local_array(const local_system *s, int array)
{
    return s->arrays + (size_t)array * (size_t)s->home_slots;
}

/* One for each zone of ghosts and each cluster of its source. */
static inline int local_export_places(const local_system *s)
{
    return (s->layout.zone_count - 1) * s->capacity[CAPACITY_ZONE];
}

HOST_DEVICE int local_site_levels(const local_system *s)
{
    return s->types_before[TERM_TYPES] - s->types_before[TERM_SITE];
}

HOST_DEVICE int local_remote_start(const local_system *s)
{
    return s->slots + CLUSTER_SIZE;
}

static inline int local_all_slots(const local_system *s)
{
    return local_remote_start(s) + s->remote.slots;
}

/* Constraints and sites work on the home slots and the remote ones. */
HOST_DEVICE int local_working_slots(const local_system *s)
{
    return s->home_slots + s->remote.slots;
}

HOST_DEVICE int local_working_slot(const local_system *s, int index)
{
    return index < s->home_slots ? index : index - s->home_slots + local_remote_start(s);
}

HOST_DEVICE int local_working_index(const local_system *s, int slot)
{
    return slot < s->home_slots ? slot : slot - local_remote_start(s) + s->home_slots;
}

/* One for each neighbour and each home cluster. */
HOST_DEVICE int local_answer_places(const local_system *s)
{
    return s->remote.slots > 0 ? s->layout.neighbour_count * s->capacity[CAPACITY_ZONE] : 0;
}

/* The most counts that a search scans at once in `offsets`. */
static inline int local_longest_scan(const local_system *s)
{
    const int by_slots =
        int_max(int_max(s->types_before[TERM_CONSTRAINT], GROUP_FORM_COUNT) * s->slots,
                int_max(local_site_levels(s), 3) * local_working_slots(s));
    return int_max(by_slots, int_max(s->layout.zone_count * s->capacity[CAPACITY_ZONE],
                                     local_answer_places(s)));
}

/* Some atoms by global number, and where this rank has them since the last search. */
typedef struct {
    int count;
    const int *atoms;
    int *slots; /* home slots; -1 for an atom that another rank owns */
} atom_set;

#endif
