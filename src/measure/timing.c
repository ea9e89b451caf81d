#include "measure/timing.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "base/units.h"
#include "measure/kernel_trace.h"
#include "measure/sampler.h"
#include "measure/stopping.h"
#include "measure/telemetry.h"

#include <math.h>

/* A batch must fit in the driver's queue, or the host would block behind the closed gate. */
enum {
    MOST_GATED_LAUNCHES = 128,
    MOST_LAUNCHES = 100000,
    MOST_WARM_UPS = 12,
    MOST_FRESH_TRIES = 8
};

static const double warm_batch_s = 1e-3;
static const double sustained_batch_s = 0.02;
static const double longest_rest_s = 0.02;
/* From here on one sample is good to a few tenths of a percent, and samples are dear. */
static const double long_launch_s = 1e-3;

bool timing_probe(Trial *trial, double *time_s, GError **error)
{
    g_auto(Sampler) sampler = sampler_new(trial, (Span){.launches = 1}, false);
    if (!sampler_take(&sampler, error))
        return false;
    *time_s = sampler_last_s(&sampler);
    return true;
}

/* Someone else's code may compile, tune or capture a graph in any of its first calls. So it is
 * called until three in a row take about as long, or for so long that no more can be afforded. */
bool timing_warm_up(Trial *trial, double *wall_s, GError **error)
{
    unsigned alike = 0;
    for (unsigned calls = 0; calls < MOST_WARM_UPS && alike < (*wall_s > 0.1 ? 1 : 3); calls++) {
        const double start_s = clock_now_s();
        if (!trial_launch(trial, error) || !trial->device->wait(error))
            return false;
        const double took_s = clock_now_s() - start_s;
        alike =
            calls > 0 && fabs(took_s - *wall_s) < fmax(fmin(took_s, *wall_s), 1e-3) ? alike + 1 : 0;
        *wall_s = took_s;
    }
    return true;
}

/* The user's process may have run the GPU into its power cap just before. */
static bool cool_down(const Trial *trial, GError **error)
{
    bool recovered = true;
    if (trial->device->cool_down && trial->job->mode != MODE_SUSTAINED &&
        !trial->device->cool_down(&recovered, error))
        return false;
    if (!recovered)
        trial_warn(trial,
                   "%s: the GPU's clock was still down after a second's pause, so this time "
                   "may be too long",
                   trial->job->id);
    return true;
}

/* One launch in the job's mode. `wall_s` is how long it keeps the host, where that is known. */
static Span plan_single(const Trial *trial, double wall_s)
{
    const Job *job = trial->job;
    return (Span){
        .launches = 1,
        .flush = job->mode == MODE_COLD,
        .clean = job->mode == MODE_COLD && job->settings.clean_flush,
        .gate =
            job->mode != MODE_SUSTAINED && trial->timer == TIMER_GATED && trial->device->has_gate,
        /* A call that waits for the GPU costs this much each time, until the gate is given up. */
        .gate_limit_s = wall_s > 0 ? fmin(0.01 + 4 * wall_s, 1) : 0,
    };
}

static unsigned launches_in(double span_s, double launch_s, unsigned most)
{
    return (unsigned)fmin(ceil(span_s / launch_s), most);
}

/* With these rests the GPU works a quarter of the time, and so stays below its power cap. */
static void add_rest(Span *span, double launch_s)
{
    span->rest_s = fmin(3 * launch_s * span->launches, longest_rest_s);
}

/* Events cost microseconds, which a batch shares among its launches. `launch_s` was taken behind
 * the gate: were a batch's size to follow the host's latency, a kernel would read slower on WSL2
 * than on native Linux. */
