/* What the readers of .gro, .pdb and .g96 files share. */
#ifndef SUNDOG_FORMATS_FRAMES_TEXT_H
#define SUNDOG_FORMATS_FRAMES_TEXT_H

#include "formats/frames_parts.h"
#include "formats/text.h"

/* As text_read_line, and counts the line. */
text_span frames_read_line(frame_source *source);

/* Whether the last line read has no line end, as one that was cut short would not. */
bool frames_line_is_open(const frame_source *source);

/* Both record a problem with the last line read. If that line is open, the file ends early. */
void frames_refuse_line(frame_source *source, const char *problem);
void frames_refuse_text(frame_source *source, text_span text, const char *problem);

/* Takes the time from t= and the step from step=, where the title has them. */
void frames_parse_title(frame_source *source, text_span title);

/* Three numbers of `width` bytes each, which `fields` must have. They are divided by `per_nm`. */
vec3 frames_parse_vector(frame_source *source, text_span fields, int width, double per_nm);

/* The numbers are in the order of a .gro or a .g96. */
void frames_set_listed_box(frame_source *source, const double n[LISTED_BOX_NUMBERS]);

#endif
