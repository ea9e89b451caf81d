/* gpubench plot RESULT... -o DIR */
#include "base/file.h"
#include "base/suggest.h"
#include "cli/shared_options.h"
#include "format/text.h"
#include "plot/custom_plots.h"
#include "plot/default_plots.h"
#include "plot/gnuplot.h"

/* Sets bit 1 << i for each gnuplot_formats[i] that was asked for. SVG is always drawn. */
static bool read_formats(const Arguments *arguments, unsigned *formats, GError **error)
{
    *formats = 1U << GNUPLOT_SVG;
    for (const char *const *value = arguments_list(arguments, "format"); *value; value++) {
        g_auto(GStrv) names = g_strsplit(*value, ",", -1);
        for (char **name = names; *name; name++) {
            const int index = suggest_choice("format", g_strstrip(*name), gnuplot_formats, error);
            if (index < 0)
                return false;
            *formats |= 1U << index;
        }
    }
    return true;
}

static void print_path(const char *folder, const Figure *figure, const char *suffix)
{
    g_autofree char *name = g_strdup_printf("%s.%s", figure->name, suffix);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    text_write_plain(stdout, path);
    putchar('\n');
}

static bool save(const GPtrArray *figures, const char *folder, unsigned formats, GError **error)
{
    if (!file_make_folder(folder, error))
        return false;
    const bool installed = gnuplot_is_installed();
    for (guint i = 0; i < figures->len; i++) {
        if (!gnuplot_write(figures->pdata[i], folder, error))
            return false;
        if (!installed)
            print_path(folder, figures->pdata[i], "gp");
        for (GnuplotFormat j = GNUPLOT_SVG; installed && gnuplot_formats[j]; j++) {
            if (!(formats & 1U << j))
                continue;
            if (!gnuplot_draw(figures->pdata[i], folder, j, NULL, error))
                return false;
            print_path(folder, figures->pdata[i], gnuplot_formats[j]);
        }
    }
    if (!installed)
        command_note("wrote the scripts and their data. To draw them, " GNUPLOT_ADVICE
                     ", then run it on each script.");
    return true;
}

static void note_omitted(const GPtrArray *figures, const Dataset *dataset)
{
    g_autoptr(GPtrArray) omitted = figures_omit(figures, dataset->rows);
    g_autoptr(GPtrArray) statuses = rows_group_by(omitted, "status");
    for (guint i = 0; i < statuses->len; i++) {
        const GPtrArray *rows = statuses->pdata[i];
        const Case *first = rows_at(rows, 0)->item;
        command_note("In no plot: %u %s%s, such as %s", rows->len, case_status_names[first->status],
                     first->status == CASE_OK
                         ? " (without the plotted columns, drawn from another result, "
                           "or past a profile's costliest)"
                         : "",
                     first->id);
    }
}

static GPtrArray *choose(const Arguments *arguments, const Dataset *dataset, GError **error)
{
    const CustomColumns columns = {arguments_text(arguments, "x"), arguments_text(arguments, "y"),
                                   arguments_text(arguments, "series")};
    g_autoptr(GPtrArray) figures = columns.x || columns.y || columns.series
                                       ? custom_plots_choose(dataset, columns, error)
                                       : default_plots_choose(dataset, G_MAXUINT);
    if (figures && figures->len == 0) {
        error_set(error, ERROR_INPUT, "nothing to plot: none of the chosen cases was measured");
        return NULL;
    }
    if (figures)
        note_omitted(figures, dataset);
    return g_steal_pointer(&figures);
}

static int run(const Arguments *arguments, GError **error)
{
    const char *folder = arguments_text(arguments, "output");
    unsigned formats = 0;
    if (!folder)
        return error_set(error, ERROR_INPUT, "name a folder for the plots with -o DIR");
    g_autoptr(Dataset) dataset =
        read_formats(arguments, &formats, error) ? shared_options_dataset(arguments, error) : NULL;
    g_autoptr(GPtrArray) figures = dataset ? choose(arguments, dataset, error) : NULL;
    return !(figures && save(figures, folder, formats, error));
}

const Command command_plot = {
    .name = "plot",
    .operands = "RESULT...",
    .summary = "Draw the plots that fit some results, each with its data and gnuplot script",
    .options =
        (const Option[]){
            {"output", 'o', "DIR", "the folder for the plots", NULL},
            {"format", 0, "LIST", "pictures to draw beside the SVG: png, pdf", NULL},
            {"x", 0, "COLUMN", "the column along the x axis, or that names the bars", NULL},
            {"y", 0, "COLUMN", "the column to plot", NULL},
            {"series", 0, "COLUMN", "the column that has a line for each of its values", NULL},
            DATASET_OPTIONS,
            {0},
        },
    .least_operands = 1,
    .most_operands = G_MAXUINT,
    .run = run,
};
