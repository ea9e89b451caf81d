#include "profile/profile.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/paths.h"
#include "client/client.h"
#include "device/libraries.h"
#include "inject/spool.h"
#include "profile/profile_cases.h"
#include "profile/profile_counters.h"
#include "result/store.h"
#include "run/output.h"
#include "system/cuda_library.h"
#include "system/fingerprint.h"
#include "system/toolkit_worker.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_INJECTION_VARIABLE "NVTX_INJECTION64_PATH"

/* One `gpubench profile`, over all its runs. It owns all but the request. */
typedef struct {
    const ProfileRequest *request;
    Result *result;
    ProfileCases *cases;
    Output *output;
    char *filter; /* the globs, one a line, or NULL */
    TraceOptions reading;
    char **environment;
    ProfileCounters *counters; /* NULL without counters */
    TraceSummary *first;       /* of the first run, which is the one that counts */
    unsigned runs;
    ForegroundOutcome outcome; /* of the latest run */
} ProfileSession;

static void session_clear(ProfileSession *session)
{
    g_clear_pointer(&session->cases, profile_cases_free);
    g_clear_pointer(&session->result, result_free);
    g_clear_pointer(&session->output, output_free);
    g_free(session->filter);
    g_strfreev(session->environment);
    g_clear_pointer(&session->counters, profile_counters_free);
    g_clear_pointer(&session->first, trace_summary_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileSession, session_clear)

static void G_GNUC_PRINTF(2, 3) warn(Result *result, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    result_warn(result, text);
}

static Result *start_result(const ProfileRequest *request)
{
    Result *result = result_new("profile");
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    result->date = g_date_time_format(now, "%FT%TZ");
    result->label = g_strdup(request->label);
    json_object_update_new(result->options,
                           json_pack("{s:o, s:o, s:i, s:O*}", "command",
                                     json_from_strv(request->argv), "filter",
                                     json_from_strv(request->filters), "rounds", request->rounds,
                                     "counters", request->counters));
    if (request->counters)
        json_put_number(result->options, "samples", request->samples);
    json_put_text(result->options, "by", breakdown_view_names[request->view]);
    json_put_text(result->options, "step", request->step);
    json_object_set_new(result->options, "shapes", json_boolean(request->shapes));
    json_object_set_new(result->options, "profiler_api", json_boolean(request->profiler_api));
    return result;
}

static char **set_variable(char **environment, const char *name, const char *value)
{
    return value ? g_environ_setenv(environment, name, value, TRUE)
                 : g_environ_unsetenv(environment, name);
}

/* Our environment, with what has the CUDA driver load the injected library into a program. Fails
 * where there is no such library, or another profiler is injected already. */
static char **injection_environment(const char *filter, GError **error)
{
    const char *other = g_getenv(INJECTION_VARIABLE);
    if (other && *other) {
        error_set(error, ERROR_MACHINE,
                  "another profiler has taken CUPTI: " INJECTION_VARIABLE " names %s; run gpubench "
                  "outside that profiler, or unset the variable",
                  other);
        return NULL;
    }
    g_autofree char *library = paths_helper("libgpubench-inject.so");
    if (!g_file_test(library, G_FILE_TEST_EXISTS)) {
        error_set(error, ERROR_MACHINE,
                  "%s is missing; a gpubench that was built without CUDA's headers cannot profile",
                  library);
        return NULL;
    }
    /* Without one, a program that brings its own CUPTI can still be traced. */
    g_autoptr(json_t) libraries = toolkit_counter_libraries(NULL);
    char **environment = set_variable(g_get_environ(), INJECTION_VARIABLE, library);
    environment =
        set_variable(environment, SPOOL_CUPTI_VARIABLE, json_get_text(libraries, "cupti"));
    return set_variable(environment, SPOOL_FILTER_VARIABLE, filter);
}

static bool wants_ranges(const ProfileRequest *request)
{
    return request->view != BY_KERNEL || request->step;
}

/* One kernel serves operators of many sizes, so counts can only be added up shape by shape. */
static bool wants_shapes(const ProfileRequest *request)
{
    return request->shapes || (request->counters && request->view != BY_KERNEL);
}

/* Takes an environment, and returns it with what has NVTX, and PyTorch, tell us their ranges. */
static char **enable_ranges(const ProfileRequest *request, char **environment)
{
    g_autofree char *library = g_strdup(g_environ_getenv(environment, INJECTION_VARIABLE));
    g_autofree char *folder = paths_data("data/profile");
    const char *others = g_getenv("PYTHONPATH");
    g_autofree char *path = g_strjoin(":", folder, others && *others ? others : NULL, NULL);
    environment = set_variable(environment, NVTX_INJECTION_VARIABLE, library);
    environment = set_variable(environment, "PYTHONPATH", path);
    return set_variable(environment, SPOOL_TORCH_VARIABLE,
                        wants_shapes(request) ? "shapes" : "ranges");
}

/* All that can be refused is refused here, before the program runs. */
static bool prepare(ProfileSession *session, GError **error)
{
    const ProfileRequest *request = session->request;
    session->filter = *request->filters ? g_strjoinv("\n", (char **)request->filters) : NULL;
    session->environment = injection_environment(session->filter, error);
    if (!session->environment)
        return false;
    session->environment = set_variable(session->environment, SPOOL_WINDOW_VARIABLE,
                                        request->profiler_api ? "1" : NULL);
    if (wants_ranges(request))
        session->environment = enable_ranges(request, session->environment);
    session->reading = (TraceOptions){session->filter, request->step, request->profiler_api};
    session->output = output_new(request->folder, "profile", error);
    if (!session->output || !output_check_no_result(session->output->path, error))
        return false;
    if (request->counters) {
        session->counters = profile_counters_new(request->counters, error);
        if (!session->counters) {
            g_prefix_error(error, "--counters: ");
            return false;
        }
    }
    session->result = start_result(request);
    session->cases = profile_cases_new(session->result);
    session->cases->is_partial = request->profiler_api;
    return true;
}

/* The spool lies in the result's folder, since /tmp is often memory. */
static char *make_spool(const ProfileSession *session, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(session->output->path, NULL);
    g_autofree char *spool = g_build_filename(folder, "spool-XXXXXX", NULL);
    if (g_mkdtemp(spool))
        return g_steal_pointer(&spool);
    error_set(error, ERROR_INPUT, "%s: cannot write there: %s", folder, g_strerror(errno));
    return NULL;
}

static void remove_spool(const char *spool)
{
    g_autoptr(GPtrArray) paths = file_list(spool, NULL);
    for (guint i = 0; paths && i < paths->len; i++)
        unlink(paths->pdata[i]);
    rmdir(spool);
}

typedef struct {
    const ProfileSession *session;
    const char *spool;
    TraceSummary **summary;
} TraceWriting;

/* A FileWriter. One pass over the spool gives both the trace and the summary. */
static void write_trace(FILE *out, const void *data)
{
    const TraceWriting *writing = data;
    ChromeTrace *trace = chrome_trace_begin(out);
    *writing->summary = trace_summary_read(writing->spool, &writing->session->reading, trace);
    if (!chrome_trace_end(trace))
        warn(writing->session->result,
             PROFILE_TRACE_FILE " holds only the first %d calls and %d ranges, and the result all "
                                "of them; --filter picks fewer calls",
             CHROME_TRACE_MOST_EVENTS, CHROME_TRACE_MOST_RANGES);
}

static bool was_cut_short(const ForegroundOutcome *outcome)
{
    return outcome->status != 0 || outcome->interrupted;
}

static bool is_over(const ProfileSession *session)
{
    return session->runs == (unsigned)session->request->rounds || was_cut_short(&session->outcome);
}

/* The last run gives the trace. */
static TraceSummary *read_spool(const ProfileSession *session, const char *spool)
{
    TraceSummary *summary = NULL;
    g_autofree char *path = g_build_filename(session->output->path, PROFILE_TRACE_FILE, NULL);
    g_autoptr(GError) error = NULL;
    if (is_over(session) &&
        !file_write(path, write_trace, &(TraceWriting){session, spool, &summary}, &error))
        warn(session->result, "no trace: %s", error->message);
    return summary ? summary : trace_summary_read(spool, &session->reading, NULL);
}

static bool has_wanted_calls(const TraceSummary *summary)
{
    GHashTableIter each;
    const KernelStats *entry = NULL;
    g_hash_table_iter_init(&each, summary->entries);
    while (g_hash_table_iter_next(&each, NULL, (void **)&entry))
        if (entry->wanted)
            return true;
    return false;
}

static void warn_of_gaps(Result *result, const TraceSummary *summary)
{
    for (guint i = 0; i < summary->problems->len; i++)
        result_warn(result, summary->problems->pdata[i]);
    if (summary->missing > 0)
        warn(result,
             "%" PRIu64
             " launches are missing: the program ended before they were saved, or another "
             "profiler in it, such as torch.profiler, has taken CUPTI",
             summary->missing);
    else if (summary->processes == 0)
        warn(result, "the program never started CUDA, so there are no kernels; if it should have, "
                     "`gpubench doctor` says what keeps this machine from it");
    else if (g_hash_table_size(summary->entries) == 0 && summary->problems->len == 0)
        warn(result, "the program started CUDA, and gave the GPU no work");
    if (g_hash_table_size(summary->entries) > 0 && !has_wanted_calls(summary))
        warn(result, "--filter matches none of the program's %u kernels and copies",
             g_hash_table_size(summary->entries));
}

static void warn_of_unmet_options(Result *result, const ProfileRequest *request,
                                  const TraceSummary *summary)
{
    if (g_hash_table_size(summary->entries) == 0)
        return;
    if (request->profiler_api && summary->windows == 0)
        warn(result, "--profiler-api: the program never called cudaProfilerStart(), so nothing is "
                     "in the profile");
    else if (wants_ranges(request) && !summary->has_ranges)
        warn(result,
             "the program opened no NVTX range; PyTorch's come by themselves, unless Python "
             "runs with -I or -E, or PYTHONPATH is replaced");
    else if (request->step && !breakdown_has_steps(summary->breakdown))
        warn(result,
             "--step: no range named \"%s\" gave the GPU work and ended; --by range lists "
             "the names",
             request->step);
}

/* A part of a run is better than nothing, but beside whole runs it would pull every total down. */
static void add_run(ProfileSession *session, const TraceSummary *summary, bool counted)
{
    if (session->cases->runs > 0 && was_cut_short(&session->outcome)) {
        profile_cases_add_ending(session->cases, &session->outcome);
        warn(session->result, "run %u was cut short, and is only in " PROFILE_TRACE_FILE,
             session->runs);
        return;
    }
    warn_of_gaps(session->result, summary);
    warn_of_unmet_options(session->result, session->request, summary);
    profile_cases_add_run(session->cases, summary, &session->outcome, counted);
}

static bool run_once(ProfileSession *session, GError **error)
{
    g_autofree char *spool = make_spool(session, error);
    if (!spool)
        return false;
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(session->environment), SPOOL_FOLDER_VARIABLE, spool, TRUE);
    const bool counted = session->counters && session->runs == 0;
    if (counted)
        environment =
            profile_counters_enable(session->counters, session->request->samples, environment);
    const bool ran = foreground_run(session->request->argv, environment, &session->outcome, error);
    if (ran) {
        session->runs++;
        g_autoptr(TraceSummary) summary = read_spool(session, spool);
        add_run(session, summary, counted);
        if (!session->first)
            session->first = g_steal_pointer(&summary);
    }
    remove_spool(spool);
    return ran;
}

