#include "run/variant.h"

#include "base/clock.h"
#include "result/store.h"

#include <math.h>

Variant *variant_new(const Suite *suite, Toolkit *toolkit, const char *name)
{
    const Variant variant = {
        .suite = suite, .toolkit = toolkit, .name = g_strdup(name), .start_s = clock_now_s()};
    return g_memdup2(&variant, sizeof variant);
}

void variant_free(Variant *variant)
{
    g_clear_pointer(&variant->toolkit, toolkit_free);
    g_free(variant->name);
    journal_free(variant->journal);
    output_free(variant->output);
    result_free(variant->finished);
    g_free(variant);
}

bool variant_claim(Variant *variant, const char *folder, bool resume, GError **error)
{
    variant->output = output_new(folder, NULL, error);
    /* The lock comes before the look, or a run that is just ending could slip between them. */
    variant->journal = variant->output ? journal_open(folder, error) : NULL;
    if (!variant->journal)
        return false;
    if (variant->journal->result && !resume)
        return error_set(error, ERROR_INPUT,
                         "%s already holds an interrupted run; add --resume to finish it, or "
                         "choose another folder with -o",
                         folder);
    if (variant->journal->result) {
        variant->start_s -= fmax(variant->journal->result->duration_s, 0);
        return true;
    }
    g_autoptr(Result) stored = resume ? store_load(folder, NULL) : NULL;
    if (stored && stored->complete)
        variant->finished = g_steal_pointer(&stored);
    return variant->finished || output_check_no_result(folder, error);
}

Result *variant_result(const Variant *variant)
{
    return variant->finished  ? variant->finished
           : variant->journal ? variant->journal->result
                              : NULL;
}

bool variant_begin(Variant *variant, const Result *header, GError **error)
{
    if (variant->finished)
        return true;
    if (!variant->journal->result && !journal_begin(variant->journal, header, error))
        return false;
    const char *first = json_get_text(variant->journal->result->environment, "gpubench");
    const char *now = json_get_text(header->environment, "gpubench");
    if (first && g_strcmp0(first, now) != 0 &&
        !variant_warn(variant, error, "this run was begun by gpubench %s and resumed by %s", first,
                      now))
        return false;
    const GPtrArray *jobs = variant->suite->jobs;
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (result_find(variant->journal->result, job->id))
            continue;
        g_autoptr(Case) item = job_new_case(job);
        case_set_status(item, CASE_NOT_RUN, "the run ended before its turn");
        if (!variant_record(variant, JOURNAL_PLANNED, item, error))
            return false;
    }
    return true;
}

static double duration_s(const Variant *variant)
{
    return round(1000 * (clock_now_s() - variant->start_s)) / 1000;
}

bool variant_record(Variant *variant, JournalStep step, const Case *part, GError **error)
{
    return journal_add_case(variant->journal, step, part, duration_s(variant), error);
}

bool variant_warn(Variant *variant, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return journal_add_warning(variant->journal, warning, error);
}

bool variant_save(Variant *variant, bool complete, GError **error)
{
    if (variant->finished)
        return true;
    Result *result = variant->journal->result;
    result->complete = complete;
    result->duration_s = duration_s(variant);
    output_remove_partial_files(variant->output->path);
    return store_save(result, variant->output->path, error);
}
