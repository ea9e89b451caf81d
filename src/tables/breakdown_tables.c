#include "tables/breakdown_tables.h"

#include "base/units.h"
#include "format/text.h"
#include "result/breakdown_totals.h"

#include <math.h>

enum { MOST_GAPS = 5, NAME_CHARACTERS = 100 };

/* Numbered modules share a row where none takes this many times as long as another. */
static const double alike_factor = 1.25;

/* A page would join plain spaces. */
static const char indent[] = "\u00a0\u00a0";

static const BreakdownTotal *total_at(const GPtrArray *totals, guint place)
{
    return totals->pdata[place];
}

/* A rate says more of an operator than the count behind it, so those are shown too. */
static bool has_column(const Counter *counter)
{
    return counter->headline || strcmp(counter->name, "counted_gflops") == 0 ||
           strcmp(counter->name, "dram_gbps") == 0;
}

/* Every counted total has the same counters, so the first one's give the columns. */
static GPtrArray *add_counter_columns(Table *table, const Result *result, const GPtrArray *totals)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < totals->len && names->len == 0; i++) {
        const Case *item = result_find(result, total_at(totals, i)->id);
        for (guint j = 0; item && j < item->counters->len; j++)
            if (has_column(&g_array_index(item->counters, Counter, j)))
                g_ptr_array_add(names, g_array_index(item->counters, Counter, j).name);
    }
    for (guint i = 0; i < names->len; i++)
        table_column(table, names->pdata[i], TABLE_RIGHT);
    table_column(table, "bound", TABLE_LEFT);
    return names;
}

static void add_counter_cells(Table *table, const GPtrArray *names, const Case *item)
{
    for (guint i = 0; i < names->len; i++) {
        const Counter *counter = item ? case_counter(item, names->pdata[i]) : NULL;
        const double value = counter ? counter->value : NAN;
        table_number(table, value, units_si(value, "").text);
    }
    table_text(table, item ? item->bound : NULL);
}

static void add_count_cell(Table *table, double count)
{
    g_autofree char *text = g_strdup_printf(count < 99 ? "%.3g" : "%.0f", count);
    table_number(table, count > 0 ? count : NAN, count > 0 ? text : "");
}

static void add_time_cell(Table *table, double time_s)
{
    table_number(table, time_s, time_s > 0 ? units_time(time_s).text : "");
}

/* A table of `shown`, which are operators, or else the nodes of a tree in their order. */
static void add_totals(Document *document, const Result *result, const GPtrArray *shown,
                       bool is_tree)
{
    const double all_s = breakdown_mean_gpu_time_s(result->breakdown);
    Table *table = table_new();
    table_column(table, "share", TABLE_RIGHT);
    table_column(table, "total", TABLE_RIGHT);
    table_column(table, "own", TABLE_RIGHT);
    table_column(table, "calls", TABLE_RIGHT);
    g_autoptr(GPtrArray) counters = add_counter_columns(table, result, shown);
    table_column(table, is_tree ? "range" : "operator", TABLE_LEFT);
    for (guint i = 0; i < shown->len; i++) {
        const BreakdownTotal *total = total_at(shown, i);
        g_autofree char *share = g_strdup_printf("%.1f%%", 100 * total->time_s / all_s);
        g_autofree char *brief = text_shorten(total->name, NAME_CHARACTERS);
        g_autoptr(GString) name = g_string_new(brief);
        for (const BreakdownTotal *outer = total->parent; outer; outer = outer->parent)
            g_string_prepend(name, indent);
        table_row(table);
        table_number(table, total->time_s / all_s, share);
        add_time_cell(table, total->time_s);
        add_time_cell(table, is_tree ? total->own_s : NAN);
        add_count_cell(table, total->calls);
        add_counter_cells(table, counters, result_find(result, total->id));
        table_text(table, name->str);
    }
    table_drop_empty_columns(table);
    document_table(document, table);
}

static void add_operators(Document *document, const Result *result, unsigned most)
{
    g_autoptr(GPtrArray) totals = breakdown_totals_by_operator(
        result->breakdown, json_is_true(json_object_get(result->options, "shapes")));
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    double rest_s = 0;
    for (guint i = 0; i < totals->len; i++) {
        if (i < most)
            g_ptr_array_add(shown, totals->pdata[i]);
        else
            rest_s += total_at(totals, i)->time_s;
    }
    add_totals(document, result, shown, false);
    if (totals->len > most)
        document_paragraph(document, TABLE_DIM, "and %u more, with %.1f%% of the GPU time",
                           totals->len - most,
                           100 * rest_s / breakdown_mean_gpu_time_s(result->breakdown));
}