/* A worker describes the GPU, so that it reads the same here as in any other result. */
static void describe_device(Result *result, const char *uuid)
{
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "CUDA_VISIBLE_DEVICES", uuid, TRUE);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) reply = NULL;
    g_autoptr(Client) client = client_start(environment, NULL, NULL, &error);
    if (client)
        client_open(client, "0", NULL, &reply, &error);
    if (reply) {
        json_object_set(result->environment, "device", json_object_get(reply, "device"));
        json_object_set(result->environment, "driver", json_object_get(reply, "driver"));
        return;
    }
    json_object_set_new(result->environment, "device",
                        json_pack("{s:s, s:s}", "kind", "cuda", "uuid", uuid));
    g_autofree char *warning = g_strconcat("cannot describe the GPU: ", error->message, NULL);
    result_warn(result, warning);
}

/* A wheel's file names give only a major version, so the rest is looked up around the file. */
static json_t *describe_libraries(json_t *paths)
{
    json_t *libraries = json_object();
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (paths, key, member)
        libraries_add(libraries, key);
    g_autoptr(Sysroot) root = sysroot_live();
    json_object_foreach (libraries, key, member) {
        const CudaLibrary *component = cuda_library_named(key);
        g_autoptr(json_t) found =
            component ? cuda_library_describe(root, component, json_get_text(member, "path"))
                      : NULL;
        if (json_get_text(found, "version"))
            json_put_text(member, "version", json_get_text(found, "version"));
    }
    return libraries;
}