static void plan_batch(Sampler *sampler, double launch_s)
{
    Span *span = &sampler->span;
    const Mode mode = sampler->trial->job->mode;
    if (sampler_is_on_host(sampler->trial))
        return;
    if (mode == MODE_SUSTAINED) {
        span->launches = launches_in(sustained_batch_s, launch_s, MOST_LAUNCHES);
        return;
    }
    if (mode == MODE_WARM)
        span->launches =
            launches_in(warm_batch_s, launch_s, span->gate ? MOST_GATED_LAUNCHES : MOST_LAUNCHES);
    if (span->gate_limit_s > 0)
        span->gate_limit_s = fmin(span->gate_limit_s * span->launches, 1);
    add_rest(span, launch_s);
}

static StoppingRule plan_rule(const Trial *trial, double launch_s)
{
    StoppingRule rule = {
        .precision = trial->job->settings.precision,
        .enough = launch_s < 1e-4            ? 48
                  : launch_s < long_launch_s ? 16
                                             : 5,
        .fewest = trial->one_shot  ? 1
                  : launch_s < 0.1 ? 5
                                   : 3,
        .most_time_s = trial->job->settings.max_time_s,
    };
    /* A latency's 99th percentile needs many more samples than its median. */
    if (sampler_is_on_host(trial))
        rule.enough = 1000;
    return rule;
}

/* Timestamps hold none of the host's noise, so fewer will do. */
static StoppingRule plan_kernel_rule(const Trial *trial, double launch_s)
{
    const JobSettings *settings = &trial->job->settings;
    const size_t enough = launch_s < 1e-4            ? 24
                          : launch_s < long_launch_s ? 8
                          : launch_s < 5e-3          ? 3
                                                     : 2;
    return (StoppingRule){
        .precision = settings->precision,
        /* At the default precision this is a quarter of a tick, and less than processes differ by.
         */
        .close_enough_s = settings->precision * 2.7e-6,
        .enough = enough,
        .fewest = MIN(enough, 5),
        .most_time_s = settings->max_kernel_time_s,
    };
}

/* Just enough to compare with a result that has only events. */
static StoppingRule plan_short_rule(const Sampler *sampler, double launch_s)
{
    const double span_s = launch_s * sampler->span.launches;
    const size_t count = span_s < 1e-4                                          ? 12
                         : span_s < long_launch_s || sampler->span.launches > 1 ? 3
                                                                                : 1;
    return (StoppingRule){.precision = count > 5 ? 0.02 : 1,
                          .enough = count,
                          .fewest = MIN(count, 5),
                          .most_time_s = 0.01};
}

static bool sample_until_known(Sampler *sampler, StoppingRule rule, GError **error)
{
    const double start_s = clock_now_s();
    for (;;) {
        const GArray *samples_s = sampler->samples_s;
        rule.tick_s = sampler_tick_s(sampler);
        if (stopping_reached(&rule, (const double *)samples_s->data, samples_s->len,
                             clock_now_s() - start_s))
            return true;
        if (!sampler_take(sampler, error))
            return false;
    }
}

static bool sample_until(Sampler *sampler, double end_s, GError **error)
{
    do {
        if (!sampler_take(sampler, error))
            return false;
    } while (clock_now_s() < end_s);
    return true;
}

static bool record_round(const Sampler *sampler, Telemetry telemetry, GError **error)
{
    Trial *trial = sampler->trial;
    Round added = sampler_round(sampler);
    if (!(added.median_s > 0))
        return error_set(error, ERROR_FAILED, "the launch is too short for the timer");
    /* Counted cycles see dips of the clock that are too brief for NVML. */
    if (sampler->cycles_s > 0)
        telemetry.sm_clock_mhz = round(sampler->cycles / sampler->cycles_s / 1e6);
    /* The power is a mean over all the launches, the slow ones too. */
    telemetry.energy_j =
        telemetry.power_w *
        statistics_mean((const double *)sampler->samples_s->data, sampler->samples_s->len);
    if (trial->any_stream && !sampler->traced && trial->device->kind == DEVICE_CUDA &&
        !trial->device->sees_all_streams)
        trial_warn(trial, "with a driver older than R555, CUDA events miss any work on a "
                          "non-blocking stream other than gpubench's");
    if (!trial->one_shot)
        telemetry_review(trial, &telemetry);
    added.telemetry = telemetry;
    g_array_append_val(trial->outcome->rounds, added);
    trial->outcome->timer = g_strdup(sampler_timer_name(sampler));
    return true;
}

