#include "formats/ndx.h"

#include "formats/input.h"
#include "formats/text.h"
#include "model/limits.h"

#include <string.h>

enum { MOST_GROUPS = 1000000, LONGEST_QUOTE = 40 };

typedef struct {
    reader in;
    index_groups *found;
    int group_room, atom_room;
    const char *name;
    int line;
    error *err;
} index_reader;

static char *printable(arena *pool, text_span text)
{
    char *copy = arena_printf(pool, "%.*s", text.length, text.start);
    text_make_printable(copy);
    return copy;
}

static bool refuse(const index_reader *r, text_span word, const char *flaw)
{
    word.length = text_bytes_of_characters(word, LONGEST_QUOTE);
    return error_set(r->err, STATUS_BAD_INPUT, "%s, line %d: '%s' %s", r->name, r->line,
                     printable(r->in.pool, word), flaw);
}

/* Makes room for one more. */
static void *with_room(arena *pool, void *items, int count, int *room, size_t size)
{
    if (count < *room) {
        return items;
    }
    *room = 2 * count + 1;
    return arena_extend(pool, items, (size_t)count, (size_t)count + 1, size);
}

/* Takes the name and its brackets from the line. Its words are joined by single blanks. */
static bool start_group(index_reader *r, text_span *line)
{
    const char *end = memchr(line->start, ']', (size_t)line->length);
    if (!end) {
        return refuse(r, *line, "lacks its closing bracket");
    }
    text_span inside = {line->start + 1, (int)(end - line->start) - 1};
    *line = text_after(*line, inside.length + 2);
    char *name = arena_alloc(r->in.pool, (size_t)inside.length + 1, 1);
    int length = 0;
    for (text_span word = text_take_word(&inside); word.length; word = text_take_word(&inside)) {
        if (length > 0) {
            name[length++] = ' ';
        }
        memcpy(name + length, word.start, (size_t)word.length);
        length += word.length;
    }
    text_make_printable(name);
    index_groups *all = r->found;
    all->groups =
        with_room(r->in.pool, all->groups, all->count, &r->group_room, sizeof *all->groups);
    all->groups[all->count++] = (index_group){.name = name};
    r->atom_room = 0;
    return reader_within(&r->in, all->count, MOST_GROUPS, "groups");
}

static bool add_atom(index_reader *r, text_span word)
{
    int64_t number = 0;
    if (r->found->count == 0) {
        return refuse(r, word, "comes before the first name of a group, such as [ Protein ]");
    }
    if (!text_parse_integer(word, &number) || number < 1 || number > MAX_ATOMS) {
        return refuse(r, word, "is not the number of an atom; those count from 1");
    }
    index_group *group = &r->found->groups[r->found->count - 1];
    group->atoms =
        with_room(r->in.pool, group->atoms, group->count, &r->atom_room, sizeof *group->atoms);
    group->atoms[group->count++] = (int)number - 1;
    return reader_within(&r->in, group->count, MAX_LIST_LENGTH, "atoms in a group");
}

static bool read_line(index_reader *r)
{
    text_span line = text_read_line(&r->in);
    const char *comment = memchr(line.start, ';', (size_t)line.length);
    line.length = comment ? (int)(comment - line.start) : line.length;
    for (bool ok = true; ok;) {
        const text_span word = text_take_word(&line);
        if (word.length == 0) {
            return !r->in.problem;
        }
        if (word.start[0] == '[') {
            line = (text_span){word.start, word.length + line.length};
            ok = start_group(r, &line);
        } else {
            ok = add_atom(r, word);
        }
    }
    return false;
}

bool ndx_parse(const uint8_t *data, size_t size, const char *name, arena *pool, index_groups *found,
               error *err)
{
    *found = (index_groups){0};
    index_reader r = {{.data = data, .size = size, .pool = pool}, found, .name = name, .err = err};
    for (bool ok = true; ok && r.in.at < size;) {
        ok = reader_within(&r.in, ++r.line, MAX_LIST_LENGTH, "lines") && read_line(&r);
    }
    return reader_report(&r.in, name, err) && err->code == STATUS_OK;
}

bool ndx_read(const char *path, arena *pool, index_groups *found, error *err)
{
    input_file file = {0};
    const bool ok =
        input_open(&file, path, err) && ndx_parse(file.data, file.size, path, pool, found, err);
    input_close(&file);
    return ok;
}
