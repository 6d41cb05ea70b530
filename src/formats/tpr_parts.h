/* The parts of the .tpr reader. */
#ifndef SUNDOG_FORMATS_TPR_PARTS_H
#define SUNDOG_FORMATS_TPR_PARTS_H

#include "formats/reader.h"
#include "model/system.h"

/* The file versions that brought a change of layout. */
enum {
    TPR_LAMBDA_NEIGHBOURS = 83,
    TPR_SIDE_BRANCH_FIRST = 90, /* 90 and 91 lack some of what 82 and 83 added */
    TPR_SIDE_BRANCH_LAST = 91,
    TPR_LJ_PME = 93,
    TPR_VERLET_SCHEME_FIRST = 94,
    TPR_PULL_COORDINATES = 95,
    TPR_ION_SWAPPING = 96,
    TPR_LONG_SEED = 97,
    TPR_INTERACTIVE = 99,
    TPR_OBSOLETE_REMOVED = 100,
    TPR_PULL_OWN_GEOMETRY = 101,
    TPR_INTERMOLECULAR = 103,
    TPR_ADRESS_REMOVED = 106,
    TPR_PULL_GROUP_COUNT = 107,
    TPR_TWIN_RANGE_REMOVED = 108,
    TPR_PULL_PRINT_COM = 109,
    TPR_PULL_EXTERNAL_POTENTIAL = 110,
    TPR_OPTION_TREE = 111,
    TPR_AWH = 112,
    TPR_IMPLICIT_SOLVENT_REMOVED = 113,
    TPR_PULL_PREVIOUS_CENTRE = 114,
    TPR_PULL_AVERAGES = 116,
    TPR_INTERNAL_TREE = 117,
    TPR_SIZED_BODY = 119,
    TPR_EXCLUSION_GROUP = 120,
    TPR_MULTIPLE_TIME_STEPS = 122,
    TPR_ACCELERATION_REMOVED = 123,
    TPR_PULL_TRANSFORMATION = 124,
    TPR_GAPSYS = 125,
    TPR_ACCELERATION_RESTORED = 126,
    TPR_COVER_IN_DEGREES = 127,
    TPR_ATOM_TYPES_REMOVED = 128,
    TPR_ENSEMBLE_TEMPERATURE = 129,
    TPR_AWH_GROWTH_FACTOR = 130,
    TPR_MASS_REPARTITIONING = 131,
    TPR_AWH_METRIC_SCALING = 132,
    TPR_PRESSURE_TOLERANCE = 133,
    TPR_SEVERAL_RESTRAINT_CENTRES = 135,
    TPR_INITIAL_COUNTS = 136,
    TPR_AWH_HISTOGRAM_TOLERANCE = 138,
    TPR_OUTPUT_IN_TREE = 139,
};

/* What the topology holds and no run could use is added to the settings' extras. Returns whether
 * the B state is sound, which matters only with free energy. Where it is not, it is the A state. */
bool tpr_read_topology(reader *in, int atom_count, md_system *sys);
/* After the topology. */
void tpr_read_settings(reader *in, md_system *sys);

/* Adds `name` to the settings' extras if `used`. Returns `used`. */
bool tpr_note_extra(run_settings *settings, bool used, const char *name);

#endif
