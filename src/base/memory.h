/* Host memory. Counts that come from a file are checked against its size before they get here, so a
 * failure means that the machine is out of memory. An allocation never returns NULL: it leaves the
 * work that memory_guard has started, and that call reports the failure. */
#ifndef SUNDOG_BASE_MEMORY_H
#define SUNDOG_BASE_MEMORY_H

#include "base/error.h"

#include <pthread.h>

#include <stdarg.h>
#include <stdio.h>

enum { CACHE_LINE = 64 };

/* Knows every block that was allocated under its guards, on any thread. */
typedef struct {
    pthread_mutex_t lock;
    struct memory_block *newest;
    bool is_exhausted;
} memory_owner;

#define MEMORY_OWNER_START                                                                         \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* Calls work(context), and returns false if that ran out of memory. Its objects are then half-made,
 * so from then on memory_free does nothing under the owner's guards. That lets their destructors
 * close files and release devices, before memory_owner_end releases the memory. */
bool memory_guard(memory_owner *owner, void (*work)(void *context), void *context, error *err);
/* That of this thread's innermost guard, for a thread that it starts. */
memory_owner *memory_owner_now(void);
void memory_owner_end(memory_owner *owner);

/* Zeroed, aligned to a cache line and never NULL. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* Accepts NULL. */
void memory_free(void *data);

/* The bytes that write(stream, content) produces, and a zero. Release them with the C library's
 * free. */
void *memory_written_by(void (*write)(FILE *, const void *), const void *content, size_t *size);

/* Allocations that are released together. Starts as {0}. */
typedef struct {
    struct memory_block *last;
} arena;

void *arena_alloc(arena *pool, size_t count, size_t size) __attribute__((returns_nonnull));
/* A copy of `count` items, followed by `more` zeroed ones. */
void *arena_extend(arena *pool, const void *items, size_t count, size_t more, size_t size);
char *arena_printf(arena *pool, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(arena *pool, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void arena_free(arena *pool);

#define ARENA_NEW(pool, type, count) ((type *)arena_alloc(pool, (size_t)(count), sizeof(type)))

/* Lengthens a short list by one, and is that new item. */
#define ARENA_APPEND(pool, items, count)                                                           \
    (*((items) = arena_extend(pool, items, (size_t)(count), 1, sizeof *(items)),                   \
       &(items)[(count)++]))

#endif
