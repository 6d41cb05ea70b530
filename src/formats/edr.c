#include "formats/edr.h"

#include "formats/edr_format.h"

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
    /* The terms, a spare, the number of extra blocks, a nominal size and two more spares. */
    const int32_t counts[] = {count, 0, 0, 16 * count, 0, 0};
    for (int k = 0; k < LENGTH(counts); k++) {
        xdr_put_int(out, counts[k]);
    }
    for (int i = 0; i < count; i++) {
        xdr_put_float(out, terms[i].value);
        if (with_sums) {
            xdr_put_float(out, terms[i].squared_deviations);
            xdr_put_float(out, terms[i].sum);
        }
    }
}
