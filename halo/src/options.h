/* Checks a context's options, and spells them for a user. */
#ifndef HALO_OPTIONS_H
#define HALO_OPTIONS_H

#include "halo.h"

halo_status halo_options_check(const halo_options *options);

enum { WORD_LIST_BYTES = 128 };

/* What halo_options_parse accepts, for messages and help. */
typedef struct {
    char transports[WORD_LIST_BYTES];    /* as "a, b or c", without auto */
    char with_fallback[WORD_LIST_BYTES]; /* those that may come before a + */
    char fallbacks[WORD_LIST_BYTES];     /* and those that may come after it */
    char switches[WORD_LIST_BYTES];      /* as ",a ,b ,c" */
} halo_option_words;

halo_option_words halo_options_words(void);

#endif
