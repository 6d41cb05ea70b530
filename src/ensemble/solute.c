#include "ensemble/solute.h"

#include "base/words.h"
#include "formats/ndx.h"

#include <string.h>
#include <strings.h>

enum { MOST_NAMES_SHOWN = 24 };

/* The residues that GROMACS's residuetypes.dat counts as protein. */
static const char protein_residues[] =
    "ABU ACE AIB ALA ARG ARGN ASN ASN1 ASP ASP1 ASPH ASPP ASH CT3 CYS CYS1 CYS2 CYSH DALA GLN GLU "
    "GLUH GLUP GLH GLY HIS HIS1 HISA HISB HISH HISD HISE HISP HSD HSE HSP HYP ILE LEU LSN LYS LYSN "
    "LYSH MELEU MET MEVAL NAC NME NHE NH2 PHE PHEH PHEU PHL PRO SER THR TRP TRPH TRPU TYR TYRH "
    "TYRU VAL PGLU HID HIE HIP LYP LYN CYN CYM CYX DAB ORN NALA NGLY NSER NTHR NLEU NILE NVAL NASN "
    "NGLN NARG NHID NHIE NHIP NHISD NHISE NHISH NTRP NPHE NTYR NGLU NASP NLYS NORN NDAB NLYSN NPRO "
    "NHYP NCYS NCYS2 NMET NASPH NGLUH CALA CGLY CSER CTHR CLEU CILE CVAL CASN CGLN CARG CHID CHIE "
    "CHIP CHISD CHISE CHISH CTRP CPHE CTYR CGLU CASP CLYS CORN CDAB CLYSN CPRO CHYP CCYS CCYS2 "
    "CMET "
    "CASPH CGLUH";

/* What has been found under one name so far. */
typedef struct {
    int atom_count;
    const bool *chosen; /* NULL while nothing has */
    bool is_ambiguous;
} finding;

static void consider(finding *so_far, const bool *members)
{
    if (memchr(members, true, (size_t)so_far->atom_count)) {
        so_far->is_ambiguous |=
            so_far->chosen && memcmp(so_far->chosen, members, (size_t)so_far->atom_count) != 0;
        so_far->chosen = members;
    }
}

static void note_name(word_list *names, const char *name)
{
    if (names->count <= MOST_NAMES_SHOWN && words_find(names, name) < 0) {
        words_add(names, names->count < MOST_NAMES_SHOWN ? name : "...");
    }
}

static const bool *members_of(const index_group *group, int atom_count, const char *path,
                              arena *pool, error *err)
{
    bool *members = ARENA_NEW(pool, bool, atom_count);
    for (int i = 0; i < group->count; i++) {
        if (group->atoms[i] >= atom_count) {
            error_set(err, STATUS_BAD_INPUT, "%s has atom %d in %s, but the system has only %d",
                      path, group->atoms[i] + 1, group->name, atom_count);
            break;
        }
        members[group->atoms[i]] = true;
    }
    return members;
}

static const bool *find_in_index(int atom_count, const char *name, const char *path, arena *pool,
                                 error *err)
{
    index_groups index;
    if (!ndx_read(path, pool, &index, err)) {
        return NULL;
    }
    finding found = {.atom_count = atom_count};
    word_list names = {.pool = pool};
    for (const index_group *group = index.groups; group < index.groups + index.count; group++) {
        if (strcasecmp(group->name, name) == 0) {
            consider(&found, members_of(group, atom_count, path, pool, err));
        } else {
            note_name(&names, group->name);
        }
    }
    if (!found.chosen) {
        error_set(err, STATUS_BAD_INPUT, "-rest2: %s has no atoms in a group '%s'%s%s", path, name,
                  names.count > 0 ? "; it has " : "", words_join(&names, ", "));
    } else if (found.is_ambiguous) {
        error_set(err, STATUS_BAD_INPUT, "-rest2: %s has different groups named '%s'; rename one",
                  path, name);
    }
    return found.chosen;
}

static bool is_among(const word_list *names, const char *name)
{
    bool found = false;
    for (int i = 0; i < names->count && !found; i++) {
        found = strcasecmp(names->words[i], name) == 0;
    }
    return found;
}

static const bool *select_atoms(const topology *top, const word_list *names, bool by_residue,
                                arena *pool)
{
    bool *members = ARENA_NEW(pool, bool, top->atom_count);
    for (const molecule_block *b = top->blocks; b < top->blocks + top->block_count; b++) {
        const molecule_type *type = b->type;
        bool *own = members + b->first_atom;
        for (int i = 0; i < type->atom_count; i++) {
            own[i] = is_among(names, by_residue ? type->residues[type->atoms[i].residue].name
                                                : type->name);
        }
        for (int i = type->atom_count; i < b->molecules * type->atom_count; i++) {
            own[i] = own[i - type->atom_count];
        }
    }
    return members;
}

static const bool *find_by_name(const topology *top, const char *name, arena *pool, error *err)
{
    if (strcasecmp(name, "System") == 0) {
        return memset(ARENA_NEW(pool, bool, top->atom_count), true, (size_t)top->atom_count);
    }
    word_list given = {.pool = pool};
    words_add(&given, name);
    const word_list residues =
        strcasecmp(name, "Protein") == 0 ? words_split(pool, protein_residues, " ") : given;
    finding found = {.atom_count = top->atom_count};
    consider(&found, select_atoms(top, &residues, true, pool));
    consider(&found, select_atoms(top, &given, false, pool));
    word_list names = {.pool = pool};
    for (int b = 0; b < top->block_count; b++) {
        note_name(&names, top->blocks[b].type->name);
    }
    if (!found.chosen) {
        error_set(err, STATUS_BAD_INPUT,
                  "-rest2: the system has no residues or molecules '%s'; its molecules are %s. For "
                  "other groups, name an index file with -n",
                  name, words_join(&names, ", "));
    } else if (found.is_ambiguous) {
        error_set(err, STATUS_BAD_INPUT,
                  "-rest2: '%s' means other atoms as residues than as molecules; name an index "
                  "file with -n",
                  name);
    }
    return found.chosen;
}

const bool *solute_find(const topology *top, const char *name, const char *index_path, arena *pool,
                        error *err)
{
    const bool *chosen = index_path ? find_in_index(top->atom_count, name, index_path, pool, err)
                                    : find_by_name(top, name, pool, err);
    return err->code == STATUS_OK ? chosen : NULL;
}
