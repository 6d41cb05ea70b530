/* Only the positions, the cell and the title's time and step are read. Lengths are in angstroms. */
#include "base/units.h"
#include "formats/pdb_extent.h"

enum {
    POSITION_START = 30,
    POSITION_WIDTH = 8,
    POSITION_POINT = 4, /* where a field has its decimal point, unless it gave up decimals */
    CELL_NUMBERS = 6,
    CELL_LENGTH_WIDTH = 9,
    CELL_ANGLE_WIDTH = 7,
};

static bool has_usual_points(text_span fields)
{
    bool usual = fields.length >= 3 * POSITION_WIDTH;
    for (int k = 0; k < 3 && usual; k++) {
        usual = fields.start[k * POSITION_WIDTH + POSITION_POINT] == '.';
    }
    return usual;
}

/* Numbers may touch, so a line whose columns have shifted is refused before it can be misread. C
 * pads a name by its bytes, but editors and scripts pad it by its characters. */
static vec3 parse_position(frame_source *source, text_span line)
{
    text_span fields = text_after(line, POSITION_START);
    if (!has_usual_points(fields)) {
        fields = text_after(line, text_bytes_of_characters(line, POSITION_START));
    }
    const int width = 3 * POSITION_WIDTH;
    const bool ends_there =
        fields.length == width || (fields.length > width && fields.start[width] == ' ');
    if (!ends_there && !has_usual_points(fields)) {
        frames_refuse_line(source, "the atom does not have x, y and z in columns 31 to 54");
    }
    return frames_parse_vector(source, fields, POSITION_WIDTH, ANGSTROMS_PER_NM);
}

/* As words, which is how GROMACS reads them, or else by their columns, in which they may touch. */
static bool parse_cell_numbers(text_span fields, double numbers[CELL_NUMBERS])
{
    text_span rest = fields;
    if (text_take_reals(&rest, numbers, CELL_NUMBERS) == CELL_NUMBERS) {
        return true;
    }
    return text_take_columns(&fields, CELL_LENGTH_WIDTH, numbers, 3) &&
           text_take_columns(&fields, CELL_ANGLE_WIDTH, numbers + 3, 3);
}

/* Exactly zero for a right angle. */
static double cosine_of(double degrees)
{
    return sin((90 - degrees) * RADIANS_PER_DEGREE);
}

/* With a along x and b in the xy plane. Returns false if no cell has these angles. */
static bool box_of_cell(const double cell[CELL_NUMBERS], periodic_box *box)
{
    const double bx = cosine_of(cell[5]);
    const double by = sqrt(1 - bx * bx);
    const double cx = cosine_of(cell[4]);
    const double cy = by > 0 ? (cosine_of(cell[3]) - bx * cx) / by : 1;
    const double cz2 = 1 - cx * cx - cy * cy;
    if (cz2 <= 0) {
        return false;
    }
    const double b = cell[1] / ANGSTROMS_PER_NM;
    const double c = cell[2] / ANGSTROMS_PER_NM;
    *box = box_of(vec3_of((float)(cell[0] / ANGSTROMS_PER_NM), 0, 0),
                  vec3_of((float)(b * bx), (float)(b * by), 0),
                  vec3_of((float)(c * cx), (float)(c * cy), (float)(c * sqrt(cz2))));
    return true;
}

static void parse_cell(frame_source *source, text_span line)
{
    stored_frame *out = &source->current;
    double cell[CELL_NUMBERS] = {0};
    const bool sound = parse_cell_numbers(text_after(line, RECORD_NAME_COLUMNS), cell);
    /* The format says "no cell" by edges of 1 angstrom, and VMD by edges of 0. */
    out->has_box = !(cell[0] == cell[1] && cell[1] == cell[2] && (cell[0] == 0 || cell[0] == 1));
    out->frame.box = (periodic_box){0};
    if (!sound || (out->has_box && !box_of_cell(cell, &out->frame.box))) {
        frames_refuse_text(source, line, "does not have the three edges and three angles of a box");
    }
}

static void read_records(frame_source *source, size_t end)
{
    vec3 *x = frames_add_vectors(source, VECTORS_X);
    while (source->in.at < end && !source->in.problem) {
        const text_span line = frames_read_line(source);
        const record_kind kind = pdb_record_kind(source, line);
        if (kind == RECORD_ATOM) {
            *x++ = parse_position(source, line);
        } else if (kind == RECORD_CELL) {
            parse_cell(source, line);
        } else if (kind == RECORD_TITLE) {
            frames_parse_title(source, text_after(line, RECORD_NAME_COLUMNS));
        }
    }
}

void pdb_read_frame(frame_source *source)
{
    frame_source scan = *source;
    const pdb_extent extent = pdb_find_extent(&scan);
    if (!extent.is_closed && extent.atom_count < source->atom_count) {
        reader_end_early(&scan.in);
    } else if (extent.atom_count == 0) {
        reader_fail(&scan.in, "it has no ATOM or HETATM record");
    }
    if (scan.in.problem && !extent.is_closed) {
        *source = scan;
        return;
    }
    /* Many programs give the cell only once. */
    source->current.frame.box = source->previous.frame.box;
    source->current.has_box = source->previous.has_box;
    const int64_t line = source->line;
    source->line = scan.line; /* a wrong count shows at the frame's end */
    if (frames_set_atom_count(source, extent.atom_count)) {
        source->line = line;
        read_records(source, extent.end);
    }
    if (extent.is_last && !source->in.problem) {
        source->in.at = source->in.size;
    }
}
