#include "formats/structure_parts.h"

#include <string.h>

int structure_last_digits(int64_t number, int width)
{
    int64_t modulus = 1;
    for (int digits = width - (number < 0); digits > 0; digits--) {
        modulus *= 10;
    }
    return (int)(number % modulus);
}

static void print_number(FILE *out, number_columns columns, float number)
{
    char text[64];
    int decimals = columns.decimals;
    int length = 0;
    do {
        length = snprintf(text, sizeof text, "%#*.*f", columns.width, decimals, number);
    } while (length > columns.width && --decimals >= 0);
    if (length > columns.width) {
        const int others = (int)strlen("-1.e+00");
        snprintf(text, sizeof text, "%#*.*e", columns.width, int_max(columns.width - others, 0),
                 number);
    }
    fputs(columns.before, out);
    fputs(text, out);
}

void structure_print_numbers(FILE *out, number_columns columns, const float *numbers, int count)
{
    for (int k = 0; k < count; k++) {
        print_number(out, columns, numbers[k]);
    }
}

void structure_print_vector(FILE *out, number_columns columns, vec3 v)
{
    structure_print_numbers(out, columns, (const float[]){v.x, v.y, v.z}, 3);
}

int structure_list_box(const periodic_box *box, float numbers[LISTED_BOX_NUMBERS])
{
    const float listed[LISTED_BOX_NUMBERS] = {box->a.x, box->b.y, box->c.z, box->a.y, box->a.z,
                                              box->b.x, box->b.z, box->c.x, box->c.y};
    memcpy(numbers, listed, sizeof listed);
    return listed_box_numbers(box);
}
