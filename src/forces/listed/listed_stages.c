#include "device/define_stage.h"
#include "forces/listed/terms.h"

DEFINE_SUMMING_STAGE(listed, listed_arguments);
