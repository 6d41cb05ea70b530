#include "device/define_stage.h"
#include "forces/pair/group_energies.h"
#include "forces/pair/launchers.h"

DEFINE_SUMMING_STAGE(group_energies, local_system);
