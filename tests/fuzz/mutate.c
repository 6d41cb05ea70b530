/* Feeds a fuzz target with damaged copies of sound files, the same ones for the same seed. It
 * prints how many ended with each status, and its peak memory. Each copy is first written to the
 * file "mutant", so after a crash or a time-out that is the one to blame. */
#include "base/memory.h"
#include "formats/input.h"
#include "physics/random.h"
#include "target.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_CHANGES = 3, LONGEST_SPAN = 64, SECONDS_FOR_ONE = 20 };

/* Counts at which checks go wrong, and then the bits of extreme floats. */
static const uint32_t awkward_words[] = {
    0,          1,          2,          255,        256,        65535,      65536,
    0x0fffffff, 0x3fffffff, 0x7ffffffe, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff,
    0x00800000, 0x2f800000, 0x4f800000, 0xbf800000, 0x7f7fffff, 0x7f800000, 0x7fc00000};
static const char awkward_characters[] = "\n\r\t .,-+e09";

typedef struct {
    uint8_t *bytes; /* with room for every change to add a span */
    size_t size;
    random_stream stream;
} mutant;

static size_t pick(mutant *m, size_t choices)
{
    return (size_t)(random_uniform(&m->stream) * (double)choices) % choices;
}

static void put_word(mutant *m, size_t at, uint32_t word)
{
    for (size_t i = 0; i < sizeof word && at + i < m->size; i++) {
        m->bytes[at + i] = (uint8_t)(word >> (24 - 8 * i));
    }
}

/* Most changes keep the length, since few files make sense past a shift. */
static void change(mutant *m)
{
    const size_t at = pick(m, m->size);
    const size_t rest = m->size - at;
    const size_t span = 1 + pick(m, rest < LONGEST_SPAN ? rest : LONGEST_SPAN);
    const size_t kind = pick(m, 16);
    if (kind == 0) {
        m->size = at;
    } else if (kind == 1) {
        memmove(m->bytes + at, m->bytes + at + span, rest - span);
        m->size -= span;
    } else if (kind == 2) {
        memmove(m->bytes + at + span, m->bytes + at, rest);
        m->size += span;
    } else if (kind == 3) {
        memset(m->bytes + at, 0, span);
    } else if (kind < 6) {
        m->bytes[at] = (uint8_t)awkward_characters[pick(m, sizeof awkward_characters)];
    } else if (kind < 10) {
        m->bytes[at] ^= (uint8_t)(1 << pick(m, 8));
    } else {
        put_word(m, kind < 13 ? at : at - at % 4, awkward_words[pick(m, LENGTH(awkward_words))]);
    }
}

/* The target gets a block of the exact size, so that a sanitizer sees a read past its end. */
static exit_status try_mutant(const input_file *sound, random_stream stream, int record)
{
    mutant m = {memory_alloc(sound->size + (size_t)MOST_CHANGES * LONGEST_SPAN, 1), sound->size,
                stream};
    memcpy(m.bytes, sound->data, m.size);
    for (size_t left = 1 + pick(&m, MOST_CHANGES); left > 0 && m.size > 0; left--) {
        change(&m);
    }
    REQUIRE(pwrite(record, m.bytes, m.size, 0) == (ssize_t)m.size);
    REQUIRE(ftruncate(record, (off_t)m.size) == 0);
    uint8_t *exact = memcpy(memory_alloc(m.size, 1), m.bytes, m.size);
    alarm(SECONDS_FOR_ONE);
    const exit_status status = fuzz_read(exact, m.size);
    memory_free(exact);
    memory_free(m.bytes);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fprintf(stderr, "usage: %s SEED MUTANTS_OF_EACH FILE...\n", argv[0]);
        return STATUS_BAD_INPUT;
    }
    const int64_t seed = strtoll(argv[1], NULL, 10);
    const int64_t mutants = strtoll(argv[2], NULL, 10);
    const int record = open("mutant", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    int64_t ended[STATUS_FAILED + 1] = {0};
    for (int file = 3; file < argc; file++) {
        input_file sound;
        error err = {0};
        REQUIRE(input_open(&sound, argv[file], &err) && sound.size > 0);
        REQUIRE(fuzz_read(sound.data, sound.size) != STATUS_BAD_INPUT);
        for (int64_t k = 0; k < mutants; k++) {
            ended[try_mutant(&sound, random_start(seed, k, RANDOM_THERMOSTAT, file), record)]++;
        }
        input_close(&sound);
    }
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    printf("{\"accepted\": %jd, \"damaged\": %jd, \"unsupported\": %jd, \"failed\": %jd, "
           "\"peak_megabytes\": %ld}\n",
           (intmax_t)ended[STATUS_OK], (intmax_t)ended[STATUS_BAD_INPUT],
           (intmax_t)ended[STATUS_UNSUPPORTED], (intmax_t)ended[STATUS_FAILED],
           used.ru_maxrss / 1024);
    return close(record) != 0 || unlink("mutant") != 0;
}
