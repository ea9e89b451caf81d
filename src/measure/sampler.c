#include "measure/sampler.h"

#include "base/clock.h"
#include "measure/kernel_trace.h"
#include "measure/stopping.h"

#include <math.h>

enum { MOST_EXPIRIES = 3 };

static bool launch(void *trial, GError **error)
{
    return trial_launch(trial, error);
}

static GArray *doubles_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

Sampler sampler_new(Trial *trial, Span span, bool traced)
{
    span.launch = launch;
    span.data = trial;
    span.all_streams = trial->any_stream;
    span.on_default_stream = trial->any_stream && !trial->knows_stream;
    span.is_traced = traced;
    return (Sampler){trial,
                     span,
                     traced,
                     .samples_s = doubles_new(),
                     .busy_s = doubles_new(),
                     .host_s = doubles_new(),
                     .totals = kernel_totals_new()};
}

void sampler_clear(Sampler *sampler)
{
    g_array_unref(sampler->samples_s);
    g_array_unref(sampler->busy_s);
    g_array_unref(sampler->host_s);
    kernel_totals_free(sampler->totals);
}

void sampler_forget(Sampler *sampler)
{
    Sampler fresh = sampler_new(sampler->trial, sampler->span, sampler->traced);
    fresh.late = sampler->late;
    sampler_clear(sampler);
    *sampler = fresh;
}

bool sampler_is_on_host(const Trial *trial)
{
    return trial->timer == TIMER_HOST || trial->timer == TIMER_OWN;
}

static bool time_span(const Sampler *sampler, SpanTime *span, GError **error)
{
    Trial *trial = sampler->trial;
    if (!sampler_is_on_host(trial))
        return trial->device->time(&sampler->span, span, error);
    if (sampler->span.flush && !trial->device->flush_cache(error))
        return false;
    const double start_s = clock_now_s();
    if (!trial_launch(trial, error))
        return false;
    const double elapsed_s = clock_now_s() - start_s;
    *span = (SpanTime){.time_s = trial->timer == TIMER_OWN ? trial->own_time_s : elapsed_s};
    return true;
}

/* A gate that keeps timing out means that the launch waits for the GPU: try a smaller batch, and
 * in the end no gate. Samples taken in another way cannot be mixed with the new ones. */
static void loosen_gate(Sampler *sampler)
{
    sampler->span.gate = sampler->span.launches > 1;
    sampler->span.launches = MAX(sampler->span.launches / 8, 1);
    sampler_forget(sampler);
}

static void add_sample(Sampler *sampler, const SpanTime *span, const TracedLaunch *traced)
{
    const double sample_s =
        sampler->traced ? traced->time_s : span->time_s / sampler->span.launches;
    const bool is_first = sampler->samples_s->len == 0;
    g_array_append_val(sampler->samples_s, sample_s);
    const double host_s = span->host_s / sampler->span.launches;
    g_array_append_val(sampler->host_s, host_s);
    sampler->cycles += span->cycles;
    sampler->cycles_s += span->cycles_s;
    sampler->expiries = 0;
    if (!sampler->traced)
        return;
    g_array_append_val(sampler->busy_s, traced->busy_s);
    sampler->fewest_operations =
        is_first ? traced->operations : MIN(sampler->fewest_operations, traced->operations);
    sampler->most_operations = MAX(sampler->most_operations, traced->operations);
}

bool sampler_take(Sampler *sampler, GError **error)
{
    for (;;) {
        SpanTime span = {0};
        TracedLaunch traced = {0};
        if (!time_span(sampler, &span, error))
            return false;
        const bool expired = isnan(span.time_s) && sampler->span.gate;
        if (sampler->traced && !kernel_trace_read(sampler->trial->device, &traced,
                                                  expired ? NULL : sampler->totals, error))
            return false;
        /* Another thread's launch often spoils the sample that shows it. */
        sampler->late += traced.late;
        /* Work that passes the gate by would run during the flush. Without a gate that has ended.
         */
        const bool escaped = traced.escaped && sampler->span.gate;
        if (escaped || (expired && ++sampler->expiries == MOST_EXPIRIES))
            loosen_gate(sampler);
        if (escaped || expired)
            continue;
        if (!(span.time_s >= 0))
            return error_set(error, ERROR_FAILED, "the timer read %g s", span.time_s);
        add_sample(sampler, &span, &traced);
        return true;
    }
}

double sampler_last_s(const Sampler *sampler)
{
    return g_array_index(sampler->samples_s, double, sampler->samples_s->len - 1);
}

double sampler_tick_s(const Sampler *sampler)
{
    if (sampler_is_on_host(sampler->trial))
        return 0;
    return sampler->traced ? KERNEL_TIMER_TICK_S
                           : sampler->trial->device->tick_s / sampler->span.launches;
}

static double median_of(const GArray *values, double tick_s)
{
    return stopping_median(&g_array_index(values, double, 0), values->len, tick_s);
}

Round sampler_round(const Sampler *sampler)
{
    Round round =
        round_of_samples(&g_array_index(sampler->samples_s, double, 0), sampler->samples_s->len);
    round.median_s = median_of(sampler->samples_s, sampler_tick_s(sampler));
    if (sampler->traced) {
        round.busy_s = median_of(sampler->busy_s, KERNEL_TIMER_TICK_S);
        round.operations = sampler->most_operations;
    }
    return round;
}

double sampler_host_s(const Sampler *sampler)
{
    return median_of(sampler->host_s, 0);
}

const char *sampler_timer_name(const Sampler *sampler)
{
    if (sampler->trial->timer == TIMER_OWN)
        return "own";
    if (sampler->trial->timer == TIMER_HOST || sampler->trial->device->kind == DEVICE_CPU)
        return "host";
    if (sampler->traced)
        return sampler->span.clean ? "kernel-clean" : "kernel";
    if (sampler->span.clean)
        return sampler->span.gate ? "gated-events-clean" : "events-clean";
    return sampler->span.gate ? "gated-events" : "events";
}
