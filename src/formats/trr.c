#include "formats/frame.h"

#include "formats/trr_format.h"

void trr_write(FILE *out, const frame *fr)
{
    static const char mark[] = "GMX_trn_file";
    const vec3 *const blocks[] = {fr->x, fr->v, fr->f};
    xdr_put_int(out, TRR_MAGIC);
    xdr_put_int(out, sizeof mark);
    xdr_put_string(out, mark);
    for (int block = 0; block < TRR_POSITIONS; block++) {
        xdr_put_int(out, block == TRR_BOX ? 3 * sizeof(vec3) : 0);
    }
    for (int b = 0; b < LENGTH(blocks); b++) {
        xdr_put_int(out, blocks[b] ? (int32_t)((size_t)fr->atom_count * sizeof(vec3)) : 0);
    }
    xdr_put_int(out, fr->atom_count);
    xdr_put_int(out, (int32_t)fr->step);
    xdr_put_int(out, 0); /* no energies */
    xdr_put_float(out, fr->time);
    xdr_put_float(out, fr->lambda);
    xdr_put_box(out, &fr->box);
    for (int b = 0; b < LENGTH(blocks); b++) {
        xdr_put_vectors(out, blocks[b], blocks[b] ? fr->atom_count : 0);
    }
}
