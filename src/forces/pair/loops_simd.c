#include "forces/pair/loops.h"
#include "forces/pair/simd_forces.h"
#include "forces/pair/simd_prune.h"

const pair_loops SIMD_TABLE(pair_loops) = {prune_cluster, cluster_forces};
