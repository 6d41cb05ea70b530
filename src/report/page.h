/* The page: HTML with inline CSS and SVG, and no script. Write errors stay in the stream. */
#ifndef SUNDOG_REPORT_PAGE_H
#define SUNDOG_REPORT_PAGE_H

#include "report/page_content.h"

/* `content` is a page_content with at least one part in its log. */
void page_write(FILE *out, const void *content);
/* The same for an elastic set. */
void page_write_set(FILE *out, const void *content);

/* Whether these bytes start as page_write's do. */
bool page_is_ours(const uint8_t *data, size_t size);

#endif
