#include "formats/structure.h"

#include "base/path.h"
#include "formats/atomic_write.h"
#include "formats/structure_parts.h"

#include <strings.h>

typedef struct {
    const char *extension;
    void (*write)(FILE *out, const structure *content);
} structure_format;

static const structure_format formats[] = {
    {".gro", gro_write}, {".g96", g96_write}, {".pdb", pdb_write},
    {".brk", pdb_write}, {".ent", pdb_write},
};

static const structure_format *find_format(const char *path)
{
    for (int i = 0; i < LENGTH(formats); i++) {
        if (strcasecmp(path_extension(path), formats[i].extension) == 0) {
            return &formats[i];
        }
    }
    return NULL;
}

bool structure_knows_extension(const char *path)
{
    return find_format(path) != NULL;
}

typedef struct {
    const structure_format *format;
    const structure *content;
} structure_file;

static void write_file(FILE *out, const void *described)
{
    const structure_file *file = described;
    file->format->write(out, file->content);
}

bool structure_save(const structure *content, const char *path, int most_backups, error *err)
{
    const structure_format *format = find_format(path);
    const structure_file file = {format ? format : &formats[0], content};
    return atomic_write((file_content){write_file, &file}, path, most_backups, err);
}
