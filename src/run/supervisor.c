#include "run/supervisor.h"

#include "base/clock.h"
#include "result/case_json.h"
#include "run/interrupt.h"
#include "run/provenance.h"
#include "system/toolkit_worker.h"
#include "workloads/command/invocation.h"

enum { MOST_STARTS = 3 };

static void dismiss(Supervisor *supervisor)
{
    if (!supervisor->worker)
        return;
    client_dismiss(supervisor->worker);
    client_free(supervisor->leaving);
    supervisor->leaving = g_steal_pointer(&supervisor->worker);
}

static char **worker_environment(const Supervisor *supervisor, const json_t *libraries)
{
    char **environment = libraries ? toolkit_worker_environment(libraries) : g_get_environ();
    if (*supervisor->plan->request->toolkits)
        return g_environ_unsetenv(environment, COMMAND_LIBRARY_PATH_VARIABLE);
    const char *own = g_getenv("LD_LIBRARY_PATH");
    return g_environ_setenv(environment, COMMAND_LIBRARY_PATH_VARIABLE, own ? own : "", TRUE);
}

static Client *start_shipped(const Supervisor *supervisor, json_t **libraries, GError **error)
{
    const Toolkit *toolkit = supervisor->variant ? supervisor->variant->toolkit : NULL;
    if (toolkit)
        *libraries = toolkit_worker_libraries(toolkit, supervisor->stage == STAGE_COUNTING);
    g_auto(GStrv) environment = worker_environment(supervisor, *libraries);
    user_programs_end_spare(supervisor->plan->programs);
    return client_start(environment, supervisor->patience, supervisor->data, error);
}

static ClientOutcome start(Supervisor *supervisor, GError **error)
{
    const Plan *plan = supervisor->plan;
    g_clear_pointer(&supervisor->opened, json_decref);
    g_autoptr(json_t) libraries = NULL;
    g_autoptr(Client) worker =
        supervisor->program ? user_programs_start(plan->programs, supervisor->program,
                                                  supervisor->patience, supervisor->data, error)
                            : start_shipped(supervisor, &libraries, error);
    if (!worker)
        return interrupt_signal() ? CLIENT_CANCELLED : CLIENT_DIED;
    const char *asked = plan->request->device;
    const char *device = supervisor->program ? user_programs_device(plan->programs) : asked;
    const ClientOutcome outcome =
        client_open(worker, device, libraries, &supervisor->opened, error);
    if (!supervisor->opened && strcmp(device, asked) != 0)
        g_prefix_error(error, "with only GPU %s visible: ", asked);
    if (supervisor->opened)
        supervisor->worker = g_steal_pointer(&worker);
    return outcome;
}

/* The new worker makes its context while the last one tears its own down, since the two are most
 * of a short run. Nothing is measured until the old one has gone. */
static bool replace(Supervisor *supervisor, GError **error)
{
    for (int starts = 1;; starts++) {
        g_autoptr(GError) fault = NULL;
        const ClientOutcome outcome = start(supervisor, &fault);
        g_autoptr(Client) leaving = g_steal_pointer(&supervisor->leaving);
        if (leaving && !client_finish(leaving))
            return error_set(error, ERROR_MACHINE,
                             "a killed worker is stuck in the driver, and still holds the device");
        if (supervisor->worker)
            return true;
        /* A GPU in exclusive-process mode refuses a second context, and a kill can hit at start. */
        const bool may_pass = outcome == CLIENT_DIED || (outcome == CLIENT_REPLIED && leaving);
        if (!may_pass || starts == MOST_STARTS)
            return error_set(error, error_kind(fault), "%s", fault->message);
    }
}

bool supervisor_prepare(Supervisor *supervisor, const Variant *variant, const char *program,
                        Stage stage, GError **error)
{
    const double start_s = clock_now_s();
    if (supervisor->worker && supervisor->variant == variant && supervisor->program == program &&
        supervisor->stage == stage)
        return true;
    dismiss(supervisor);
    supervisor->variant = variant;
    supervisor->program = program;
    supervisor->stage = stage;
    supervisor->used = false;
    const bool ready = replace(supervisor, error);
    supervisor->startup_s += clock_now_s() - start_s;
    return ready;
}

