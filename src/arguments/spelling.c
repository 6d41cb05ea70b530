#include "arguments/spelling.h"

#include "base/vec.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 32 };

static bool is_same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static int count_edits(const char *a, int a_length, const char *b, int b_length)
{
    int edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int least = i + j;
            if (i > 0 && j > 0) {
                least = int_min(1 + int_min(edits[i - 1][j], edits[i][j - 1]),
                                edits[i - 1][j - 1] + !is_same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && is_same_letter(a[i - 1], b[j - 2]) &&
                is_same_letter(a[i - 2], b[j - 1])) {
                least = int_min(least, 1 + edits[i - 2][j - 2]);
            }
            edits[i][j] = least;
        }
    }
    return edits[a_length][b_length];
}

void suggestion_consider(suggestion *s, const char *name)
{
    if (strlen(s->word) > LONGEST_WORD || strlen(name) > LONGEST_WORD) {
        return;
    }
    const int length = (int)strlen(s->word);
    const int distance = count_edits(s->word, length, name, (int)strlen(name));
    if (3 * distance <= length + 1 && (!s->best || distance < s->distance)) {
        s->best = name;
        s->distance = distance;
    }
}