/* A launch that remembers its answer, or leaves its work out, is wrong or slow on new inputs. One
 * slow launch may be chance, and on a busy host so may several, so it gets further tries. */
static bool check_on_fresh_inputs(Sampler *sampler, GError **error)
{
    Trial *trial = sampler->trial;
    if (!trial->refreshes)
        return true;
    const double timed_s = sampler_round(sampler).median_s;
    /* The refresh may leave a warm launch's caches cold, and an ungated time has the host's noise.
     */
    const double limit_s =
        (sampler->span.flush ? 2 : 5) * timed_s + (sampler->span.gate ? 5e-6 : 5e-4);
    sampler->span.launches = 1;
    for (int tries = 0; tries < MOST_FRESH_TRIES; tries++) {
        if (!trial->ops->refresh(trial, error) || !trial->device->wait(error))
            return false;
        if (sampler->traced)
            kernel_trace_discard();
        if (!sampler_take(sampler, error) || !trial->ops->verify(trial, error))
            return false;
        if (sampler_last_s(sampler) <= limit_s)
            return true;
    }
    return error_set(error, ERROR_WRONG,
                     "a call on new inputs takes %s, but the timed calls took %s: they reuse a "
                     "result, or skip work",
                     units_time(sampler_last_s(sampler)).text, units_time(timed_s).text);
}

static bool finish_round(Sampler *sampler, GError **error)
{
    const Device *device = sampler->trial->device;
    Telemetry telemetry = device->watch ? device->watch(false) : case_no_telemetry;
    /* NVML's power reading lags by a second, so after so short a round it tells of other work. */
    telemetry.power_w = NAN;
    return record_round(sampler, telemetry, error);
}

static bool measure_sustained(Sampler *sampler, GError **error)
{
    const double duration_s = sampler->trial->job->settings.duration_s;
    TelemetryLog *log = telemetry_log_start(sampler->trial->device);
    /* The power controller takes a moment to find its level, and that part is left out. */
    const double settled_s = clock_now_s() + duration_s / 4;
    bool sampled = sample_until(sampler, settled_s, error);
    sampler_forget(sampler);
    sampled = sampled && sample_until(sampler, settled_s + duration_s, error);
    const Telemetry telemetry = telemetry_log_finish(log, settled_s, sampler->trial->outcome);
    return sampled && record_round(sampler, telemetry, error);
}

/* Whether the trace of someone else's code holds all its work. */
static bool check_trace(const Sampler *sampler, GError **error)
{
    const Trial *trial = sampler->trial;
    if (!trial->any_stream)
        return sampler->fewest_operations > 0 ||
               error_set(error, ERROR_SKIP, "CUPTI has no record of a launch's work");
    if (sampler->late > 0)
        return error_set(error, ERROR_WRONG,
                         "GPU work was launched after the call had returned, by another thread; "
                         "wait for that thread inside the call");
    if (sampler->fewest_operations == 0)
        return error_set(
            error, ERROR_WRONG,
            sampler->most_operations > 0
                ? "some timed calls launched no GPU work: they reuse a result, or skip work"
                : "the timed calls launched no GPU work: they reuse a result, leave the work for "
                  "later, or run on the CPU");
    if (sampler->fewest_operations != sampler->most_operations)
        trial_warn(
            trial,
            "%s: its calls differ, with %u to %u kernels and copies; the time is a typical call's",
            trial->job->id, sampler->fewest_operations, sampler->most_operations);
    if (!sampler->span.gate)
        trial_warn(trial,
                   "%s: it synchronises with the GPU or cannot be held back, so its time includes "
                   "the host's gaps between its kernels",
                   trial->job->id);
    return true;
}

