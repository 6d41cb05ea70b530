/* A list of strings that ends with NULL, as exec takes them. */
#ifndef SUNDOG_BASE_WORDS_H
#define SUNDOG_BASE_WORDS_H

#include "base/memory.h"

/* Starts as {.pool = ...}. The pool owns all of it. */
typedef struct {
    arena *pool;
    char **words; /* NULL while it is empty */
    int count, room;
} word_list;

/* Adds a copy. */
void words_add(word_list *list, const char *word);
void words_add_all(word_list *list, int count, char *const *words);
#define WORDS_ADD(list, ...)                                                                       \
    words_add_all(list, LENGTH(((const char *[]){__VA_ARGS__})),                                   \
                  (char *const *)(const char *[]){__VA_ARGS__})

/* The pieces between any of the separators, without the empty ones. */
word_list words_split(arena *pool, const char *text, const char *separators);
/* The index of the first such word, or -1. */
int words_find(const word_list *list, const char *word);
char *words_join(const word_list *list, const char *separator);

/* For words that pass through a launcher, which may read them as its own: mpiexec and srun start
 * another program at a lone colon, and an empty word can be lost. Adds each with all but its plain
 * characters written as %XX, and an empty one as %. */
void words_add_escaped(word_list *list, int count, char *const *words);
/* Undoes that, in place. */
void words_unescape(int count, char **words);

#endif
