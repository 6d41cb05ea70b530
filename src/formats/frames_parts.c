#include "formats/frames_parts.h"

#include "model/limits.h"

#include <inttypes.h>

bool frames_check_atom_count(frame_source *source, int64_t count)
{
    reader *in = &source->in;
    if (source->has_atom_count && count != source->atom_count) {
        reader_fail(in, arena_printf(in->pool, "it has %" PRId64 " atoms, but frame 1 has %d",
                                     count, source->atom_count));
    }
    return !in->problem;
}

bool frames_set_atom_count(frame_source *source, int64_t count)
{
    if (!frames_check_atom_count(source, count) ||
        !reader_within(&source->in, count, MAX_ATOMS, "atoms")) {
        return false;
    }
    source->current.frame.atom_count = source->atom_count = (int)count;
    source->has_atom_count = true;
    return true;
}

vec3 *frames_add_vectors(frame_source *source, vectors_kind kind)
{
    frame *fr = &source->current.frame;
    const vec3 **const places[VECTORS_KINDS] = {&fr->x, &fr->v, &fr->f};
    if (!source->vectors[kind]) {
        source->vectors[kind] = ARENA_NEW(source->in.pool, vec3, source->atom_count);
    }
    *places[kind] = source->vectors[kind];
    return source->vectors[kind];
}

void frames_read_vectors(frame_source *source, vectors_kind kind)
{
    reader *in = &source->in;
    if (reader_has(in, source->atom_count, 3 * (size_t)in->real_size)) {
        vec3 *vectors = frames_add_vectors(source, kind);
        for (int i = 0; i < source->atom_count && !in->problem; i++) {
            vectors[i] = reader_vec3(in);
        }
    }
}

void frames_read_box(frame_source *source)
{
    source->current.frame.box = reader_box(&source->in);
    source->current.has_box = true;
}
