#include "workloads/drift.h"

#include "base/clock.h"
#include "device/cuda/cuda_device.h"
#include "device/cuda/cudart.h"

#include <math.h>

enum { INTERVAL_US = 100000, TRIES = 4 };
#define MOST_DRIFT 0.005

/* The GPU read its clock at some time between two readings of the host's. */
typedef struct {
    cudaEvent_t event;
    double before_s, after_s;
} Mark;

/* The last try finds the GPU awake, and so has close bounds. */
static bool mark_now(Mark *mark, GError **error)
{
    bool marked = CUDART(error, cudaEventCreateWithFlags, &mark->event, cudaEventDefault);
    for (int i = 0; marked && i < TRIES; i++) {
        mark->before_s = clock_now_s();
        marked = CUDART(error, cudaEventRecord, mark->event, cuda_device_stream()) &&
                 CUDART(error, cudaEventSynchronize, mark->event);
        mark->after_s = clock_now_s();
    }
    return marked;
}

/* Bounds the ratio of the host's interval to the GPU's, so that a slow call widens the bounds and
 * is not taken for drift. */
static bool measure(double *least, double *most, GError **error)
{
    Mark first = {0};
    Mark last = {0};
    float elapsed_ms = 0;
    bool measured = mark_now(&first, error);
    g_usleep(INTERVAL_US);
    measured = measured && mark_now(&last, error) &&
               CUDART(error, cudaEventElapsedTime, &elapsed_ms, first.event, last.event);
    if (measured) {
        *least = (last.before_s - first.after_s) / (1e-3 * elapsed_ms);
        *most = (last.after_s - first.before_s) / (1e-3 * elapsed_ms);
    }
    if (first.event)
        cudart.cudaEventDestroy(first.event);
    if (last.event)
        cudart.cudaEventDestroy(last.event);
    return measured;
}

bool drift_check(const Trial *trial, GError **error)
{
    static double least;
    static double most;
    if (most == 0 && !measure(&least, &most, error))
        return false;
    const double ratio = (least + most) / 2;
    json_put_number(trial->outcome->details, "host_clock_ratio", round(1e4 * ratio) / 1e4);
    if (least > 1 + MOST_DRIFT || most < 1 - MOST_DRIFT)
        trial_warn(trial,
                   "the host's clock runs %.1f%% %s than the GPU's, and the "
                   "overheads are off by as much; on WSL2, try `wsl "
                   "--shutdown`, and check Windows' time service",
                   100 * fabs(ratio - 1), ratio > 1 ? "faster" : "slower");
    return true;
}
