/* Host memory. Counts that come from a file are checked against its size before they get here,
 * so a failure means that the machine is out of memory: it ends the process with status 4. */
#ifndef SUNDOG_BASE_MEMORY_H
#define SUNDOG_BASE_MEMORY_H

#include "base/portable.h"

#include <stdio.h>

enum { CACHE_LINE = 64 };

/* Zeroed, aligned to a cache line and never NULL. Release it with free. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* The bytes that write(stream, content) produces. Release them with free. */
void *memory_written_by(void (*write)(FILE *, const void *), const void *content, size_t *size);

/* Allocations that are released together. Starts as {0}. */
typedef struct {
    struct arena_block *last;
} arena;

void *arena_alloc(arena *pool, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_printf(arena *pool, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(arena *pool);

#define ARENA_NEW(pool, type, count) ((type *)arena_alloc(pool, (size_t)(count), sizeof(type)))

#endif
