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
    const char *mapped = choice->mapped ? choice->mapped->name : "";
    const char *unmapped =
        choice->unmapped && choice->unmapped != choice->mapped ? choice->unmapped->name : "";
    snprintf(name, CHOICE_NAME_BYTES, "%s%s%s%s", mapped, mapped[0] && unmapped[0] ? "+" : "",
             unmapped, choice->always_puts ? ",put" : "");
}
