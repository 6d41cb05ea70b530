/* An input file, mapped into memory. Every parser works on such bytes. */
#ifndef SUNDOG_FORMATS_INPUT_H
#define SUNDOG_FORMATS_INPUT_H

#include "base/error.h"

typedef struct {
    const uint8_t *data; /* NULL if the file is empty */
    size_t size;
} input_file;

/* Refuses all but regular files. input_close is harmless after a failure. */
bool input_open(input_file *file, const char *path, error *err);
void input_close(input_file *file);

uint64_t input_checksum(const input_file *file);

/* Gives back the memory of bytes that have been read. They stay readable. */
void input_release(const input_file *file, size_t begin, size_t end);

#endif
