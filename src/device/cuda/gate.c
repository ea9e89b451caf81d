#include "device/cuda/gate.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "device/cuda/harness.h"
#include "device/cuda/memory.h"
#include "system/platform.h"

#include <math.h>
#include <stdatomic.h>

static const double gate_limit_s = 0.25;
static const double stays_awake_s = 0.5;

typedef struct {
    uint64_t cycles, time_ns, processor;
} Stamp;

/* In pinned host memory, which the GPU sees at the same address. */
typedef struct {
    atomic_uint opened, expired;
    Stamp before, after;
} Board;

static Board *board;
static unsigned ticket;
static CUevent started, ended, joined;
static bool gate_works, batches_launches;
static double full_clock_mhz, awake_until_s;

/* These reach every stream of a context. They came with the driver for CUDA 12.5. */
static struct {
    CUresult (*wait)(CUcontext context, CUevent event);
    CUresult (*record)(CUcontext context, CUevent event);
} context_events;

static bool queue_stamp(Stamp *stamp, GError **error)
{
    return harness_launch(HARNESS_STAMP, 1, (void *[]){&stamp}, error);
}

static bool close_gate(double limit_s, GError **error)
{
    void *opened = &board->opened;
    void *expired = &board->expired;
    uint64_t limit_ns = (uint64_t)(1e9 * limit_s);
    ticket++;
    return harness_launch(HARNESS_GATE, 1, (void *[]){&opened, &expired, &ticket, &limit_ns},
                          error);
}

static bool finish(GError **error)
{
    return driver_check(driver.cuStreamSynchronize(harness_stream()), "waiting for the GPU", error);
}

/* A gate that nobody opens: the GPU draws little power, yet does not drop to its idle clock. */
static bool queue_rest(double rest_s, GError **error)
{
    return rest_s <= 0 || close_gate(rest_s, error);
}

/* On Hopper every fourth launch on a stream starts 0.7 µs late. With a fixed number of launches in
 * each sample, a process would meet that in all its samples, in half or in none. A varying number
 * of idle launches makes it a quarter in every process, which the median passes over. */
static bool queue_shuffle(GError **error)
{
    for (uint32_t i = element_pool_index(0, ticket) % 4; i > 0; i--)
        if (!queue_stamp(&board->before, error))
            return false;
    return true;
}

/* Makes all streams wait for the span's start. An older driver has only the legacy default stream
 * for that, which holds no stream that was made non-blocking. */
static bool fork_streams(GError **error)
{
    CUcontext context = NULL;
    if (!context_events.wait)
        return DRIVER(error, cuStreamWaitEvent, CU_STREAM_LEGACY, started, 0);
    return DRIVER(error, cuCtxGetCurrent, &context) &&
           driver_check(context_events.wait(context, started), "cuCtxWaitEvent", error);
}

/* While one stream waits for another, that one's kernels may each start 1.2 µs late: in about half
 * the rounds on an H200. So only events, which need it, have the streams joined, and a span is
 * timed from the stream that its work is likely to use. */
static bool join_streams(GError **error)
{
    CUcontext context = NULL;
    const bool recorded =
        context_events.wait
            ? DRIVER(error, cuCtxGetCurrent, &context) &&
                  driver_check(context_events.record(context, joined), "cuCtxRecordEvent", error)
            : DRIVER(error, cuEventRecord, joined, CU_STREAM_LEGACY);
    return recorded && DRIVER(error, cuStreamWaitEvent, harness_stream(), joined, 0);
}

static bool queue_span(const Span *span, double *host_s, GError **error)
{
    if (!harness_launch(HARNESS_BEGIN, 1, (void *[]){&(Stamp *){&board->before}}, error) ||
        !DRIVER(error, cuEventRecord, started, harness_stream()) ||
        (span->all_streams && !fork_streams(error)))
        return false;
    const double start_s = clock_now_s();
    for (unsigned i = 0; i < span->launches; i++)
        if (!span->launch(span->data, error))
            return false;
    *host_s = clock_now_s() - start_s;
    return (!span->all_streams || span->is_traced || join_streams(error)) &&
           DRIVER(error, cuEventRecord, ended, harness_stream()) &&
           harness_launch(HARNESS_END, 1, (void *[]){&(Stamp *){&board->after}}, error);
}

static void read_cycles(SpanTime *reading)
{
    /* Each multiprocessor counts its own cycles. */
    if (board->before.processor != board->after.processor)
        return;
    reading->cycles = (double)(board->after.cycles - board->before.cycles);
    reading->cycles_s = 1e-9 * (double)(board->after.time_ns - board->before.time_ns);
}

/* Keeps one thread spinning until the clock is at `wanted_mhz`, or for `limit_s`. */
static bool spin_until(double wanted_mhz, double limit_s, double *clock_mhz, GError **error)
{
    const double end_s = clock_now_s() + limit_s;
    SpanTime reading = {0};
    do {
        if (!queue_stamp(&board->before, error) || !queue_rest(1e-3, error) ||
            !queue_stamp(&board->after, error) || !finish(error))
            return false;
        read_cycles(&reading);
        *clock_mhz = reading.cycles_s > 0 ? reading.cycles / reading.cycles_s / 1e6 : 0;
    } while (*clock_mhz <= wanted_mhz && clock_now_s() < end_s);
    return true;
}