static bool record_remarks(const Supervisor *supervisor, Variant *variant, const json_t *reply,
                           GError **error)
{
    size_t i = 0;
    json_t *warning = NULL;
    json_array_foreach (json_object_get(reply, "warnings"), i, warning)
        if (json_is_string(warning) &&
            !variant_warn(variant, error, "%s", json_string_value(warning)))
            return false;
    json_t *loaded = json_object_get(reply, "libraries");
    if (!loaded)
        return true;
    if (supervisor->stage == STAGE_COUNTING)
        return provenance_add_counter_libraries(variant, loaded, error);
    /* The kernel timer's CUPTI is the instrument, and no part of the toolkit under test. */
    g_autoptr(json_t) tested = json_copy(loaded);
    static const char *const instruments[] = {"cupti", "nvperf_host", "nvperf_target"};
    for (size_t j = 0; j < G_N_ELEMENTS(instruments); j++)
        json_object_del(tested, instruments[j]);
    const bool added =
        supervisor->program
            ? provenance_add_program_libraries(variant, supervisor->program, tested, error)
            : provenance_add_libraries(variant, tested, error);
    return added && provenance_add_counter_libraries(variant, loaded, error);
}

/* A worker's memory may have been overwritten, so a reply must be just what was asked for. */
static Case *read_reply(const json_t *reply, const Job *job, Stage stage, GError **error)
{
    if (json_get_text(reply, "error")) {
        error_set(error, ERROR_FAILED, "%s", json_get_text(reply, "error"));
        return NULL;
    }
    g_autoptr(Case) part = case_from_json(json_object_get(reply, "case"), error);
    if (!part)
        return NULL;
    const bool timed = stage == STAGE_TIMING && part->status == CASE_OK;
    if (strcmp(part->id, job->id) != 0)
        error_set(error, ERROR_FAILED, "a reply about another case");
    else if (stage == STAGE_TIMING && part->status == CASE_NOT_RUN)
        error_set(error, ERROR_FAILED, "a reply with no status");
    else if (part->rounds->len > (stage == STAGE_TIMING) || (timed && part->rounds->len == 0))
        error_set(error, ERROR_FAILED, "a reply with %u rounds", part->rounds->len);
    else
        return g_steal_pointer(&part);
    return NULL;
}

static Case *lost_case(const Job *job, ClientOutcome outcome, const GError *fault)
{
    Case *part = job_new_case(job);
    const bool late = outcome == CLIENT_TIMED_OUT;
    const char *advice = job->program ? "\nThe benchmark's \"timeout_s\" allows more."
                                      : "; \"timeout_s\" in the suite allows more";
    g_autofree char *reason = g_strconcat(fault->message, late ? advice : "", NULL);
    case_set_status(part, late ? CASE_TIMEOUT : CASE_CRASHED, reason);
    return part;
}

Case *supervisor_ask(Supervisor *supervisor, Variant *variant, const Job *job,
                     const json_t *request, double deadline_s, GError **error)
{
    if (!supervisor->used && !(provenance_check_opened(variant, supervisor->opened, error) &&
                               record_remarks(supervisor, variant, supervisor->opened, error)))
        return NULL;
    supervisor->used = true;
    g_autoptr(json_t) reply = NULL;
    g_autoptr(GError) fault = NULL;
    const ClientOutcome outcome =
        client_ask(supervisor->worker, request, deadline_s, &reply, &fault);
    g_autoptr(Case) part = reply ? read_reply(reply, job, supervisor->stage, &fault) : NULL;
    if (!part || json_is_true(json_object_get(reply, "spent")))
        dismiss(supervisor);
    if (part) {
        part->wall_s[WALL_STARTUP] += supervisor->startup_s;
        supervisor->startup_s = 0;
        return record_remarks(supervisor, variant, reply, error) ? g_steal_pointer(&part) : NULL;
    }
    /* Slurm and systemd signal the worker too. That is no fault of the case. */
    if (interrupt_signal()) {
        error_set(error, ERROR_FAILED, "interrupted");
        return NULL;
    }
    if (reply)
        g_prefix_error(&fault, "the worker sent nonsense: ");
    return lost_case(job, outcome, fault);
}

void supervisor_end_stage(Supervisor *supervisor)
{
    if (supervisor->used)
        dismiss(supervisor);
}

void supervisor_clear(Supervisor *supervisor)
{
    g_clear_pointer(&supervisor->worker, client_free);
    g_clear_pointer(&supervisor->leaving, client_free);
    g_clear_pointer(&supervisor->opened, json_decref);
}
