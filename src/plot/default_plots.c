#include "plot/default_plots.h"

#include "plot/lines_or_bars.h"
#include "plot/plots.h"
#include "query/rivals.h"
#include "query/tuning.h"
#include "workloads/registry.h"

#include <math.h>

enum { MOST_PROFILED = 20 }; /* a profile lists its cases by total time */

/* The column to plot for this row: the one that suits its workload, or else its time. */
static char *quantity_key(const Row *row, const void *rows_column)
{
    return g_strdup(isnan(row_number(row, rows_column)) ? "time_s" : rows_column);
}

/* A case that declares no work has only its time; one from the host's clock is a distribution. */
static void add_rates_or_times(GPtrArray *figures, const GPtrArray *rows)
{
    const char *fitting = quantity_fitting(rows).column;
    g_autoptr(GPtrArray) parts = rows_group_keyed(rows, quantity_key, fitting);
    for (guint i = 0; i < parts->len; i++) {
        const GPtrArray *part = parts->pdata[i];
        g_autofree char *y = quantity_key(rows_at(part, 0), fitting);
        if (strcmp(y, "time_s") == 0 && rows_are_latencies(part))
            plot_latency(figures, part, "Latency");
        else
            lines_or_bars_plot(figures, part, y);
    }
}

/* Returns whether the heat maps hold every row. */
static bool add_heat_maps(GPtrArray *figures, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) problems = tuning_problems(rows);
    bool all = true;
    for (guint i = 0; i < problems->len; i++) {
        g_autoptr(GPtrArray) rungs = rows_group_by(problems->pdata[i], "rung");
        for (guint j = 0; j < rungs->len; j++)
            all = plot_heat_map(figures, rungs->pdata[j]) && all;
    }
    return all;
}

static int by_largest_total(const void *left, const void *right)
{
    const double a = rows_largest(*(GPtrArray *const *)left, "total_s"),
                 b = rows_largest(*(GPtrArray *const *)right, "total_s");
    return (a < b) - (a > b);
}

/* Where a profiled program's time went: its costliest kernels and copies, and how calls vary. */
static void add_profile(GPtrArray *figures, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) totalled = rows_with(rows, "total_s");
    g_autoptr(GPtrArray) cases = rows_group_by(totalled, "case");
    /* The costliest kernel may be in only the last of several profiles. */
    g_ptr_array_sort(cases, by_largest_total);
    g_autoptr(GPtrArray) pages = rows_join(cases, MOST_PROFILED);
    if (pages->len == 0) {
        add_rates_or_times(figures, rows);
        return;
    }
    g_auto(GStrv) names = rows_varying(pages->pdata[0]);
    const guint first = figures->len;
    plot_bars(figures, pages->pdata[0], "total_s", *names ? COLUMNS(names) : COLUMNS_OF("name"),
              "result");
    plot_latency(figures, pages->pdata[0], "Time of a call");
    g_autofree char *share =
        g_strdup_printf("The %d costliest of %u kernels and copies.", MOST_PROFILED, cases->len);
    for (guint i = first; pages->len > 1 && i < figures->len; i++)
        figure_caption(figures->pdata[i], share);
}

/* Each rival is a line or a colour, first for its speed and then for its speed-up over the first.
 */
static void add_rivals(GPtrArray *figures, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) arranged = rivals_arrange(rows);
    g_autoptr(GPtrArray) compared = rows_with(arranged, "speed_up");
    add_rates_or_times(figures, arranged);
    if (compared->len == 0)
        return;
    const guint first = figures->len;
    lines_or_bars_plot(figures, compared, "speed_up");
    g_autofree char *baseline = row_text(rows_at(compared, 0), "speed_up_over");
    g_autofree char *caption =
        g_strdup_printf("Speed-up over %s: its time divided by each one's.", baseline);
    for (guint i = first; i < figures->len; i++) {
        Figure *figure = figures->pdata[i];
        figure_caption(figure, caption);
        /* The file's name stays the same whichever implementation comes first. */
        g_autoptr(GString) title = g_string_new(figure->title);
        g_autofree char *over = g_strconcat(" over ", baseline, NULL);
        g_string_replace(title, over, "", 1);
        if (strcmp(title->str, figure->title) != 0)
            figures_rename(figures, figure, title->str);
    }
}

/* The workload's descriptor decides which kinds of plot its cases get. */
static void add_workload(GPtrArray *figures, const GPtrArray *rows, const GPtrArray *all_rows)
{
    const Row *first = rows_at(rows, 0);
    g_autoptr(GPtrArray) rated = rows_with(rows, "gflops");
    const Workload *workload = registry_describe(first->item->workload);
    if (workload->baseline && rated->len == rows->len) {
        plot_ladder(figures, rows, all_rows);
        add_heat_maps(figures, rows);
    } else if (workload->kind == WORKLOAD_PROFILE) {
        add_profile(figures, rows);
    } else if (rivals_column(rows)) {
        add_rivals(figures, rows);
    } else if (!tuning_is_sweep(first) || !add_heat_maps(figures, rows)) {
        add_rates_or_times(figures, rows);
    }
}

static void add_results(GPtrArray *figures, const Dataset *dataset)
{
    g_autoptr(GPtrArray) timed = rows_with(dataset->rows, "time_s");
    for (guint i = 0; i < dataset->comparisons->len; i++) {
        const Comparison *comparison = dataset->comparisons->pdata[i];
        (comparison->profile ? plot_waterfall : plot_speed_up)(figures, dataset, comparison);
    }
    g_autoptr(GPtrArray) once = dataset_timed_once(dataset);
    g_autoptr(GPtrArray) workloads = tuning_group_workloads(once);
    for (guint i = 0; i < workloads->len; i++)
        add_workload(figures, workloads->pdata[i], dataset->all_rows);
    /* Counters and series may be in the second measurement of a case alone. */
    g_autoptr(GPtrArray) machines = rows_group_by(timed, "result");
    for (guint i = 0; i < machines->len; i++)
        plot_roofline(figures, machines->pdata[i], dataset->all_rows);
    for (guint i = 0; i < timed->len; i++)
        plot_timeline(figures, rows_at(timed, i));
}

/* Adds at most `most` cases: the steady ones, or else those that changed or need a look. */
static void add_tracks(GPtrArray *figures, const Dataset *dataset, bool steady, guint most)
{
    const GPtrArray *machines = dataset->history->machines;
    for (guint i = 0; i < machines->len; i++) {
        const Machine *machine = machines->pdata[i];
        for (guint j = 0; j < machine->tracks->len && most > 0; j++) {
            const Track *track = machine->tracks->pdata[j];
            const bool quiet = track->changes->len == 0 && track->standing > STANDING_ACCEPTED;
            if (quiet == steady && track->points->len > 0) {
                plot_history(figures, machine, track);
                most--;
            }
        }
    }
}

GPtrArray *default_plots_choose(const Dataset *dataset, guint most_steady)
{
    GPtrArray *figures = figures_new();
    if (dataset->history) {
        add_tracks(figures, dataset, false, G_MAXUINT);
        add_tracks(figures, dataset, true, most_steady);
    } else {
        add_results(figures, dataset);
    }
    return figures;
}
