/* A migration is a fill, between local operations that check its lists and close its gaps. */
#ifndef HALO_MIGRATE_H
#define HALO_MIGRATE_H

#include "exchange.h"

/* Checks the plan, and allocates the exchange's `migration`. Close undoes a failure too. */
halo_status halo_migration_open(halo_exchange *exchange);
void halo_migration_close(halo_exchange *exchange);

#endif
