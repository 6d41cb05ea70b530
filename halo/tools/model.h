/* The topology that a context would find on a described machine. */
#ifndef HALO_INFO_MODEL_H
#define HALO_INFO_MODEL_H

#include "description.h"
#include "topology.h"

halo_status topology_of_description(const description *described, request wanted, topology *found);

#endif
