#include "profile/profile.h"

#include "cli/shared_options.h"
#include "format/text.h"
#include "suite/settings.h"
#include "tables/profile_table.h"

#include <limits.h>

enum { MOST_ROUNDS = 1000, MOST_SAMPLES = 16 };

static const Option options[] = {
    {"output", 'o', "DIR", "the result's folder (default: a new one under results/)", NULL},
    {"by", 0, "VIEW", "list GPU time by kernel, by operator, or as a tree of modules and ranges",
     breakdown_view_names},
    {"shapes", 0, NULL, "tell operators apart by their inputs' shapes", NULL},
    {"step", 0, "GLOB", "the NVTX range that is one step (default: find the repeating step)", NULL},
    {"profiler-api", 0, NULL, "keep only what lies between cudaProfilerStart and Stop", NULL},
    {"counters", 0, "LIST", "groups and metrics to count for each kernel", NULL},
    {"samples", 0, "N",
     "launches of each kernel to count: its 1st, 4th, 16th... (default 3; 1 with --by)", NULL},
    {"filter", 0, "[name=]GLOB",
     "keep the kernels and copies with a match in their names; repeatable", NULL},
    {"rounds", 0, "N", "run the command N times, so that compare can be sure (default 1)", NULL},
    TOP_OPTION,
    {"label", 0, "TEXT", "a name for this result in comparisons and plots", NULL},
    {0},
};

/* `names` stays NULL without any, and for "none". */
static bool read_counters(const Arguments *arguments, json_t **names, GError **error)
{
    g_autofree char *list = g_strjoinv(",", (char **)arguments_list(arguments, "counters"));
    g_autoptr(json_t) written = json_from_text(list);
    g_autoptr(json_t) read = settings_read_names(written, NULL, error);
    if (!read) {
        g_prefix_error(error, "--counters: ");
        return false;
    }
    if (json_array_size(read) > 0)
        *names = g_steal_pointer(&read);
    return *names || !arguments_has(arguments, "samples") ||
           error_set(error, ERROR_INPUT, "--samples needs --counters");
}

/* While a program is traced, a kernel's name is the one key that is known. */
static char **read_filters(const Arguments *arguments)
{
    char **filters = g_strdupv((char **)arguments_list(arguments, "filter"));
    for (char **filter = filters; *filter; filter++)
        if (g_str_has_prefix(*filter, "name="))
            memmove(*filter, *filter + strlen("name="), strlen(*filter) - strlen("name=") + 1);
    return filters;
}

static int run(const Arguments *arguments, GError **error)
{
    ProfileRequest request = {.argv = arguments->operands,
                              .folder = arguments_text(arguments, "output"),
                              .label = arguments_text(arguments, "label"),
                              .rounds = 1,
                              .view = arguments_choice(arguments, "by"),
                              .shapes = arguments_has(arguments, "shapes"),
                              .step = arguments_text(arguments, "step"),
                              .profiler_api = arguments_has(arguments, "profiler-api")};
    /* By range, each of a kernel's operators and shapes has samples of its own. */
    request.samples = request.view == BY_KERNEL ? 3 : 1;
    int top = 0;
    if (request.shapes && request.view == BY_KERNEL) {
        error_set(error, ERROR_INPUT, "--shapes needs --by operator or --by range");
        return 2;
    }
    g_autoptr(json_t) counters = NULL;
    if (!arguments_integer(arguments, "samples", 1, MOST_SAMPLES, &request.samples, error) ||
        !arguments_integer(arguments, "rounds", 1, MOST_ROUNDS, &request.rounds, error) ||
        !shared_options_top(arguments, &top, error) || !read_counters(arguments, &counters, error))
        return 2;
    request.counters = counters;
    g_auto(GStrv) filters = read_filters(arguments);
    request.filters = (const char *const *)filters;

    /* Standard output is the program's alone, so all of this goes to standard error. */
    g_auto(Profile) profile = {0};
    g_autoptr(GError) fault = NULL;
    const bool saved = profile_run(&request, &profile, &fault);
    if (profile.result)
        profile_table_print(stderr, profile.result, top);
    if (saved) {
        fputs("Saved in ", stderr);
        text_write_plain(stderr, profile.folder);
        fputs("; " PROFILE_TRACE_FILE " there opens in Perfetto.\n", stderr);
    } else if (profile.status != 0) {
        command_print_error(fault);
    } else {
        g_propagate_error(error, g_steal_pointer(&fault));
    }
    return profile.status;
}

const Command command_profile = {
    .name = "profile",
    .operands = "-- COMMAND...",
    .summary = "Trace and count the kernels of any CUDA program",
    .options = options,
    .least_operands = 1,
    .most_operands = UINT_MAX,
    .wraps_program = true,
    .run = run,
};
