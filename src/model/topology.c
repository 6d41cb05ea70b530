#include "model/topology.h"

bool topology_next_molecule(const topology *top, molecule *at)
{
    while (at->block < top->block_count && at->visited == top->blocks[at->block].molecules) {
        at->block++;
        at->visited = 0;
    }
    if (at->block == top->block_count) {
        return false;
    }
    const molecule_block *block = &top->blocks[at->block];
    at->type = block->type;
    at->first_atom = block->first_atom + at->visited++ * block->type->atom_count;
    return true;
}

const topology_atom *topology_atom_at(const topology *top, int atom)
{
    const molecule_block *block = top->blocks + top->block_count - 1;
    while (block->first_atom > atom) {
        block--;
    }
    return &block->type->atoms[(atom - block->first_atom) % block->type->atom_count];
}

int64_t topology_count(const topology *top, int function)
{
    int64_t count = top->intermolecular[function].count;
    for (int b = 0; b < top->block_count; b++) {
        count += (int64_t)top->blocks[b].molecules * top->blocks[b].type->lists[function].count;
    }
    return count;
}

int64_t topology_count_constraints(const topology *top)
{
    return topology_count(top, FUNCTION_CONSTRAINT) + topology_count(top, FUNCTION_BARE_CONSTRAINT);
}

const double *topology_lennard_jones(const topology *top, int type_i, int type_j)
{
    return top->parameters[type_i * top->lj_type_count + type_j].values;
}

topology_totals topology_sum(const topology *top)
{
    topology_totals sum = {0};
    for (int b = 0; b < top->block_count; b++) {
        const molecule_type *type = top->blocks[b].type;
        const double copies = top->blocks[b].molecules;
        for (int i = 0; i < type->atom_count; i++) {
            const topology_atom *atom = &type->atoms[i];
            sum.mass += copies * atom->mass;
            sum.charge += copies * atom->charge;
            sum.mass_change += copies * atom->mass_change;
            sum.charge_change += copies * ((double)atom_charge(atom, END_B) - atom->charge);
            sum.charge_squared += atom->is_perturbed ? 0 : copies * atom->charge * atom->charge;
            sum.perturbed_atoms += atom->is_perturbed ? top->blocks[b].molecules : 0;
        }
    }
    return sum;
}