/* Fails with ERROR_SKIP where CUPTI does, having recorded nothing. */
static bool measure_kernels(Sampler *events, Span span, double launch_s, GError **error)
{
    Trial *trial = events->trial;
    if (!sample_until_known(events, plan_short_rule(events, launch_s), error) ||
        !kernel_trace_start(trial->device, error))
        return false;
    add_rest(&span, launch_s);
    g_auto(Sampler) sampler = sampler_new(trial, span, true);
    const bool sampled = sample_until_known(&sampler, plan_kernel_rule(trial, launch_s), error) &&
                         check_trace(&sampler, error);
    const bool measured = sampled && finish_round(&sampler, error);
    if (measured) {
        /* Tracing makes the host's calls slower. */
        g_array_index(trial->outcome->rounds, Round, 0).host_s = sampler_host_s(events);
        const Round by_events = sampler_round(events);
        g_array_append_val(trial->outcome->event_rounds, by_events);
        trial->outcome->event_timer = g_strdup(sampler_timer_name(events));
        kernel_totals_report(sampler.totals, trial->outcome);
    }
    g_autoptr(GError) fault = NULL;
    const bool checked = measured && check_on_fresh_inputs(&sampler, &fault);
    kernel_trace_stop();
    if (fault)
        error_set(error, error_kind(fault) == ERROR_WRONG ? ERROR_WRONG : ERROR_FAILED, "%s",
                  fault->message);
    return checked;
}

static bool wants_kernel_timer(const Trial *trial)
{
    return trial->device->kind == DEVICE_CUDA && trial->timer == TIMER_GATED &&
           trial->job->settings.timer != TIMER_CHOICE_EVENTS;
}

static bool measure(Trial *trial, GError **error)
{
    double wall_s = 0;
    if (trial->any_stream && !(timing_warm_up(trial, &wall_s, error) && cool_down(trial, error)))
        return false;
    /* The first sample tells how long a launch is, and whether the gate can hold it. A short one
     * serves only as a warm-up. */
    g_auto(Sampler) sampler = sampler_new(trial, plan_single(trial, wall_s), false);
    if (!trial->one_shot && !sampler_take(&sampler, error))
        return false;
    const double launch_s = trial->one_shot ? 1 : sampler_last_s(&sampler);
    const Span single = sampler.span;
    plan_batch(&sampler, launch_s);
    if (launch_s < long_launch_s || !wants_kernel_timer(trial))
        sampler_forget(&sampler);
    if (trial->job->mode == MODE_SUSTAINED)
        return measure_sustained(&sampler, error) && check_on_fresh_inputs(&sampler, error);
    if (wants_kernel_timer(trial)) {
        g_autoptr(GError) fault = NULL;
        if (measure_kernels(&sampler, single, launch_s, &fault))
            return true;
        if (error_kind(fault) != ERROR_SKIP)
            return error_set(error, error_kind(fault), "%s", fault->message);
        if (trial->job->settings.timer == TIMER_CHOICE_KERNEL)
            return error_set(
                error, ERROR_FAILED,
                "the kernel timer cannot be used: %s; the timer \"auto\" goes on with CUDA events",
                fault->message);
        trial_warn(trial,
                   "timed with CUDA events, which add 2 to 3 µs to a cold launch, since kernel "
                   "timestamps could not be had: %s",
                   fault->message);
    }
    return sample_until_known(&sampler, plan_rule(trial, launch_s), error) &&
           finish_round(&sampler, error) && check_on_fresh_inputs(&sampler, error);
}

bool timing_measure(Trial *trial, GError **error)
{
    const double start_s = clock_now_s();
    const bool measured = measure(trial, error);
    trial->outcome->wall_s[WALL_TIMING] += clock_now_s() - start_s;
    return measured;
}
