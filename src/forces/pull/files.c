#include "forces/pull/files.h"

#include "forces/pull/tables.h"
#include "formats/cpt.h"

/* A value, a reference, three links and six centres. */
enum { MOST_COLUMNS_EACH = 2 + 3 * (PULL_MOST_LINKS + PULL_MOST_COORDINATE_GROUPS) };

#define PLACE_OF(c, member)                                                                        \
    ((c)*COORDINATE_NUMBERS + (int)(offsetof(coordinate_state, member) / sizeof(double)))

typedef struct {
    const pull_settings *pull;
    arena *pool;
    pull_file *file;
    int *places;
    int width;
} column_list;

static void add_column(column_list *list, int place, double unit, const char *legend)
{
    list->places[list->width] = place;
    list->file->units[list->width] = unit;
    list->file->legends[list->width++] = legend;
}

static void add_vector(column_list *list, int place, unsigned axes, const char *lead)
{
    for (int axis = 0; axis < 3; axis++) {
        if (axes >> axis & 1) {
            add_column(list, place + axis, 1,
                       lead ? arena_printf(list->pool, "%s%c", lead, 'X' + axis) : NULL);
        }
    }
}

static void add_values(column_list *list, int c)
{
    const pull_settings *pull = list->pull;
    const pull_coordinate *given = &pull->coordinates[c];
    add_column(list, PLACE_OF(c, value), pull_unit(given), arena_printf(list->pool, "%d", c + 1));
    if (pull->prints_reference && given->type != PULL_EXTERNAL_POTENTIAL) {
        add_column(list, PLACE_OF(c, reference), pull_unit(given),
                   arena_printf(list->pool, "%d ref", c + 1));
    }
    /* GROMACS writes zeros for the link and the centre that a transformation lacks, with no
     * legends. */
    for (int n = 0; given->group_count == 0 && n < pull->prints_components + pull->prints_centres;
         n++) {
        add_vector(list, PLACE_OF(c, links), given->axes, NULL);
    }
    for (int k = 0; pull->prints_components && k < given->group_count; k += 2) {
        add_vector(list, PLACE_OF(c, links) + 3 * (k / 2), given->axes,
                   given->group_count == 2
                       ? arena_printf(list->pool, "%d d", c + 1)
                       : arena_printf(list->pool, "%d g %d-%d d", c + 1, k + 1, k + 2));
    }
    for (int k = 0; pull->prints_centres && k < given->group_count; k++) {
        add_vector(list,
                   k == 0 && given->geometry == PULL_CYLINDER
                       ? PLACE_OF(c, cylinder_centre)
                       : pull->coordinate_count * COORDINATE_NUMBERS + 3 * given->groups[k],
                   given->axes, arena_printf(list->pool, "%d g %d ", c + 1, k + 1));
    }
}

static int interval_of(const pull_settings *pull, int file)
{
    return file == FILE_OF_VALUES ? pull->value_interval : pull->force_interval;
}

bool pull_file_is_written(const md_system *sys, int file)
{
    return sys->settings.pull.coordinate_count > 0 && interval_of(&sys->settings.pull, file) > 0 &&
           !settings_minimise(&sys->settings);
}

static void name_axes(const pull_settings *pull, int which, bool averages, pull_file *file)
{
    bool has_angles = false;
    for (int c = 0; c < pull->coordinate_count; c++) {
        has_angles |= pull_is_angular(&pull->coordinates[c]);
    }
    if (which == FILE_OF_VALUES) {
        file->title = averages ? "Pull Average COM" : "Pull COM";
        file->label = has_angles ? "Position (nm, deg)" : "Position (nm)";
    } else {
        file->title = averages ? "Pull Average force" : "Pull force";
        file->label = has_angles ? "Force (kJ/mol/nm, kJ/mol/rad)" : "Force (kJ/mol/nm)";
    }
}

/* `signature` gets a number that differs for other columns. */
static file_plan lay_out(const setup *at, int which, pull_file *file, double *signature)
{
    const pull_settings *pull = &at->sys->settings.pull;
    const int most = pull->coordinate_count * (which == FILE_OF_VALUES ? MOST_COLUMNS_EACH : 1);
    arena *pool = &at->e->declared.pool;
    column_list list = {pull, pool, file, ARENA_NEW(pool, int, most), 0};
    file->legends = ARENA_NEW(pool, const char *, most);
    file->units = ARENA_NEW(pool, double, most);
    for (int c = 0; c < pull->coordinate_count; c++) {
        if (which == FILE_OF_VALUES) {
            add_values(&list, c);
        } else {
            add_column(&list, PLACE_OF(c, force), 1, arena_printf(pool, "%d", c + 1));
        }
    }
    const bool averages = which == FILE_OF_VALUES ? pull->averages_values : pull->averages_forces;
    for (int k = 0; k < list.width; k++) {
        *signature += (k + 1.0) * (2 * list.places[k] + 1 + (file->units[k] != 1));
    }
    *signature *= averages ? -1 : 1;
    name_axes(pull, which, averages, file);
    const declared_rows rows = setup_rows(at, interval_of(pull, which), list.width);
    file->rows = rows.fetched;
    return (file_plan){rows.kept, setup_upload(at, list.places, (size_t)list.width * sizeof(int)),
                       averages};
}

void pull_files_lay_out(const setup *at, pull_arguments *a, pull_file files[PULL_FILES])
{
    double signatures[PULL_FILES] = {0};
    for (int which = 0; which < PULL_FILES; which++) {
        if (pull_file_is_written(at->sys, which)) {
            a->files[which] = lay_out(at, which, &files[which], &signatures[which]);
        }
    }
    setup_file_layout(at, "pull columns", signatures, PULL_FILES);
    if (a->files[FILE_OF_VALUES].averages || a->files[FILE_OF_FORCES].averages) {
        a->averages =
            setup_state_or_zeros(at, CPT_PULL_AVERAGES, PULL_FILES + pull_observed_count(a));
    }
}

void pull_file_write_header(const pull_file *file, FILE *out, xvg_style style)
{
    xvg_write_header(out, style, file->title, file->label);
    for (int k = 0, written = 0; k < file->rows.width && file->rows.width > 1; k++) {
        if (file->legends[k]) {
            xvg_write_legend(out, style, written++, file->legends[k]);
        }
    }
}

void pull_file_write_row(const pull_file *file, FILE *out, const step_output *step)
{
    if (row_is_due(file->rows, step->step)) {
        fprintf(out, "%.4f", step->time);
        for (int k = 0; k < file->rows.width; k++) {
            fprintf(out, "\t%g", row_at(file->rows, step->step)[k] / file->units[k]);
        }
        fputc('\n', out);
    }
}
