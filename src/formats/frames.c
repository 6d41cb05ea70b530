#include "formats/frames.h"

#include "formats/frames_parts.h"
#include "formats/input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Pages that have been read would otherwise count as this process's memory until the end. */
enum { RELEASE_BYTES = 4 << 20 };

typedef struct {
    const char *extension;
    void (*read_frame)(frame_source *source);
} frame_format;

static const frame_format formats[] = {
    {".xtc", xtc_read_frame}, {".trr", trr_read_frame}, {".gro", gro_read_frame},
    {".g96", g96_read_frame}, {".pdb", pdb_read_frame}, {".brk", pdb_read_frame},
    {".ent", pdb_read_frame},
};

struct frame_reader {
    const char *name;
    const frame_format *format;
    frame_source source;
    arena pool;
    input_file file; /* empty if the bytes are the caller's */
    size_t released;
};

static const frame_format *find_format(const char *name)
{
    const char *extension = strrchr(name, '.');
    for (int i = 0; extension && i < LENGTH(formats); i++) {
        if (strcasecmp(extension, formats[i].extension) == 0) {
            return &formats[i];
        }
    }
    return NULL;
}

bool frames_know_extension(const char *name)
{
    return find_format(name) != NULL;
}

frame_reader *frames_open_bytes(const uint8_t *data, size_t size, const char *name, error *err)
{
    const frame_format *format = find_format(name);
    if (!format) {
        error_set(err, STATUS_UNSUPPORTED,
                  "cannot read %s: Sundog reads frames from .xtc, .trr, .gro, .pdb and .g96 files",
                  name);
        return NULL;
    }
    if (size == 0) {
        error_set(err, STATUS_BAD_INPUT, "cannot read %s: it is empty", name);
        return NULL;
    }
    frame_reader *frames = memory_alloc(1, sizeof *frames);
    frames->name = name;
    frames->format = format;
    frames->source.in = (reader){.data = data, .size = size, .real_size = 4, .pool = &frames->pool};
    return frames;
}

frame_reader *frames_open(const char *path, error *err)
{
    input_file file;
    frame_reader *frames =
        input_open(&file, path, err) ? frames_open_bytes(file.data, file.size, path, err) : NULL;
    if (frames) {
        frames->file = file;
    } else {
        input_close(&file);
    }
    return frames;
}

static void report(const frame_reader *frames, error *err)
{
    const frame_source *source = &frames->source;
    const reader *in = &source->in;
    char place[64];
    if (source->line > 0) {
        snprintf(place, sizeof place, "line %" PRId64, source->line);
    } else {
        snprintf(place, sizeof place, "byte %zu of %zu", in->problem_at, in->size);
    }
    error_set(err, reader_status(in), "cannot read %s: frame %" PRId64 "%s, at %s: %s",
              frames->name, source->frames + 1,
              in->problem_kind == PROBLEM_ENDS_EARLY ? ", the last, is incomplete" : "", place,
              in->problem);
}

frames_status frames_next(frame_reader *frames, stored_frame *out, error *err)
{
    frame_source *source = &frames->source;
    const reader *in = &source->in;
    if (!in->problem && in->at == in->size) {
        return FRAMES_END;
    }
    if (!in->problem) {
        source->previous = source->current;
        source->current = (stored_frame){0};
        frames->format->read_frame(source);
    }
    if (in->problem) {
        report(frames, err);
        const bool is_cut = in->problem_kind == PROBLEM_ENDS_EARLY && source->frames > 0;
        return is_cut ? FRAMES_CUT_SHORT : FRAMES_FAILED;
    }
    if (in->at - frames->released >= RELEASE_BYTES) {
        input_release(&frames->file, frames->released, in->at);
        frames->released = in->at;
    }
    source->frames++;
    *out = source->current;
    return FRAMES_READ;
}

void frames_close(frame_reader *frames)
{
    if (frames) {
        input_close(&frames->file);
        arena_free(&frames->pool);
        memory_free(frames);
    }
}