/* Of each module's name whose numbered siblings all take about as long, their common pattern. */
static GHashTable *find_alike(const GPtrArray *totals)
{
    GHashTable *patterns = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < totals->len; i++) {
        const BreakdownTotal *total = total_at(totals, i);
        const char *dot = strrchr(total->name, '.');
        if (total->kind != RANGE_MODULE || !dot || !g_ascii_isdigit(dot[1]))
            continue;
        const size_t stem = (size_t)(dot + 1 - total->name);
        guint alike = 0, unlike = 0;
        for (guint j = 0; j < totals->len; j++) {
            const BreakdownTotal *other = total_at(totals, j);
            if (other->parent == total->parent && strncmp(other->name, total->name, stem) == 0)
                ++*(fabs(log(other->time_s / total->time_s)) < log(alike_factor) ? &alike
                                                                                 : &unlike);
        }
        if (alike > 2 && alike > unlike)
            g_hash_table_insert(patterns, total->name,
                                g_strdup_printf("%.*s*", (int)stem, total->name));
    }
    return patterns;
}

/* A copy with one range for each run of like modules, such as a transformer's layers. */
static Breakdown *fold_alike(const Breakdown *breakdown, const GPtrArray *totals)
{
    g_autoptr(GHashTable) patterns = find_alike(totals);
    Breakdown *folded = breakdown_new();
    g_array_append_vals(folded->rounds, breakdown->rounds->data, 1);
    g_autofree BreakdownRange **own = g_new(BreakdownRange *, breakdown->ranges->len);
    own[0] = breakdown_root(folded);
    for (guint i = 1; i < breakdown->ranges->len; i++) {
        const BreakdownRange *range = breakdown->ranges->pdata[i], *outer = range->parent;
        const char *pattern = g_hash_table_lookup(patterns, range->name);
        g_autoptr(GString) name = g_string_new(pattern ? pattern : range->name);
        /* A module's name begins with that of the module around it. */
        if (g_str_has_prefix(name->str, outer->name) && name->str[strlen(outer->name)] == '.')
            g_string_prepend(g_string_erase(name, 0, (gssize)strlen(outer->name)),
                             own[outer->index]->name);
        own[i] = breakdown_range(folded, own[outer->index], range->kind, name->str, NULL);
        own[i]->calls += range->calls;
    }
    for (guint i = 0; i < breakdown->work->len; i++) {
        const BreakdownWork *work = breakdown->work->pdata[i];
        breakdown_work_add_time(breakdown_work(folded, own[work->range->index], work->kernel), 0,
                                breakdown_work_mean_s(breakdown, work));
    }
    return folded;
}

static void add_subtrees(GPtrArray *order, const GPtrArray *chosen, const BreakdownTotal *parent)
{
    for (guint i = 0; i < chosen->len; i++) {
        if (total_at(chosen, i)->parent == parent) {
            g_ptr_array_add(order, chosen->pdata[i]);
            add_subtrees(order, chosen, total_at(chosen, i));
        }
    }
}

static void add_tree(Document *document, const Result *result, unsigned most)
{
    g_autoptr(GPtrArray) totals = breakdown_totals_by_range(result->breakdown);
    g_autoptr(Breakdown) folded = NULL;
    /* Counters belong to the ranges as they are. */
    if (totals->len > most && !json_object_get(result->options, "counters")) {
        folded = fold_alike(result->breakdown, totals);
        g_ptr_array_unref(totals);
        totals = breakdown_totals_by_range(folded);
    }
    /* The costliest come first, and so each after its parent. An operator that only passes its
     * work on to another is the first thing to leave out. */
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < totals->len && chosen->len < most; i++) {
        const BreakdownTotal *parent = total_at(totals, i)->parent;
        if (totals->len <= most || !parent || parent->kind < RANGE_OPERATOR)
            g_ptr_array_add(chosen, totals->pdata[i]);
    }
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    add_subtrees(order, chosen, NULL);
    add_totals(document, result, order, true);
    if (totals->len > chosen->len)
        document_paragraph(document, TABLE_DIM, "and %u more, which `gpubench show --top N` lists",
                           totals->len - chosen->len);
}

void breakdown_tables_add_view(Document *document, const Result *result, BreakdownView view,
                               unsigned most)
{
    const Breakdown *breakdown = result->breakdown;
    if (view == BY_KERNEL)
        return;
    double outside_s = 0;
    for (guint i = 0; i < breakdown->work->len; i++)
        if (!((const BreakdownWork *)breakdown->work->pdata[i])->range->parent)
            outside_s += breakdown_work_mean_s(breakdown, breakdown->work->pdata[i]);
    document_paragraph(document, TABLE_BOLD, "GPU time of %s%s, of which %.1f%% is in a range:",
                       breakdown_has_steps(breakdown) ? "a step" : "the whole run",
                       result_profile_filters(result) ? " in the work that --filter kept" : "",
                       100 * (1 - outside_s / breakdown_mean_gpu_time_s(breakdown)));
    (view == BY_RANGE ? add_tree : add_operators)(document, result, most);
}

/* The gaps of one cause in ranges that read alike. */
typedef struct {
    char *name;
    BreakdownIdle sums;
} IdleRow;

