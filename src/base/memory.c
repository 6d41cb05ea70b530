#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Precedes the data. */
typedef struct ALIGNED(CACHE_LINE) memory_block {
    memory_owner *owner; /* NULL outside a guard */
    struct memory_block *older, *newer;
    struct memory_block *previous; /* in its arena */
} memory_block;

typedef struct {
    memory_owner *owner;
    error *err;
    jmp_buf way_out;
} guard;

/* It is set only while a call of memory_guard is under way on this thread. */
static _Thread_local guard *innermost;

static _Noreturn void run_out(double bytes)
{
    if (!innermost) {
        __builtin_trap(); /* every entry to the engine has a guard */
    }
    error_set(innermost->err, STATUS_FAILED,
              "out of memory, asking for %.1f MB more; allow the job more, or use more nodes",
              bytes / 1e6);
    __atomic_store_n(&innermost->owner->is_exhausted, true, __ATOMIC_RELAXED);
    longjmp(innermost->way_out, 1);
}

bool memory_guard(memory_owner *owner, void (*work)(void *context), void *context, error *err)
{
    guard *const outer = innermost;
    guard own = {.owner = owner, .err = err};
    if (setjmp(own.way_out)) {
        innermost = outer;
        return false;
    }
    innermost = &own;
    work(context);
    innermost = outer;
    return true;
}

memory_owner *memory_owner_now(void)
{
    return innermost ? innermost->owner : NULL;
}

void memory_owner_end(memory_owner *owner)
{
    while (owner->is_exhausted && owner->newest) {
        memory_block *block = owner->newest;
        owner->newest = block->older;
        free(block);
    }
    pthread_mutex_destroy(&owner->lock);
}

/* Large arrays ask for huge pages: pair lists span more small ones than a processor remembers. */
static void *allocate(size_t bytes)
{
    const size_t huge_page = (size_t)2 << 20;
    void *start = NULL;
    if (posix_memalign(&start, bytes >= huge_page ? huge_page : CACHE_LINE, bytes) != 0) {
        return NULL;
    }
    if (bytes >= huge_page) {
        madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE); /* it is only a hint */
    }
    return start;
}

void *memory_alloc(size_t count, size_t size)
{
    size_t bytes = 0;
    const bool overflows = __builtin_mul_overflow(count, size, &bytes) ||
                           __builtin_add_overflow(bytes, sizeof(memory_block), &bytes);
    void *start = overflows ? NULL : allocate(bytes);
    if (!start) {
        run_out((double)count * (double)size);
    }
    memory_block *block = memset(start, 0, bytes);
    memory_owner *owner = block->owner = memory_owner_now();
    if (owner) {
        pthread_mutex_lock(&owner->lock);
        block->older = owner->newest;
        if (block->older) {
            block->older->newer = block;
        }
        owner->newest = block;
        pthread_mutex_unlock(&owner->lock);
    }
    return block + 1;
}

static bool may_free(void)
{
    return !innermost || !__atomic_load_n(&innermost->owner->is_exhausted, __ATOMIC_RELAXED);
}

void memory_free(void *data)
{
    if (!data || !may_free()) {
        return;
    }
    memory_block *block = (memory_block *)data - 1;
    memory_owner *owner = block->owner;
    if (owner) {
        pthread_mutex_lock(&owner->lock);
        *(block->newer ? &block->newer->older : &owner->newest) = block->older;
        if (block->older) {
            block->older->newer = block->newer;
        }
        pthread_mutex_unlock(&owner->lock);
    }
    free(block);
}

void *memory_written_by(void (*write)(FILE *, const void *), const void *content, size_t *size)
{
    char *bytes = NULL;
    FILE *stream = open_memstream(&bytes, size);
    if (!stream) {
        run_out(BUFSIZ);
    }
    write(stream, content);
    const bool has_failed = ferror(stream);
    if (fclose(stream) != 0 || has_failed || !bytes) {
        free(bytes);
        run_out((double)*size);
    }
    return bytes;
}

void *arena_alloc(arena *pool, size_t count, size_t size)
{
    memory_block *block = (memory_block *)memory_alloc(count, size) - 1;
    block->previous = pool->last;
    pool->last = block;
    return block + 1;
}

void *arena_extend(arena *pool, const void *items, size_t count, size_t more, size_t size)
{
    void *copy = arena_alloc(pool, count + more, size);
    return count > 0 ? memcpy(copy, items, count * size) : copy;
}

char *arena_vprintf(arena *pool, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_alloc(pool, size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(arena *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(pool, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(arena *pool)
{
    while (pool->last && may_free()) {
        memory_block *block = pool->last;
        pool->last = block->previous;
        memory_free(block + 1);
    }
}
