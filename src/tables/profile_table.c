#include "tables/profile_table.h"

#include "base/units.h"
#include "format/table.h"
#include "format/text.h"
#include "tables/breakdown_tables.h"

#include <math.h>

enum { TEXT_WIDTH = 100 };

/* A profile keeps each case's calls and totals as counters. NAN where there is none. */
static double value_of(const Case *item, const char *name)
{
    const Counter *counter = item ? case_counter(item, name) : NULL;
    return counter ? counter->value : NAN;
}

static GPtrArray *cases_under(const Result *result, const char *prefix)
{
    GPtrArray *cases = g_ptr_array_new();
    for (guint i = 0; i < result->cases->len; i++)
        if (g_str_has_prefix(((const Case *)result->cases->pdata[i])->id, prefix))
            g_ptr_array_add(cases, result->cases->pdata[i]);
    return cases;
}

static double sum_of_totals_s(const GPtrArray *cases, guint first)
{
    double sum_s = 0;
    for (guint i = first; i < cases->len; i++)
        sum_s += fmax(value_of(cases->pdata[i], "total_s"), 0);
    return sum_s;
}

static void add_time_columns(Table *table)
{
    table_column(table, "total", TABLE_RIGHT);
    table_column(table, "calls", TABLE_RIGHT);
    table_column(table, "median", TABLE_RIGHT);
}

static void add_time_cells(Table *table, const Case *item)
{
    table_text(table, units_time(value_of(item, "total_s")).text);
    table_format(table, "%.0f", value_of(item, "calls"));
    table_text(table, units_time(case_summarise(item).time_s).text);
}

/* Every counted kernel has the same counters, so the first one's give the columns. */
static GPtrArray *headline_names(const GPtrArray *kernels)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < kernels->len && names->len == 0; i++) {
        const GArray *counters = ((const Case *)kernels->pdata[i])->counters;
        for (guint j = 0; j < counters->len; j++)
            if (g_array_index(counters, Counter, j).headline)
                g_ptr_array_add(names, g_array_index(counters, Counter, j).name);
    }
    return names;
}

/* The cases come sorted by their total time. */
static void print_kernels(FILE *out, const GPtrArray *kernels, unsigned most)
{
    g_autoptr(GPtrArray) headlines = headline_names(kernels);
    g_autoptr(Table) table = table_new();
    table_column(table, "share", TABLE_RIGHT);
    add_time_columns(table);
    for (guint j = 0; j < headlines->len; j++)
        table_column(table, headlines->pdata[j], TABLE_RIGHT);
    table_column(table, "bound", TABLE_LEFT);
    table_column(table, "kernel", TABLE_LEFT);
    const double all_s = sum_of_totals_s(kernels, 0);
    for (guint i = 0; i < MIN(kernels->len, most); i++) {
        const Case *item = kernels->pdata[i];
        table_row(table);
        table_format(table, "%.1f%%", 100 * value_of(item, "total_s") / all_s);
        add_time_cells(table, item);
        for (guint j = 0; j < headlines->len; j++) {
            const double value = value_of(item, headlines->pdata[j]);
            table_number(table, value, units_si(value, "").text);
        }
        table_text(table, item->bound);
        table_text(table, json_get_text(item->params, "name"));
    }
    table_drop_empty_columns(table);
    fputc('\n', out);
    table_print(out, table);
    if (kernels->len > most)
        fprintf(out, "and %u more, with %.1f%% of the kernels' time\n", kernels->len - most,
                100 * sum_of_totals_s(kernels, most) / all_s);
}

static void print_copies(FILE *out, const GPtrArray *copies)
{
    g_autoptr(Table) table = table_new();
    add_time_columns(table);
    table_column(table, "bytes", TABLE_RIGHT);
    table_column(table, "rate", TABLE_RIGHT);
    table_column(table, "copy", TABLE_LEFT);
    for (guint i = 0; i < copies->len; i++) {
        const Case *item = copies->pdata[i];
        const double bytes = value_of(item, "total_bytes");
        table_row(table);
        add_time_cells(table, item);
        table_text(table, units_bytes(bytes).text);
        table_text(table, units_si(bytes / value_of(item, "total_s"), "B/s").text);
        table_text(table, json_get_text(item->details, "full_name"));
    }
    fputc('\n', out);
    table_print(out, table);
}

static void print_totals(FILE *out, const Result *result)
{
    const Case *program = result_find(result, PROFILE_CASE_PROGRAM);
    const Case *busy = result_find(result, PROFILE_CASE_GPU_BUSY);
    fputc('\n', out);
    if (breakdown_has_steps(result->breakdown))
        fputs("The whole run, with its start-up:\n", out);
    g_autofree char *reason = text_plain(program->reason);
    if (program->status == CASE_OK)
        fprintf(out, "Wall time: %s\n", units_time(case_summarise(program).time_s).text);
    else
        fprintf(out, "Wall time: none, since %s\n", reason);
    if (!busy || busy->status != CASE_OK)
        return;
    fprintf(out, "GPU busy:  %s; idle for ", units_time(case_summarise(busy).time_s).text);
    if (case_counter(busy, "idle_pct"))
        fprintf(out, "%.1f%% of the wall time, and for ", value_of(busy, "idle_pct"));
    fprintf(out, "%.1f%% between its first work and its last\n",
            value_of(busy, "idle_while_active_pct"));
}

static void print_breakdown(FILE *out, const Result *result, unsigned most_rows)
{
    g_autoptr(Document) document = document_new();
    breakdown_tables_add_view(document, result, result->breakdown->view, most_rows);
    breakdown_tables_add_idle(document, result->breakdown);
    breakdown_tables_add_steps(document, result);
    fputc('\n', out);
    document_print(out, document);
}

void profile_table_print(FILE *out, const Result *result, unsigned most_rows)
{
    g_autoptr(GPtrArray) kernels = cases_under(result, PROFILE_CASE_KERNEL);
    g_autoptr(GPtrArray) copies = cases_under(result, PROFILE_CASE_COPY);
    const bool by_kernel = !result->breakdown || result->breakdown->view == BY_KERNEL;
    if (most_rows == 0)
        most_rows = !by_kernel && result->breakdown->view == BY_RANGE ? 30 : 15;
    if (by_kernel && kernels->len > 0)
        print_kernels(out, kernels, most_rows);
    if (by_kernel && copies->len > 0)
        print_copies(out, copies);
    if (result->breakdown)
        print_breakdown(out, result, most_rows);
    print_totals(out, result);
    for (guint i = 0; i < result->warnings->len; i++)
        text_write_folded(out, "warning: ", result->warnings->pdata[i], TEXT_WIDTH);
}
