/* gpubench show RESULT: prints again what the run that made it printed. */
#include "cli/shared_options.h"
#include "query/result_folder.h"
#include "result/store.h"
#include "tables/profile_table.h"
#include "tables/result_summary.h"

static bool load(const char *operand, GPtrArray *results, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    result_folder_list(operand, paths, notes);
    if (paths->len == 0)
        g_ptr_array_add(paths, g_strdup(operand));
    for (guint i = 0; i < notes->len; i++)
        command_note("%s", (const char *)notes->pdata[i]);
    for (guint i = 0; i < paths->len; i++) {
        Result *result = store_load(paths->pdata[i], error);
        if (!result)
            return false;
        g_ptr_array_add(results, result);
    }
    return true;
}

static void print_whole(const GPtrArray *results, int top)
{
    for (guint i = 0; i < results->len; i++) {
        fputs(i ? "\n" : "", stdout);
        if (result_is_profile(results->pdata[i]))
            profile_table_print(stdout, results->pdata[i], top);
        else
            result_summary_print(stdout, results->pdata[i]);
    }
}

/* A filter has to match in only one of the results. */
static bool print_chosen(const GPtrArray *results, const char *const *filters, GError **error)
{
    g_autoptr(GPtrArray) all = rows_new();
    for (guint i = 0; i < results->len; i++)
        rows_add(all, results->pdata[i], NULL);
    g_autoptr(GPtrArray) kept = rows_filter(all, filters, error);
    for (guint i = 0; kept && i < results->len; i++) {
        g_autoptr(GPtrArray) rows = rows_of_result(kept, results->pdata[i]);
        if (rows->len == 0)
            continue;
        fputs(rows_at(rows, 0) == rows_at(kept, 0) ? "" : "\n", stdout);
        result_summary_print_rows(stdout, results->pdata[i], rows);
    }
    return kept;
}

static int run(const Arguments *arguments, GError **error)
{
    int top = 0;
    if (!shared_options_top(arguments, &top, error))
        return 2;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
    for (const char *const *operand = arguments->operands; *operand; operand++)
        if (!load(*operand, results, error))
            return 2;
    const char *const *filters = arguments_list(arguments, "filter");
    if (*filters)
        return print_chosen(results, filters, error) ? 0 : 2;
    print_whole(results, top);
    return 0;
}

const Command command_show = {
    .name = "show",
    .operands = "RESULT...",
    .summary = "Print the tables of a stored result",
    .options = (const Option[]){FILTER_OPTION, TOP_OPTION, {0}},
    .least_operands = 1,
    .most_operands = G_MAXUINT,
    .run = run,
};
