/* Finds the name that a misspelt word was meant to be. */
#ifndef SUNDOG_ARGUMENTS_SPELLING_H
#define SUNDOG_ARGUMENTS_SPELLING_H

/* Starts as {word}. */
typedef struct {
    const char *word;
    const char *best; /* NULL while no name is close */
    int distance;
} suggestion;

/* Of names that are equally close, the first stands. */
void suggestion_consider(suggestion *s, const char *name);

#endif
