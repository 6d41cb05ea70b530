#include "base/words.h"

#include <ctype.h>
#include <stdlib.h>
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

static bool is_plain(char c)
{
    return (unsigned char)c < 128 && (isalnum((unsigned char)c) || strchr("+,-./_", c));
}

void words_add_escaped(word_list *list, int count, char *const *words)
{
    for (int i = 0; i < count; i++) {
        const size_t size = 3 * strlen(words[i]) + 1;
        char *escaped = ARENA_NEW(list->pool, char, size);
        size_t length = 0;
        for (const char *at = words[i]; *at; at++) {
            length += (size_t)snprintf(escaped + length, size - length,
                                       is_plain(*at) ? "%c" : "%%%02X", (unsigned char)*at);
        }
        words_add(list, length > 0 ? escaped : "%");
    }
}

static void unescape(char *word)
{
    char *end = word;
    for (const char *at = word; *at; at++) {
        if (*at != '%') {
            *end++ = *at;
        } else if (at[1] && at[2]) {
            *end++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
    }
    memset(end, 0, strlen(end)); /* ps shows the rest too */
}

void words_unescape(int count, char **words)
{
    for (int i = 0; i < count; i++) {
        unescape(words[i]);
    }
}