/* A GeForce drops to its idle clock while the host loads a library or compiles, and a short case
 * would be over before the clock had risen again. */
static bool wake(GError **error)
{
    return clock_now_s() < awake_until_s ||
           spin_until(0.9 * full_clock_mhz, 0.3, &(double){0}, error);
}

/* The clock to wait for is the full one, or else what this GPU has been seen to reach. */
static bool cool_down(bool *recovered, GError **error)
{
    static double usual_mhz;
    double clock_mhz = 0;
    if (!spin_until(0.995 * (usual_mhz > 0 ? usual_mhz : full_clock_mhz), 1, &clock_mhz, error))
        return false;
    *recovered = clock_mhz >= 0.98 * usual_mhz;
    usual_mhz = *recovered ? fmax(usual_mhz, fmin(clock_mhz, full_clock_mhz)) : clock_mhz;
    return true;
}

static bool run_span(const Span *span, SpanTime *reading, GError **error)
{
    const bool gated = span->gate && gate_works;
    if (!wake(error) || (gated && !queue_shuffle(error)) || !queue_rest(span->rest_s, error) ||
        (span->flush && !memory_queue_flush(span->clean, error)))
        return false;
    /* Without a gate, work queued earlier would hide a varying part of the launch's latency. */
    if (!(gated ? close_gate(span->gate_limit_s > 0 ? span->gate_limit_s : gate_limit_s, error)
                : finish(error)))
        return false;
    double host_s = 0;
    const bool queued = queue_span(span, &host_s, error);
    /* WSL2 holds launches back in a batch until it is asked about them. */
    if (gated && batches_launches)
        driver.cuStreamQuery(harness_stream());
    atomic_store(&board->opened, ticket);
    float elapsed_ms = 0;
    if (!queued ||
        !(span->all_streams ? driver_check(driver.cuCtxSynchronize(), "waiting for the GPU", error)
                            : finish(error)) ||
        !DRIVER(error, cuEventElapsedTime, &elapsed_ms, started, ended))
        return false;
    *reading = (SpanTime){.time_s = 1e-3 * elapsed_ms, .host_s = host_s};
    read_cycles(reading);
    awake_until_s = clock_now_s() + stays_awake_s;
    if (gated && atomic_load(&board->expired) == ticket)
        reading->time_s = NAN;
    return true;
}

static bool time_span(const Span *span, SpanTime *reading, GError **error)
{
    harness_use_default_stream(span->on_default_stream);
    const bool timed = run_span(span, reading, error);
    harness_use_default_stream(false);
    return timed;
}

/* The gate must hold the stream, and open when told. It does neither where launches block, as
 * they do under CUDA_LAUNCH_BLOCKING or a profiler. */
static bool test_gate(GError **error)
{
    for (int attempt = 0; attempt < 3 && !gate_works; attempt++) {
        if (!close_gate(0.05, error))
            return false;
        const bool held = driver.cuStreamQuery(harness_stream()) == CUDA_ERROR_NOT_READY;
        atomic_store(&board->opened, ticket);
        if (!finish(error))
            return false;
        gate_works = held && atomic_load(&board->expired) != ticket;
    }
    return true;
}

/* Events tick every 32 ns on some GPUs, and every 1024 on others. */
static bool find_tick(double *tick_s, GError **error)
{
    double readings_s[16];
    for (size_t i = 0; i < G_N_ELEMENTS(readings_s); i++) {
        float elapsed_ms = 0;
        if (!DRIVER(error, cuEventRecord, started, harness_stream()) ||
            !queue_rest(0.37e-6 * (double)(i + 1), error) ||
            !DRIVER(error, cuEventRecord, ended, harness_stream()) || !finish(error) ||
            !DRIVER(error, cuEventElapsedTime, &elapsed_ms, started, ended))
            return false;
        readings_s[i] = 1e-3 * elapsed_ms;
    }
    *tick_s = statistics_clock_tick_s(readings_s, G_N_ELEMENTS(readings_s));
    return true;
}

bool gate_offer(Device *device, GError **error)
{
    full_clock_mhz = json_get_number(device->facts, "sm_clock_mhz");
    batches_launches = platform_here() == PLATFORM_WSL2;
    if (!DRIVER(error, cuMemHostAlloc, (void **)&board, sizeof *board, CU_MEMHOSTALLOC_DEVICEMAP) ||
        !DRIVER(error, cuEventCreate, &started, CU_EVENT_DEFAULT) ||
        !DRIVER(error, cuEventCreate, &ended, CU_EVENT_DEFAULT) ||
        !DRIVER(error, cuEventCreate, &joined, CU_EVENT_DISABLE_TIMING))
        return false;
    memset(board, 0, sizeof *board);
    static const char *const symbols[] = {"cuCtxWaitEvent", "cuCtxRecordEvent", NULL};
    device->sees_all_streams =
        libraries_bind("cuda", "libcuda.so.1", symbols, &context_events, NULL);
    /* An empty span has the kernels loaded, which must not happen behind the gate. */
    SpanTime unused = {0};
    if (!time_span(&(Span){0}, &unused, error) || !test_gate(error) ||
        !find_tick(&device->tick_s, error))
        return false;
    device->has_gate = gate_works;
    device->time = time_span;
    device->cool_down = cool_down;
    return true;
}
