/* gpubench compare BASE NEW, or the folder of a run that made both */
#include "base/out_of_memory.h"
#include "cli/shared_options.h"
#include "query/result_folder.h"
#include "result/store.h"
#include "tables/comparison_print.h"

typedef struct {
    const char *path;
    GError *error;
} Loading;

static void *load(void *data)
{
    Loading *loading = data;
    return store_load_for_verdicts(loading->path, &loading->error);
}

/* Parsing is nearly all of a large comparison's time, so the two sides are read at once. */
static bool load_both(const char *const *paths, Result **before, Result **after, GError **error)
{
    /* jansson seeds its hashing on first use, which two threads must not race for. */
    json_object_seed(0);
    Loading second = {.path = paths[1]};
    GThread *thread = out_of_memory_thread_new("load", load, &second);
    *before = store_load_for_verdicts(paths[0], error);
    *after = g_thread_join(thread);
    if (second.error)
        g_propagate_error(*before ? error : NULL, second.error);
    return *before && *after;
}

/* The two results of one run. Of any others, which is the baseline would be a guess. */
static bool find_pair(const char *folder, GPtrArray *paths, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    const bool one_run = result_folder_list(folder, paths, notes);
    if (one_run && paths->len == 2) {
        command_note("BASE is %s and NEW is %s.", (char *)paths->pdata[0], (char *)paths->pdata[1]);
        return true;
    }
    if (!g_file_test(folder, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_INPUT, "%s does not exist; usage: gpubench compare BASE NEW",
                         folder);
    if (paths->len < 2)
        return error_set(error, ERROR_INPUT,
                         "%s does not hold two results; usage: gpubench compare BASE NEW", folder);
    return error_set(error, ERROR_INPUT,
                     "%s holds %u results%s; name BASE and NEW, as in `gpubench compare %s %s`",
                     folder, paths->len, one_run ? "" : " of separate runs",
                     (char *)paths->pdata[0], (char *)paths->pdata[1]);
}

/* `ids` stays NULL without filters. It borrows from the results. */
static bool choose_cases(const char *const *filters, const Result *before, const Result *after,
                         GHashTable **ids, GError **error)
{
    if (!*filters)
        return true;
    g_autoptr(GPtrArray) rows = rows_new();
    rows_add(rows, before, NULL);
    rows_add(rows, after, NULL);
    g_autoptr(GPtrArray) kept = rows_filter(rows, filters, error);
    *ids = kept ? rows_ids(kept) : NULL;
    return kept;
}

static int run(const Arguments *arguments, GError **error)
{
    CompareOptions options = {.allow_missing = arguments_has(arguments, "allow-missing")};
    const bool both_named = arguments->operand_count == 2;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Result) before = NULL;
    g_autoptr(Result) after = NULL;
    g_autoptr(GHashTable) chosen = NULL;
    if (!shared_options_threshold(arguments, &options.threshold, error) ||
        !(both_named || find_pair(arguments->operands[0], found, error)) ||
        !load_both(both_named ? arguments->operands : (const char *const *)found->pdata, &before,
                   &after, error) ||
        !choose_cases(arguments_list(arguments, "filter"), before, after, &chosen, error))
        return 2;
    options.only = chosen;
    const BreakdownView view = arguments_choice(arguments, "by");
    options.view = arguments_has(arguments, "by") ? &view : NULL;
    g_autoptr(Comparison) comparison = compare_results(before, after, &options);
    comparison_print(stdout, comparison, (OutputFormat)arguments_choice(arguments, "format"));
    return comparison->regressed;
}

const Command command_compare = {
    .name = "compare",
    .operands = "BASE NEW | FOLDER",
    .summary = "Say which cases changed significantly between two results, and why",
    .options =
        (const Option[]){
            THRESHOLD_OPTION,
            ALLOW_MISSING_OPTION,
            FILTER_OPTION,
            {"by", 0, "VIEW", "how to split two profiles' change (default: as NEW was profiled)",
             breakdown_view_names},
            FORMAT_OPTION,
            {0},
        },
    .least_operands = 1,
    .most_operands = 2,
    .run = run,
};