/* The result's fingerprint: the host, and the GPU and libraries that the program used. Of several
 * GPUs it describes the first that had work. */
static void describe_environment(Result *result, const TraceSummary *summary)
{
    json_object_update_new(result->environment, fingerprint_host());
    const TracedGpu *device = summary->devices->len ? summary->devices->pdata[0] : NULL;
    if (device && device->uuid)
        describe_device(result, device->uuid);
    json_object_set_new(result->environment, "libraries", describe_libraries(summary->libraries));
}

bool profile_run(const ProfileRequest *request, Profile *profile, GError **error)
{
    const double start_s = clock_now_s();
    g_auto(ProfileSession) session = {.request = request};
    if (!prepare(&session, error))
        return false;
    g_autoptr(GError) fault = NULL;
    while (!is_over(&session) && run_once(&session, &fault))
        continue;
    profile->status = session.outcome.status;
    if (session.runs == 0) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    Result *result = session.result;
    if (fault)
        result_warn(result, fault->message);
    result->complete = !fault && !was_cut_short(&session.outcome);
    describe_environment(result, session.first);
    if (result->breakdown) {
        result->breakdown->view = request->view;
        result->breakdown->has_shapes = wants_shapes(request);
    }
    if (session.counters)
        profile_counters_report(session.counters, session.first, session.cases);
    profile_cases_finish(session.cases);
    result->duration_s = clock_now_s() - start_s;
    profile->result = g_steal_pointer(&session.result);
    profile->folder = g_strdup(session.output->path);
    return store_save(result, profile->folder, error);
}

void profile_clear(Profile *profile)
{
    g_clear_pointer(&profile->result, result_free);
    g_free(profile->folder);
}
