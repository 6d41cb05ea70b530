#include "formats/frames_parts.h"
#include "formats/trr_format.h"

/* The usual name has 12. A length beyond this is damage, and not the sign of an early end. */
enum { MOST_NAME_BYTES = 64 };

static int64_t block_vectors(int block, int atom_count)
{
    const bool rows = block == TRR_BOX || block == TRR_VIRIAL || block == TRR_PRESSURE;
    return block >= TRR_POSITIONS ? atom_count : rows ? 3 : 0;
}

/* The header does not state the precision: it is the one that explains the size of every block.
 * Sizes are stored modulo 2^32. Returns the bytes of all blocks. */
static int64_t find_precision(reader *in, const uint32_t sizes[TRR_BLOCKS], int atom_count)
{
    for (int real_size = 4; real_size <= 8 && atom_count >= 0; real_size += 4) {
        int64_t total = 0;
        bool fits = true;
        for (int block = 0; block < TRR_BLOCKS; block++) {
            const int64_t bytes =
                sizes[block] ? block_vectors(block, atom_count) * 3 * real_size : 0;
            fits &= (uint32_t)bytes == sizes[block];
            total += bytes;
        }
        if (fits && total > 0) {
            in->real_size = real_size;
            return total;
        }
    }
    reader_fail(in, "the sizes of its blocks do not suit its number of atoms, so it is damaged");
    return 0;
}

void trr_read_frame(frame_source *source)
{
    reader *in = &source->in;
    if (reader_int(in) != TRR_MAGIC) {
        reader_fail(in, "it does not start as a .trr frame does");
    }
    reader_skip_ints(in, 1); /* the format's name, after its two lengths */
    reader_skip_ints(in, ((size_t)reader_index(in, MOST_NAME_BYTES + 1) + 3) / 4);
    uint32_t sizes[TRR_BLOCKS];
    for (int block = 0; block < TRR_BLOCKS; block++) {
        sizes[block] = (uint32_t)reader_int(in);
    }
    const int atom_count = reader_int(in);
    const int64_t bytes = find_precision(in, sizes, atom_count);
    source->current.frame.step = reader_int(in);
    reader_skip_ints(in, 1); /* the number of energies */
    source->current.frame.time = reader_real(in);
    reader_skip_reals(in, 1); /* lambda */
    source->current.has_step = source->current.has_time = true;
    if (!frames_check_atom_count(source, atom_count) || !reader_has(in, bytes, 1) ||
        !frames_set_atom_count(source, atom_count)) {
        return;
    }
    if (sizes[TRR_BOX]) {
        frames_read_box(source);
    }
    reader_skip(in, (size_t)sizes[TRR_VIRIAL] + sizes[TRR_PRESSURE], 1);
    for (vectors_kind kind = 0; kind < VECTORS_KINDS; kind++) {
        if (sizes[TRR_POSITIONS + kind]) {
            frames_read_vectors(source, kind);
        }
    }
}
