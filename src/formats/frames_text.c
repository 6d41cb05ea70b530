#include "formats/frames_text.h"

#include <string.h>

enum { MOST_QUOTED_BYTES = 40 };

text_span frames_read_line(frame_source *source)
{
    source->line += !source->in.problem;
    return text_read_line(&source->in);
}

bool frames_line_is_open(const frame_source *source)
{
    const reader *in = &source->in;
    return in->at == in->size && in->data[in->size - 1] != '\n' && in->data[in->size - 1] != '\r';
}

void frames_refuse_line(frame_source *source, const char *problem)
{
    if (frames_line_is_open(source)) {
        reader_end_early(&source->in);
    }
    reader_fail(&source->in, problem);
}

void frames_refuse_text(frame_source *source, text_span text, const char *problem)
{
    const int quoted = int_min(text.length, MOST_QUOTED_BYTES);
    frames_refuse_line(source,
                       arena_printf(source->in.pool, "'%.*s' %s", quoted, text.start, problem));
}

/* What follows a word that starts with `key`, up to a blank or closing punctuation. */
static text_span find_value(text_span title, const char *key)
{
    const int key_length = (int)strlen(key);
    text_span word = text_take_word(&title);
    while (word.length > 0 && !text_starts_with(word, key)) {
        word = text_take_word(&title);
    }
    word = word.length == key_length ? text_take_word(&title) : text_after(word, key_length);
    word.length -= word.length > 0 && strchr(",;)", word.start[word.length - 1]);
    return word;
}

void frames_parse_title(frame_source *source, text_span title)
{
    stored_frame *out = &source->current;
    out->has_time |= text_parse_real(find_value(title, "t="), &out->frame.time);
    out->has_step |= text_parse_integer(find_value(title, "step="), &out->frame.step);
}

vec3 frames_parse_vector(frame_source *source, text_span fields, int width, double per_nm)
{
    double value[3] = {0};
    for (int k = 0; k < 3 && !source->in.problem; k++) {
        const text_span field = {fields.start + k * width, width};
        if (!text_parse_real(field, &value[k])) {
            frames_refuse_text(source, field,
                               "is not a finite number that ends where its columns do");
        }
    }
    return vec3_of((float)(value[0] / per_nm), (float)(value[1] / per_nm),
                   (float)(value[2] / per_nm));
}

void frames_set_listed_box(frame_source *source, const double n[LISTED_BOX_NUMBERS])
{
    source->current.frame.box = box_of(vec3_of((float)n[0], (float)n[3], (float)n[4]),
                                       vec3_of((float)n[5], (float)n[1], (float)n[6]),
                                       vec3_of((float)n[7], (float)n[8], (float)n[2]));
    source->current.has_box = true;
}
