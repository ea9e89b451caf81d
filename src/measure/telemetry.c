#include "measure/telemetry.h"

#include "base/clock.h"

#include <math.h>
#include <stdatomic.h>

enum { PERIOD_US = 20000, MOST_POINTS = 200 };

/* The energy counter moves in coarse steps; over less than this, it says little. */
static const double shortest_energy_window_s = 1;

typedef struct {
    double time_s;
    Telemetry seen;
} TelemetryPoint;

struct TelemetryLog {
    const Device *device;
    GThread *thread;
    atomic_bool stopping;
    GArray *points;
};

static void *keep_watch(void *data)
{
    TelemetryLog *log = data;
    do {
        TelemetryPoint point = {.seen = log->device->watch(true)};
        point.time_s = clock_now_s();
        g_array_append_val(log->points, point);
        g_usleep(PERIOD_US);
    } while (!atomic_load(&log->stopping));
    return NULL;
}

TelemetryLog *telemetry_log_start(const Device *device)
{
    if (!device->watch)
        return NULL;
    TelemetryLog *log = g_new0(TelemetryLog, 1);
    log->device = device;
    log->points = g_array_new(FALSE, FALSE, sizeof(TelemetryPoint));
    log->thread = g_thread_new("telemetry", keep_watch, log);
    return log;
}

static void add_series(Case *outcome, const GArray *points, const char *name, const char *unit,
                       size_t offset)
{
    const TelemetryPoint *first = &g_array_index(points, TelemetryPoint, 0);
    if (isnan(G_STRUCT_MEMBER(double, &first->seen, offset)))
        return;
    Series *series = case_add_series(outcome, name, unit);
    for (guint i = 0; i < points->len; i += 1 + points->len / MOST_POINTS) {
        const double time_s = round(1e3 * (first[i].time_s - first->time_s)) / 1e3;
        g_array_append_val(series->times_s, time_s);
        g_array_append_val(series->values, G_STRUCT_MEMBER(double, &first[i].seen, offset));
    }
}

/* Measured between two steps of the counter, so that a part of a step is never left out. */
static double mean_power_w(const TelemetryPoint *points, size_t count)
{
    const TelemetryPoint *first = NULL;
    const TelemetryPoint *last = NULL;
    for (size_t i = 1; i < count; i++) {
        if (!(points[i].seen.energy_j > points[i - 1].seen.energy_j))
            continue;
        first = first ? first : &points[i];
        last = &points[i];
    }
    if (!first || last->time_s - first->time_s < shortest_energy_window_s)
        return NAN;
    return (last->seen.energy_j - first->seen.energy_j) / (last->time_s - first->time_s);
}

Telemetry telemetry_log_finish(TelemetryLog *log, double settled_s, Case *outcome)
{
    if (!log)
        return case_no_telemetry;
    atomic_store(&log->stopping, true);
    g_thread_join(log->thread);
    g_autoptr(GArray) points = log->points;
    g_free(log);
    add_series(outcome, points, "sm_clock_mhz", "MHz", offsetof(Telemetry, sm_clock_mhz));
    add_series(outcome, points, "power_w", "W", offsetof(Telemetry, power_w));
    add_series(outcome, points, "temperature_c", "°C", offsetof(Telemetry, temperature_c));

    guint settled = 0;
    while (settled + 1 < points->len &&
           g_array_index(points, TelemetryPoint, settled).time_s < settled_s)
        settled++;
    const TelemetryPoint *steady = &g_array_index(points, TelemetryPoint, settled);
    const size_t count = points->len - settled;
    Telemetry summary = telemetry_combine(&steady->seen, count, sizeof *steady);
    summary.power_w = mean_power_w(steady, count);
    summary.energy_j = NAN;
    return summary;
}

/* NVML's throttle reasons: hardware slowdown, the two thermal ones, and the power brake. The power
 * cap is not among them, since a healthy GPU meets it. */
enum { DISTRESS = 0x8 | 0x20 | 0x40 | 0x80 };

/* CUDA names an instance as in "NVIDIA A100-SXM4-40GB MIG 1g.5gb". */
static bool is_mig_instance(const Device *device)
{
    const char *name = json_get_text(device->facts, "name");
    return name && strstr(name, " MIG ");
}

void telemetry_review(const Trial *trial, Telemetry *telemetry)
{
    const Job *job = trial->job;
    const double full_clock_mhz = json_get_number(trial->device->facts, "sm_clock_mhz");
    if (telemetry->other_processes > 0)
        trial_warn(
            trial,
            "another process was using the GPU, which disturbs timings; nvidia-smi lists it");
    if (telemetry->throttle > 0 && ((uint64_t)telemetry->throttle & DISTRESS))
        trial_warn(trial, "the GPU slowed down for heat or for its power supply; "
                          "`nvidia-smi -q -d PERFORMANCE` says which");
    else if (job->mode != MODE_SUSTAINED && telemetry->sm_clock_mhz < full_clock_mhz / 2)
        trial_warn(trial,
                   "the GPU ran some cases at under half its full clock, as one does on battery "
                   "or with locked clocks; each round's sm_clock_mhz shows which");

    if (is_mig_instance(trial->device) && !isnan(telemetry->power_w)) {
        telemetry->power_w = telemetry->energy_j = NAN;
        trial_warn(trial, "a MIG instance has no power or energy of its own; the power_w series is "
                          "the whole GPU's");
    }
    if (trial->device->kind == DEVICE_CUDA && job_is(job, "dtype", "tf32") &&
        g_strcmp0(g_getenv("NVIDIA_TF32_OVERRIDE"), "0") == 0)
        trial_warn(
            trial,
            "NVIDIA_TF32_OVERRIDE=0 is set, so NVIDIA's libraries ran the tf32 cases in fp32");
}
