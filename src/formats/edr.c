#include "formats/edr.h"

void edr_write_names(FILE *out, const edr_term *terms, int count)
{
    xdr_put_int(out, EDR_NAMES_MAGIC);
    xdr_put_int(out, EDR_VERSION);
    xdr_put_int(out, count);
    for (int i = 0; i < count; i++) {
        xdr_put_string(out, terms[i].name);
        xdr_put_string(out, terms[i].unit);
    }
}

static void put_list(FILE *out, edr_list list)
{
    for (int i = 0; i < list.count; i++) {
        if (list.type == EDR_INTS) {
            xdr_put_int(out, ((const int32_t *)list.values)[i]);
        } else if (list.type == EDR_FLOATS) {
            xdr_put_float(out, ((const float *)list.values)[i]);
        } else if (list.type == EDR_DOUBLES) {
            xdr_put_double(out, ((const double *)list.values)[i]);
        } else {
            xdr_put_int64(out, ((const int64_t *)list.values)[i]);
        }
    }
}

static void describe_block(FILE *out, const edr_block *block)
{
    xdr_put_int(out, block->id);
    xdr_put_int(out, block->list_count);
    for (int k = 0; k < block->list_count; k++) {
        xdr_put_int(out, block->lists[k].type);
        xdr_put_int(out, block->lists[k].count);
    }
}

void edr_write_frame(FILE *out, const edr_frame *fr, const edr_term *terms, int count)
{
    const bool with_sums = fr->samples > 1;
    xdr_put_float(out, EDR_FRAME_OPENING);
    xdr_put_int(out, EDR_FRAME_MAGIC);
    xdr_put_int(out, EDR_VERSION);
    xdr_put_double(out, fr->time);
    xdr_put_int64(out, fr->step);
    xdr_put_int(out, with_sums ? fr->samples : 0);
    xdr_put_int64(out, fr->steps);
    xdr_put_double(out, fr->dt);
    /* The zeros are spares, and the size is nominal. */
    put_list(out, (edr_list){EDR_INTS, 3, (int32_t[]){count, 0, fr->block_count}});
    for (int b = 0; b < fr->block_count; b++) {
        describe_block(out, &fr->blocks[b]);
    }
    put_list(out, (edr_list){EDR_INTS, 3, (int32_t[]){16 * count, 0, 0}});
    for (int i = 0; i < count; i++) {
        xdr_put_float(out, terms[i].value);
        if (with_sums) {
            xdr_put_float(out, terms[i].squared_deviations);
            xdr_put_float(out, terms[i].sum);
        }
    }
    for (int b = 0; b < fr->block_count; b++) {
        for (int k = 0; k < fr->blocks[b].list_count; k++) {
            put_list(out, fr->blocks[b].lists[k]);
        }
    }
}
