/* The two ways to measure a suite: as gpubench's worker, and at once in this process. Both put the
 * same requests to the same worker code. */
#include "base/clock.h"
#include "device/libraries.h"
#include "library/callbacks.h"
#include "library/last_error.h"
#include "library/results.h"
#include "library/users_device.h"
#include "result/case_json.h"
#include "suite/suite.h"
#include "system/fingerprint.h"
#include "worker/protocol.h"
#include "worker/serve.h"
#include "workloads/job_json.h"

#include <math.h>

enum { MOST_ROUNDS = 1000 };

int gpubench_serve(GpubenchSuite *suite)
{
    g_autoptr(GError) error = NULL;
    if (!callbacks_begin(suite, &error))
        return last_error_set(error);
    users_device_suggest_cupti(suite->cupti);
    /* A mistake goes to the supervisor, which tells the user. */
    g_autoptr(json_t) listing = benchmarks_list(suite, &error);
    g_autoptr(json_t) reply =
        json_pack("{s:s, s:O*, s:o}", "version", PACKAGE_VERSION, "listing", listing, "error",
                  json_from_text(error ? error->message : NULL));
    const bool served =
        g_getenv(PROTOCOL_VARIABLE) && serve_requests(&(ServeProgram){reply, users_device_open});
    callbacks_end();
    if (!served && !error)
        error_set(&error, ERROR_INPUT, "this program is for gpubench to start: gpubench run %s",
                  program_invocation_name);
    return served ? 0 : last_error_set(error);
}

/* Takes the request. Keeps the reply's warnings and libraries in the result. */
static json_t *ask(Result *result, json_t *owned, GError **error)
{
    g_autoptr(json_t) request = owned;
    g_autoptr(json_t) reply = serve_in_process(&(ServeProgram){.open = users_device_open}, request);
    if (json_get_text(reply, "error")) {
        error_set(error, ERROR_MACHINE, "%s", json_get_text(reply, "error"));
        return NULL;
    }
    size_t i = 0;
    json_t *warning = NULL;
    json_array_foreach (json_object_get(reply, "warnings"), i, warning)
        result_warn(result, json_string_value(warning));
    return g_steal_pointer(&reply);
}

static Case *ask_case(Result *result, json_t *request, GError **error)
{
    g_autoptr(json_t) reply = ask(result, request, error);
    if (!reply || !callbacks_stopped())
        return reply ? case_from_json(json_object_get(reply, "case"), error) : NULL;
    error_set(error, ERROR_FAILED, "a callback stopped the measurement");
    return NULL;
}

/* A case that has once been anything but ok is not run again. */
static bool time_job(Result *result, const Job *job, GError **error)
{
    Case *item = result_find(result, job->id);
    if (item && item->status != CASE_OK)
        return true;
    g_autoptr(Case) part =
        ask_case(result, json_pack("{s:s, s:o}", "op", "time", "job", job_to_json(job)), error);
    if (!part)
        return false;
    if (!item)
        return result_add(result, g_steal_pointer(&part), error);
    case_absorb(item, part);
    return true;
}

/* Only where counters are named: the pass costs more than all the rest. */
static bool count_job(Result *result, const Job *job, GError **error)
{
    Case *item = result_find(result, job->id);
    if (item->status != CASE_OK ||
        json_array_size(job->settings.counters) + json_array_size(job->settings.series) == 0)
        return true;
    Job timed = *job;
    timed.timed.time_s = case_summarise(item).time_s;
    g_autoptr(Case) part = ask_case(
        result, json_pack("{s:s, s:[o]}", "op", "count", "jobs", job_to_json(&timed)), error);
    if (part && part->status > CASE_OK) {
        g_autofree char *warning =
            g_strdup_printf("%s has its timings but no counters: %s", job->id, part->reason);
        result_warn(result, warning);
    } else if (part) {
        g_clear_pointer(&part->timer, g_free);
        case_absorb(item, part);
    }
    return part;
}

