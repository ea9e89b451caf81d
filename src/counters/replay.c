#include "counters/replay.h"

#include "counters/cupti/range.h"
#include "counters/stack.h"
#include "device/cuda/driver.h"

enum { FEWEST_RANGES = 16, MOST_SHARED_RANGES = 128 };

/* Taking the counters costs far more than a pass, so they are kept from case to case. */
static RangeProfiler profiler;

void replay_release(void)
{
    range_close(&profiler);
}

/* A profiler keeps its first configuration whatever it is told later, and then gives NANs. */
static bool prepare(const Host *host, size_t room, GError **error)
{
    static size_t open_room;
    if (profiler.host != host || room > open_room) {
        replay_release();
        open_room = room;
    }
    CuptiError fault;
    CUcontext context = NULL;
    if (!DRIVER(error, cuCtxGetCurrent, &context))
        return false;
    return ((profiler.object || range_open(&profiler, context, &fault)) &&
            range_prepare(&profiler, host, CUPTI_UserReplay, open_room, &fault)) ||
           stack_fail(&fault, error);
}

/* Each kernel is a range. Preparing is one kernel that flushes, or one more launch. */
static size_t preparing_ranges(const Subject *subject)
{
    return subject->cold ? 1 : subject->kernel_calls;
}

static size_t count_ranges(const GPtrArray *subjects)
{
    size_t ranges = 0;
    for (guint i = 0; i < subjects->len; i++) {
        const Subject *subject = subjects->pdata[i];
        ranges += preparing_ranges(subject) + subject->kernel_calls;
    }
    return ranges;
}

static bool run_each(const GPtrArray *subjects, GError **error)
{
    for (guint i = 0; i < subjects->len; i++)
        if (!subject_prepare(subjects->pdata[i], error) || !subject_run(subjects->pdata[i], error))
            return false;
    return true;
}

/* We replay the launch ourselves, since CUPTI's kernel replay runs each pass on the cache that the
 * last one left. Starting a pass dirties the cache too, so a subject is prepared inside the pass,
 * in ranges of its own. */
static bool run_passes(const GPtrArray *subjects, const Host *host, size_t *ranges, GError **error)
{
    if (!prepare(host, MAX(FEWEST_RANGES, count_ranges(subjects)), error))
        return false;
    CuptiError fault;
    bool finished = false;
    for (size_t pass = 0; !finished && pass < host->passes; pass++) {
        if (!range_start(&profiler, &fault))
            return stack_fail(&fault, error);
        const bool ran = run_each(subjects, error);
        const bool stopped = range_stop(&profiler, &finished, &fault);
        if (!ran || !stopped)
            return ran && stack_fail(&fault, error);
    }
    if (!finished)
        return error_set(error, ERROR_MACHINE, "CUPTI did not finish its passes");
    return range_decode(&profiler, ranges, &fault) || stack_fail(&fault, error);
}

/* Leaves a table with the subject: a row of the host's metrics for each of these ranges. */
static bool keep_table(const Subject *subject, const Host *host, size_t first, size_t rows,
                       GError **error)
{
    const size_t width = host->metric_count;
    g_autoptr(GArray) table = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_set_size(table, (guint)(rows * width));
    CuptiError fault;
    for (size_t row = 0; row < rows; row++)
        if (!range_values(&profiler, first + row, &g_array_index(table, double, row *width),
                          &fault))
            return stack_fail(&fault, error);
    g_hash_table_insert(subject->taken, (Host *)host, g_steal_pointer(&table));
    return true;
}

/* This needs no trace of the launch. */
static bool take_alone(const Subject *subject, const Host *host, GError **error)
{
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    g_ptr_array_add(subjects, (Subject *)subject);
    size_t ranges = 0;
    if (!run_passes(subjects, host, &ranges, error)) {
        replay_release();
        return false;
    }
    const size_t first = subject->cold ? 1 : ranges / 2;
    if (ranges <= first)
        return error_set(error, ERROR_SKIP, "CUPTI counts kernels, and saw none in this launch");
    return keep_table(subject, host, first, ranges - first, error);
}

/* The subject and those after it, as far as each has traced kernels and there is room. */
static GPtrArray *list_sharers(const Subject *subject)
{
    GPtrArray *subjects = g_ptr_array_new();
    for (size_t ranges = 0; subject && subject->kernel_calls > 0; subject = subject->next) {
        ranges += preparing_ranges(subject) + subject->kernel_calls;
        if (ranges > MOST_SHARED_RANGES)
            break;
        g_ptr_array_add(subjects, (Subject *)subject);
    }
    return subjects;
}

/* Only their order tells whose the ranges are, so there must be just as many as were traced. */
static bool take_together(const GPtrArray *subjects, const Host *host)
{
    size_t ranges = 0;
    if (!run_passes(subjects, host, &ranges, NULL) || ranges != count_ranges(subjects))
        return false;
    size_t first = 0;
    for (guint i = 0; i < subjects->len; i++) {
        const Subject *subject = subjects->pdata[i];
        first += preparing_ranges(subject);
        if (!keep_table(subject, host, first, subject->kernel_calls, NULL))
            return false;
        first += subject->kernel_calls;
    }
    return true;
}

const GArray *replay_take(const Subject *subject, const Host *host, GError **error)
{
    static bool sharing_failed;
    if (!g_hash_table_contains(subject->taken, host) && !sharing_failed) {
        g_autoptr(GPtrArray) sharers = list_sharers(subject);
        sharing_failed = sharers->len > 1 && !take_together(sharers, host);
        if (sharing_failed)
            replay_release();
    }
    if (!g_hash_table_contains(subject->taken, host) && !take_alone(subject, host, error))
        return NULL;
    return g_hash_table_lookup(subject->taken, host);
}
