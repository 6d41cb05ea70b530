#include "transport.h"

#include <stdio.h>

bool halo_choice_maps(const halo_choice *choice, const halo_rank_info *a, const halo_rank_info *b)
{
    return a == b ||
           (choice->mapped && !choice->always_puts &&
            (a->island == b->island || (choice->mapped->maps_fabric && share_a_fabric(a, b))));
}

void halo_choice_name(const halo_choice *choice, char name[CHOICE_NAME_BYTES])
{
    const halo_transport_type *first = choice->mapped ? choice->mapped : choice->unmapped;
    const bool mixed = choice->unmapped && choice->unmapped != first;
    snprintf(name, CHOICE_NAME_BYTES, "%s%s%s%s", first->name, mixed ? "+" : "",
             mixed ? choice->unmapped->name : "", choice->always_puts ? ",put" : "");
}
