#include "trial/trial.h"

#include "base/clock.h"
#include "base/units.h"
#include "config.h"
#include "device/cuda/compiler.h"

#include <math.h>

enum { GUARD_BYTES = 1024, MOST_COPIES = 65536 };

static size_t payload_bytes(const Buffer *buffer)
{
    return buffer->count * element_bytes(buffer->type);
}

static char *first_copy(const Buffer *buffer)
{
    return buffer->allocation + GUARD_BYTES;
}

static bool check_room(const Device *device, double needed_bytes, GError **error)
{
    /* On WSL2 an allocation past free memory succeeds, in host RAM; so ask first. */
    const double free_bytes = (double)device->free_bytes();
    return !(needed_bytes > free_bytes) ||
           error_set(error, ERROR_SKIP, "needs %s of memory, and %s is free",
                     units_bytes(needed_bytes).text, units_bytes(free_bytes).text);
}

/* An allocation is a guard, then for each copy its elements and a guard. */
static Buffer *add_buffer(Trial *trial, const char *name, Element type, size_t count,
                          unsigned copies, GError **error)
{
    const double needed_bytes = (double)count * (double)element_bytes(type) * copies;
    if (needed_bytes > 0x1p26 && !check_room(trial->device, needed_bytes, error))
        return NULL;
    Buffer buffer = {.type = type, .count = count, .name = name, .seed = trial->buffers->len + 1};
    const size_t stride_bytes =
        (payload_bytes(&buffer) + 2 * GUARD_BYTES - 1) / GUARD_BYTES * GUARD_BYTES;
    const size_t bytes = GUARD_BYTES + copies * stride_bytes;
    buffer.stride_bytes = copies > 1 ? stride_bytes : 0;
    buffer.allocation = trial->device->allocate(bytes, error);
    if (!buffer.allocation)
        return NULL;
    Buffer *kept = g_memdup2(&buffer, sizeof buffer);
    g_ptr_array_add(trial->buffers, kept);
    return trial->device->fill_bytes(buffer.allocation, ELEMENT_POISON, bytes, error) ? kept : NULL;
}

const Buffer *trial_input(Trial *trial, const char *name, Element type, size_t count,
                          GError **error)
{
    const Buffer *buffer = add_buffer(trial, name, type, count, trial->copies, error);
    if (!buffer ||
        !trial->device->fill_random(first_copy(buffer), type, count, buffer->seed, error))
        return NULL;
    for (size_t done = 1; done < trial->copies; done *= 2)
        if (!trial->device->copy(first_copy(buffer) + done * buffer->stride_bytes,
                                 first_copy(buffer),
                                 MIN(done, trial->copies - done) * buffer->stride_bytes, error))
            return NULL;
    return buffer;
}

const Buffer *trial_output(Trial *trial, const char *name, Element type, size_t count,
                           GError **error)
{
    Buffer *buffer = add_buffer(trial, name, type, count, trial->copies, error);
    if (buffer)
        buffer->is_output = true;
    return buffer;
}

const Buffer *trial_scratch(Trial *trial, const char *name, Element type, size_t count,
                            GError **error)
{
    const Buffer *buffer = add_buffer(trial, name, type, count, 1, error);
    return buffer && trial->device->fill_bytes(first_copy(buffer), 0, payload_bytes(buffer), error)
               ? buffer
               : NULL;
}

void *trial_address(const Trial *trial, const Buffer *buffer)
{
    return first_copy(buffer) + trial->copy * buffer->stride_bytes;
}

static bool check_guard(const Trial *trial, const Buffer *buffer, const char *guard,
                        const char *side, GError **error)
{
    unsigned char bytes[GUARD_BYTES];
    if (!trial->device->read(bytes, guard, sizeof bytes, error))
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        if (bytes[i] != ELEMENT_POISON)
            return error_set(error, ERROR_WRONG, "wrote %s of %s", side, buffer->name);
    return true;
}

static bool check_buffer(const Trial *trial, const Buffer *buffer, GError **error)
{
    if (!check_guard(trial, buffer, buffer->allocation, "before the start", error) ||
        !check_guard(trial, buffer, first_copy(buffer) + payload_bytes(buffer), "past the end",
                     error))
        return false;
    /* In an integer type the poison is -1, which a right answer may hold. */
    if (!buffer->is_output || element_roundoff(buffer->type) == 0)
        return true;
    size_t poisoned = 0;
    return trial->device->count_poison(first_copy(buffer), buffer->type, buffer->count, &poisoned,
                                       error) &&
           (poisoned == 0 ||
            error_set(error, ERROR_WRONG, "left %zu of the %zu elements of %s unwritten", poisoned,
                      buffer->count, buffer->name));
}

