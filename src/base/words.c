#include "base/words.h"

#include <string.h>

void words_add(word_list *list, const char *word)
{
    if (list->count == list->room) {
        list->room = 2 * list->room + 15;
        char **wider = ARENA_NEW(list->pool, char *, list->room + 1);
        for (int i = 0; i < list->count; i++) {
            wider[i] = list->words[i];
        }
        list->words = wider;
    }
    list->words[list->count++] = arena_printf(list->pool, "%s", word);
}

void words_add_all(word_list *list, int count, char *const *words)
{
    for (int i = 0; i < count; i++) {
        words_add(list, words[i]);
    }
}

word_list words_split(arena *pool, const char *text, const char *separators)
{
    word_list list = {.pool = pool};
    char *rest = NULL;
    for (const char *word = strtok_r(arena_printf(pool, "%s", text), separators, &rest); word;
         word = strtok_r(NULL, separators, &rest)) {
        words_add(&list, word);
    }
    return list;
}

int words_find(const word_list *list, const char *word)
{
    for (int i = 0; i < list->count; i++) {
        if (strcmp(list->words[i], word) == 0) {
            return i;
        }
    }
    return -1;
}

char *words_join(const word_list *list, const char *separator)
{
    size_t size = 1;
    for (int i = 0; i < list->count; i++) {
        size += strlen(list->words[i]) + strlen(separator);
    }
    char *text = ARENA_NEW(list->pool, char, size);
    char *end = text;
    for (int i = 0; i < list->count; i++) {
        end = stpcpy(stpcpy(end, i > 0 ? separator : ""), list->words[i]);
    }
    return text;
}