/* Every other round goes backwards (AB, BA), so that drift hits rivals alike. All are timed before
 * any is counted. */
static bool measure_jobs(Result *result, const GPtrArray *jobs, unsigned rounds, GError **error)
{
    for (unsigned round = 0; round < rounds; round++)
        for (guint i = 0; i < jobs->len; i++)
            if (!time_job(result, jobs->pdata[round % 2 ? jobs->len - 1 - i : i], error))
                return false;
    for (guint i = 0; i < jobs->len; i++)
        if (!count_job(result, jobs->pdata[i], error))
            return false;
    return true;
}

/* The result's "options". */
static bool read_options(const GpubenchSuite *suite, json_t *options, GError **error)
{
    g_autofree char *device = g_ascii_strdown(suite->device ? suite->device : "current", -1);
    if (!g_regex_match_simple("^(cpu|current|\\d{1,4})\\z", device, G_REGEX_RAW, 0))
        return error_set(error, ERROR_INPUT, "device \"%s\" is not a GPU's number, cpu or current",
                         device);
    guint64 rounds = 1;
    if (suite->rounds &&
        !g_ascii_string_to_unsigned(suite->rounds, 10, 1, MOST_ROUNDS, &rounds, NULL))
        return error_set(error, ERROR_INPUT, "rounds \"%s\" is not a number from 1 to %d",
                         suite->rounds, MOST_ROUNDS);
    json_put_text(options, "device", device);
    json_put_number(options, "rounds", (double)rounds);
    json_object_set(options, "in_process", json_true());
    return true;
}

static void describe(Result *result, const GpubenchSuite *described, const Suite *suite,
                     const json_t *opened)
{
    static json_t *host;
    if (!host)
        host = fingerprint_host();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    result->date = g_date_time_format(now, "%FT%TZ");
    result->label = described->label ? g_utf8_make_valid(described->label, -1) : NULL;
    json_array_extend(result->suites, suite->documents);
    json_object_update(result->environment, host);
    json_object_update_new(result->environment,
                           json_pack("{s:O, s:O, s:{s:s, s:n, s:n}, s:o}", "device",
                                     json_object_get(opened, "device"), "driver",
                                     json_object_get(opened, "driver"), "toolkit", "name", "",
                                     "version", "path", "libraries", libraries_loaded()));
}

static Result *measure(const GpubenchSuite *described, GError **error)
{
    const double start_s = clock_now_s();
    g_autoptr(json_t) listing = benchmarks_list(described, error);
    g_autoptr(Suite) suite = listing ? suite_from_listing(listing, error) : NULL;
    if (!suite)
        return NULL;
    g_autoptr(Result) result = result_new(suite->name);
    if (!read_options(described, result->options, error))
        return NULL;
    const char *device = json_get_text(result->options, "device");
    const unsigned rounds = (unsigned)json_get_number(result->options, "rounds");
    g_autoptr(json_t) opened =
        ask(result, json_pack("{s:s, s:s}", "op", "open", "device", device), error);
    if (!opened && strcmp(device, "cpu") != 0)
        error_append(error, "; without a GPU, set the device to \"cpu\"");
    if (!opened || !measure_jobs(result, suite->jobs, rounds, error))
        return NULL;
    describe(result, described, suite, opened);
    result->complete = true;
    result->duration_s = round(1000 * (clock_now_s() - start_s)) / 1000;
    return g_steal_pointer(&result);
}

GpubenchResult *gpubench_measure(GpubenchSuite *suite)
{
    g_autoptr(GError) error = NULL;
    Result *result = NULL;
    if (callbacks_begin(suite, &error)) {
        users_device_suggest_cupti(suite->cupti);
        result = measure(suite, &error);
        users_device_leave();
        callbacks_end();
    }
    if (result)
        return results_wrap(result);
    last_error_set(error);
    return NULL;
}