static bool launch_and_check_buffers(Trial *trial, GError **error)
{
    if (!trial->ops->launch(trial, error) || !trial->device->wait(error))
        return false;
    for (guint i = 0; i < trial->buffers->len; i++)
        if (!check_buffer(trial, trial->buffers->pdata[i], error))
            return false;
    return true;
}

bool trial_relaunch(Trial *trial, GError **error)
{
    for (guint i = 0; i < trial->buffers->len; i++) {
        const Buffer *buffer = trial->buffers->pdata[i];
        if (buffer->is_output && !trial->device->fill_bytes(first_copy(buffer), ELEMENT_POISON,
                                                            payload_bytes(buffer), error))
            return false;
    }
    return launch_and_check_buffers(trial, error);
}

static unsigned copies_for(const Job *job, const Device *device, double memory_bytes)
{
    if (job->mode != MODE_SUSTAINED || !(memory_bytes > 0))
        return 1;
    return (unsigned)fmin(ceil(2.0 * (double)device->cache_bytes / memory_bytes), MOST_COPIES);
}

bool trial_hand_over(Trial *trial, const WorkloadOps *ops, GError **error)
{
    g_free(trial->state);
    trial->state = g_malloc0(ops->state_bytes);
    trial->ops = ops;
    return ops->setup(trial, error);
}

Trial *trial_start(const Job *job, const Device *device, Case *outcome, GPtrArray *warnings,
                   GError **error)
{
    const Work work = job->workload->work(job);
    outcome->flops = work.flops;
    outcome->bytes = work.bytes;
    if (!isnan(work.traffic_bytes))
        json_put_number(outcome->details, "traffic_bytes", work.traffic_bytes);

    const Trial start = {.job = job,
                         .device = device,
                         .outcome = outcome,
                         .warnings = warnings,
                         .copies = copies_for(job, device, work.memory_bytes)};
    const WorkloadOps *ops = device->kind == DEVICE_CUDA ? job->workload->cuda : job->workload->cpu;
    if (!ops) {
        error_set(error, ERROR_SKIP, "%s does not run on %s", job->workload->name,
                  device->kind == DEVICE_CUDA ? "a GPU" : "the CPU");
        return NULL;
    }
    const double flush_bytes = job->mode == MODE_COLD ? (double)device->flush_bytes : 0;
    if (!check_room(device, work.memory_bytes * start.copies + flush_bytes, error))
        return NULL;
#if HAVE_CUDA
    compiler_keep_lines(job->settings.explains);
#endif
    g_autoptr(Trial) trial = g_memdup2(&start, sizeof start);
    trial->buffers = g_ptr_array_new_with_free_func(g_free);
    const double start_s = clock_now_s();
    const bool is_set_up = trial_hand_over(trial, ops, error);
    const double set_up_s = clock_now_s();
    const bool is_right =
        is_set_up && launch_and_check_buffers(trial, error) && trial->ops->verify(trial, error);
    outcome->wall_s[WALL_SETUP] += set_up_s - start_s;
    outcome->wall_s[WALL_VERIFICATION] += clock_now_s() - set_up_s;
    return is_right ? g_steal_pointer(&trial) : NULL;
}

bool trial_launch(Trial *trial, GError **error)
{
    trial->copy = (trial->copy + 1) % trial->copies;
    return trial->ops->launch(trial, error);
}

void trial_end(Trial *trial)
{
    if (!trial)
        return;
    const double start_s = clock_now_s();
    trial->device->wait(NULL);
    if (trial->ops->teardown)
        trial->ops->teardown(trial);
    for (guint i = 0; i < trial->buffers->len; i++)
        trial->device->release(((Buffer *)trial->buffers->pdata[i])->allocation);
    trial->outcome->wall_s[WALL_SETUP] += clock_now_s() - start_s;
    g_ptr_array_unref(trial->buffers);
    g_free(trial->state);
    g_free(trial);
}

void trial_warn(const Trial *trial, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(trial->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(trial->warnings, g_steal_pointer(&text));
}

bool trial_check_dtype(const Trial *trial, GError **error)
{
    const Job *job = trial->job;
    const int needed = job_is(job, "dtype", "fp8")                                    ? 89
                       : job_is(job, "dtype", "tf32") || job_is(job, "dtype", "bf16") ? 80
                                                                                      : 0;
    return trial->device->capability >= needed ||
           error_set(error, ERROR_SKIP, "%s needs compute capability %d.%d", job_text(job, "dtype"),
                     needed / 10, needed % 10);
}
