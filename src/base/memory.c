#include "base/memory.h"

#include "base/outcome.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct arena_block {
    struct arena_block *previous;
    void *data;
};

static _Noreturn void run_out(double bytes)
{
    error failure = {0};
    error_set(&failure, STATUS_FAILED,
              "out of memory, asking for %.1f MB more; allow the job more, or use more nodes",
              bytes / 1e6);
    outcome_abandon(&failure);
}

void *memory_alloc(size_t count, size_t size)
{
    size_t bytes = 0;
    void *data = NULL;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        posix_memalign(&data, CACHE_LINE, bytes ? bytes : 1) != 0) {
        run_out((double)count * (double)size);
    }
    return memset(data, 0, bytes);
}

void *memory_written_by(void (*write)(FILE *, const void *), const void *content, size_t *size)
{
    char *bytes = NULL;
    FILE *stream = open_memstream(&bytes, size);
    if (!stream) {
        run_out(BUFSIZ);
    }
    write(stream, content);
    if (ferror(stream) || fclose(stream) != 0 || !bytes) {
        run_out((double)*size);
    }
    return bytes;
}

void *arena_alloc(arena *pool, size_t count, size_t size)
{
    struct arena_block *block = memory_alloc(1, sizeof *block);
    block->previous = pool->last;
    block->data = memory_alloc(count, size);
    pool->last = block;
    return block->data;
}

char *arena_printf(arena *pool, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_alloc(pool, size, 1);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void arena_free(arena *pool)
{
    while (pool->last) {
        struct arena_block *block = pool->last;
        pool->last = block->previous;
        free(block->data);
        free(block);
    }
}
