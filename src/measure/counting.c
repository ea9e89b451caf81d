#include "measure/counting.h"

#include "base/clock.h"
#include "counters/case_counters.h"
#include "counters/pm_series.h"
#include "measure/kernel_trace.h"
#include "measure/sampler.h"
#include "measure/timing.h"
#include "measure/watchdog.h"

#include <math.h>

/* With less free memory, conv would pass over engines that the timing could choose. */
static const double least_free_bytes = 5 * 0x1p30;

static Selection *select_names(const Trial *trial, const json_t *names)
{
    if (json_array_size(names) == 0)
        return NULL;
    g_autoptr(GError) error = NULL;
    Selection *selection = selection_new(names, collectors_chip_name(trial->device), &error);
    if (!selection)
        trial_warn(trial, "no counters: %s", error->message);
    return selection;
}

#if HAVE_CUDA
#include "counters/lines/line_profiler.h"
#include "device/cuda/program.h"

static const double most_tracing_s = 5e-3;

/* How long back-to-back launches are sampled for. */
static const double warm_window_s = 0.02, sustained_window_s = 1;

/* The collectors must know how many kernels to expect. A long launch is traced only once. */
static bool trace_launches(CountedTrial *counted, GError **error)
{
    Trial *trial = counted->trial;
    if ((trial->any_stream && !timing_warm_up(trial, &(double){0}, error)) ||
        !kernel_trace_start(trial->device, error))
        return false;
    const bool cold = trial->job->mode == MODE_COLD;
    g_auto(Sampler) sampler =
        sampler_new(trial, (Span){.launches = 1, .flush = cold, .clean = true}, true);
    const double end_s = clock_now_s() + most_tracing_s;
    /* Beside counters, a kernel's time is the timing's where that has one. */
    const guint most = json_array_size(trial->job->settings.counters) > 0 ? 3 : 9;
    bool traced = true;
    do
        traced = sampler_take(&sampler, error);
    while (traced && sampler.samples_s->len < most && clock_now_s() < end_s);
    kernel_trace_stop();
    if (!traced)
        return false;
    kernel_totals_report(sampler.totals, trial->outcome);
    counted->call_order = kernel_totals_order(sampler.totals);
    return true;
}

static void trace(CountedTrial *counted)
{
    const Case *item = counted->trial->outcome;
    g_autoptr(GError) error = NULL;
    if (!trace_launches(counted, &error))
        json_put_text(item->details, "not_traced", error->message);
    double calls = 0;
    for (guint i = 0; i < item->kernels->len; i++) {
        const Kernel *kernel = &g_array_index(item->kernels, Kernel, i);
        if (!kernel_is_launched(kernel))
            continue;
        calls += kernel->calls;
        counted->kernels_s += kernel->calls * kernel->time_s;
    }
    counted->kernel_calls = (size_t)ceil(calls);
}

static void sample_series(const CountedTrial *counted)
{
    const Job *job = counted->trial->job;
    g_autoptr(Selection) selection = select_names(counted->trial, job->settings.series);
    if (!selection || selection->metrics->len == 0 || !(job->timed.time_s > 0))
        return;
    collectors_release();
    const double window_s = job->mode == MODE_SUSTAINED ? sustained_window_s : warm_window_s;
    g_autoptr(GError) error = NULL;
    if (!pm_series_measure(counted, selection, job->timed.time_s, window_s, &error))
        trial_warn(counted->trial, "no counters over time: %s", error->message);
}
#endif

/* NULL where the job cannot be set up. */
static CountedTrial *start(const Job *job, const Device *device, Case *outcome, GPtrArray *warnings,
                           GError **error)
{
    Trial *trial = watchdog_admit(job, device, error)
                       ? trial_start(job, device, outcome, warnings, error)
                       : NULL;
    if (!trial)
        return NULL;
    CountedTrial counted = {trial, .readings = readings_new()};
#if HAVE_CUDA
    const double start_s = clock_now_s();
    program_keep_modules();
    if (device->kind == DEVICE_CUDA && !trial->one_shot && !sampler_is_on_host(trial))
        trace(&counted);
    outcome->wall_s[WALL_COUNTING] += clock_now_s() - start_s;
#endif
    return g_memdup2(&counted, sizeof counted);
}

/* Adds the jobs after the batch's first while memory lasts. One that does not start here is started
 * again as the first of the next batch, with nothing else held. */
static void fill_batch(GPtrArray *batch, const GPtrArray *jobs, guint first)
{
    const Trial *lead = ((const CountedTrial *)batch->pdata[0])->trial;
    const Device *device = lead->device;
    const double floor_bytes = fmax((double)device->free_bytes() / 2, least_free_bytes);
    for (guint i = first + 1; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if ((double)device->free_bytes() - job->workload->work(job).memory_bytes < floor_bytes)
            return;
        Case *outcome = job_new_case(job);
        CountedTrial *counted = start(job, device, outcome, lead->warnings, NULL);
        if (!counted) {
            case_free(outcome);
            return;
        }
        g_ptr_array_add(batch, counted);
    }
}

static void count_batch(const GPtrArray *batch, CollectorChoice choice)
{
    const Trial *lead = ((const CountedTrial *)batch->pdata[0])->trial;
    if (lead->one_shot) {
        if (json_array_size(lead->job->settings.counters) > 0)
            trial_warn(lead, "no counters for a whole program; `gpubench profile --counters` "
                             "counts its kernels");
        return;
    }
    g_autoptr(Selection) selection = select_names(lead, lead->job->settings.counters);
    /* An explanation needs values by kernel, which PAPI does not give. */
    const bool explains = lead->job->settings.explains;
    if (selection)
        case_counters_read(explains ? collectors_quickest(choice) : choice, batch, selection);
#if HAVE_CUDA
    for (guint i = 0; i < batch->len && lead->device->kind == DEVICE_CUDA; i++)
        sample_series(batch->pdata[i]);
    if (explains) {
        collectors_release();
        line_profiler_run(batch);
    }
#endif
}

static void finish(CountedTrial *counted, double counting_s, CountingReply reply, void *data)
{
    g_autoptr(Case) outcome = counted->trial->outcome;
    g_autoptr(GError) fault = NULL;
    outcome->wall_s[WALL_COUNTING] += counting_s;
    counted->trial->device->wait(&fault);
    trial_end(counted->trial);
    g_clear_pointer(&counted->call_order, g_array_unref);
    g_hash_table_unref(counted->readings);
    g_free(counted);
    reply(outcome, fault, data);
}

void counting_run(const GPtrArray *jobs, const Device *device, CollectorChoice choice,
                  GPtrArray *warnings, CountingReply reply, void *data)
{
    for (guint first = 0; first < jobs->len;) {
        Case *outcome = job_new_case(jobs->pdata[first]);
        g_autoptr(GError) fault = NULL;
        CountedTrial *lead = start(jobs->pdata[first], device, outcome, warnings, &fault);
        if (!lead) {
            reply(outcome, fault, data);
            case_free(outcome);
            first++;
            continue;
        }
        g_autoptr(GPtrArray) batch = g_ptr_array_new();
        g_ptr_array_add(batch, lead);
        fill_batch(batch, jobs, first);
        const double start_s = clock_now_s();
        count_batch(batch, choice);
        const double each_s = (clock_now_s() - start_s) / batch->len;
        for (guint i = 0; i < batch->len; i++)
            finish(batch->pdata[i], each_s, reply, data);
        first += batch->len;
    }
}
