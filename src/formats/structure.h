/* Writes atoms with their names, as a .gro, a .pdb (also named .brk or .ent) or a .g96. */
#ifndef SUNDOG_FORMATS_STRUCTURE_H
#define SUNDOG_FORMATS_STRUCTURE_H

#include "base/error.h"
#include "formats/named_atoms.h"

/* Whether the extension, in any case of letters, is that of one of these formats. */
bool structure_knows_extension(const char *path);

/* The extension chooses the format, and any other gives a .gro. The file appears whole or not at
 * all, and one that has its name is backed up. */
bool structure_save(const structure *content, const char *path, int most_backups, error *err);

#endif