static void idle_row_free(void *element)
{
    g_free(((IdleRow *)element)->name);
    g_free(element);
}

static int by_idle_time(const void *left, const void *right)
{
    const double a = (*(IdleRow *const *)left)->sums.time_s,
                 b = (*(IdleRow *const *)right)->sums.time_s;
    return (a < b) - (a > b);
}

/* Of IdleRow, the largest first. */
static GPtrArray *list_idle_rows(const Breakdown *breakdown)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(idle_row_free);
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < breakdown->idle->len; i++) {
        const BreakdownIdle *idle = breakdown->idle->pdata[i];
        g_autofree char *name = range_describe(idle->range);
        g_autofree char *key = g_strconcat(idle_cause_names[idle->cause], name, NULL);
        IdleRow *row = g_hash_table_lookup(index, key);
        if (!row) {
            row =
                g_memdup2(&(IdleRow){g_steal_pointer(&name), {.cause = idle->cause}}, sizeof *row);
            g_ptr_array_add(rows, row);
            g_hash_table_insert(index, g_steal_pointer(&key), row);
        }
        row->sums.gaps += idle->gaps;
        row->sums.time_s += idle->time_s;
        row->sums.longest_s = fmax(row->sums.longest_s, idle->longest_s);
    }
    g_ptr_array_sort(rows, by_idle_time);
    return rows;
}

static void add_gaps(Document *document, const Breakdown *breakdown, double idle_s)
{
    g_autoptr(GPtrArray) sorted = list_idle_rows(breakdown);
    Table *table = table_new();
    table_column(table, "idle", TABLE_RIGHT);
    table_column(table, "gaps", TABLE_RIGHT);
    table_column(table, "longest ever", TABLE_RIGHT);
    table_column(table, "the host was", TABLE_LEFT);
    table_column(table, "in or before", TABLE_LEFT);
    table_limit_cells(table, NAME_CHARACTERS);
    for (guint i = 0; i < sorted->len && table_row_count(table) < MOST_GAPS; i++) {
        const IdleRow *row = sorted->pdata[i];
        const BreakdownIdle *idle = &row->sums;
        if (idle->cause == IDLE_QUEUED || idle->time_s < 0.01 * idle_s)
            continue;
        table_row(table);
        add_time_cell(table, idle->time_s);
        add_count_cell(table, idle->gaps);
        add_time_cell(table, idle->longest_s);
        table_text(table, idle_cause_names[idle->cause]);
        table_text(table, breakdown->ranges->len > 1 ? row->name : NULL);
    }
    table_drop_empty_columns(table);
    document_table(document, table);
}

void breakdown_tables_add_idle(Document *document, const Breakdown *breakdown)
{
    const double idle_s = breakdown_mean_round(breakdown).idle_s;
    if (!(idle_s > 0))
        return;
    double times_s[IDLE_CAUSES];
    breakdown_totals_by_cause(breakdown, times_s);
    g_autoptr(GString) causes = g_string_new(NULL);
    for (IdleCause cause = 0; cause < IDLE_CAUSES; cause++)
        if (times_s[cause] >= 0.005 * idle_s)
            g_string_append_printf(causes, "%s%s %.0f%%", causes->len ? ", " : "",
                                   idle_cause_phrase(cause), 100 * times_s[cause] / idle_s);
    document_paragraph(document, TABLE_BOLD, "Idle time %s: %s (%s)",
                       breakdown_has_steps(breakdown) ? "of a step"
                                                      : "between the first work and the last",
                       units_time(idle_s).text, causes->str);
    add_gaps(document, breakdown, idle_s);
}

void breakdown_tables_add_steps(Document *document, const Result *result)
{
    const Breakdown *breakdown = result->breakdown;
    if (!breakdown_has_steps(breakdown)) {
        document_paragraph(document, TABLE_PLAIN, "No repeating step was found.");
        return;
    }
    const BreakdownRound mean = breakdown_mean_round(breakdown);
    const double wall_s = mean.busy_s + mean.idle_s;
    g_autofree char *wall = g_strdup_printf("%s, with the GPU busy for %.1f%%; ",
                                            units_time(wall_s).text, 100 * mean.busy_s / wall_s);
    g_autofree char *warm_up =
        g_strdup_printf(" and %s of warm-up steps", units_time(mean.warm_up_s).text);
    document_item(document, TABLE_BOLD, "A step: %s%s of GPU time in %.0f launch%s%s.",
                  isnan(wall_s) ? "" : wall, units_time(breakdown_mean_gpu_time_s(breakdown)).text,
                  breakdown_launches(breakdown), breakdown_launches(breakdown) < 1.5 ? "" : "es",
                  result_profile_filters(result) ? " that --filter kept" : "");
    document_item(document, TABLE_PLAIN,
                  "That is the mean of %.0f steady steps, after %s of start-up%s.", mean.steps,
                  units_time(mean.start_up_s).text, mean.warm_up_steps > 0.5 ? warm_up : "");
}
