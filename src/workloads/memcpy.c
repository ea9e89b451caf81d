/* Copies between the host and the GPU, within the GPU, and to another GPU. */
#include "base/paths.h"
#include "trial/trial.h"
#include "trial/verify.h"

#include <math.h>

static const char *const directions[] = {"h2d", "d2h", "d2d", "both", "peer", NULL};
static const char *const memories[] = {"pinned", "pageable", NULL};
static const char *const engines[] = {"copy", "kernel", NULL};

static const Param params[] = {
    {"direction", PARAM_CHOICE, "\"h2d\"", .choices = directions, .always_named = true,
     .help = "host to device, back, within the device, both ways at once, or to another GPU"},
    {"bytes", PARAM_BYTES, "67108864", .least = 1, .most = 0x1p38, .always_named = true,
     .help = "of one copy"},
    {"memory", PARAM_CHOICE, "\"pinned\"", .choices = memories, .help = "the host's side"},
    {"engine", PARAM_CHOICE, "\"copy\"", .choices = engines,
     .help = "cudaMemcpyAsync, or a kernel's loads and stores"},
    {0},
};

enum { CHECKED = 4096 };

/* Prunes what a product of axes brings along, but no machine can do. */
static bool memcpy_resolve(Job *job, GError **error)
{
    const bool has_host = !job_is(job, "direction", "d2d") && !job_is(job, "direction", "peer");
    if (job_is(job, "memory", "pageable") && !has_host)
        return error_set(error, ERROR_SKIP, "a copy between GPU buffers has no pageable side");
    if (job_is(job, "memory", "pageable") && job_is(job, "engine", "kernel"))
        return error_set(error, ERROR_SKIP, "a kernel cannot reach pageable memory");
    return true;
}

static Work memcpy_work(const Job *job)
{
    const double bytes = job_real(job, "bytes");
    const double payload = job_is(job, "direction", "both") ? 2 * bytes : bytes;
    /* Only a local copy has both of its ends in the device's memory. */
    const double touched = job_is(job, "direction", "d2d") ? 2 * bytes : payload;
    return (Work){NAN, payload, touched, touched};
}

/* Whether `destination` holds the input that `seed` gives. */
static bool verify_buffer(Trial *trial, const Buffer *destination, uint32_t seed, GError **error)
{
    uint64_t places[CHECKED];
    g_autofree Expected *expected = g_new(Expected, CHECKED);
    const size_t count = verify_pick(destination->count, CHECKED, seed, places);
    for (size_t i = 0; i < count; i++)
        expected[i] = (Expected){places[i], element_input(ELEMENT_INT8, seed, places[i]), 0};
    return verify_elements(trial, destination, expected, count, error);
}

#if HAVE_CUDA
#include "device/cuda/cuda_device.h"
#include "device/cuda/cudart.h"
#include "device/cuda/program.h"
#include "trial/pinned_memory.h"

enum { BLOCK_THREADS = 256, THREAD_BYTES = 16, UPLOAD_SEED = 0x5EED };

/* One end of a copy: a buffer on the device, or else an address elsewhere. */
typedef struct {
    const Buffer *buffer;
    void *address;
} End;

typedef struct {
    End from, to;
    enum cudaMemcpyKind kind;
} Transfer;

typedef struct {
    size_t size_bytes;
    Transfer transfers[2];
    unsigned ways;
    void *pageable[2];
    int peer;
    void *peer_address;
    SideStream side;
    Program program;
} MemcpyCudaState;

static void *end_address(const Trial *trial, const End *end)
{
    return end->buffer ? trial_address(trial, end->buffer) : end->address;
}

/* For the transfer numbered `slot`. */
static void *take_host(const Trial *trial, unsigned slot, GError **error)
{
    MemcpyCudaState *state = trial->state;
    if (!job_is(trial->job, "memory", "pageable"))
        return pinned_take(slot, state->size_bytes, error);
    state->pageable[slot] = g_try_malloc(state->size_bytes);
    if (!state->pageable[slot])
        error_set(error, ERROR_SKIP, "too little host memory");
    return state->pageable[slot];
}

static bool add_upload(Trial *trial, GError **error)
{
    MemcpyCudaState *state = trial->state;
    const size_t size = state->size_bytes;
    const Buffer *to = trial_output(trial, "the destination", ELEMENT_INT8, size, error);
    void *from = to ? take_host(trial, state->ways, error) : NULL;
    if (!from)
        return false;
    state->transfers[state->ways++] = (Transfer){{NULL, from}, {to, NULL}, cudaMemcpyHostToDevice};
    /* The device makes the host's input, a hundred times faster than the host could. */
    const Device *device = trial->device;
    void *staging = trial_address(trial, to);
    return device->fill_random(staging, ELEMENT_INT8, size, UPLOAD_SEED, error) &&
           device->read(from, staging, size, error) &&
           device->fill_bytes(staging, ELEMENT_POISON, size, error);
}

/* Adds a transfer that starts on the device, and leaves its other end to the caller. */
static Transfer *add_from_device(Trial *trial, enum cudaMemcpyKind kind, GError **error)
{
    MemcpyCudaState *state = trial->state;
    const Buffer *from = trial_input(trial, "the source", ELEMENT_INT8, state->size_bytes, error);
    state->transfers[state->ways] = (Transfer){.from = {from, NULL}, .kind = kind};
    return from ? &state->transfers[state->ways++] : NULL;
}

static bool add_download(Trial *trial, GError **error)
{
    const unsigned slot = ((const MemcpyCudaState *)trial->state)->ways;
    Transfer *transfer = add_from_device(trial, cudaMemcpyDeviceToHost, error);
    void *to = transfer ? take_host(trial, slot, error) : NULL;
    if (to)
        transfer->to.address = memset(to, ELEMENT_POISON, transfer->from.buffer->count);
    return to != NULL;
}

static bool add_local(Trial *trial, GError **error)
{
    Transfer *transfer = add_from_device(trial, cudaMemcpyDeviceToDevice, error);
    if (transfer)
        transfer->to.buffer = trial_output(trial, "the destination", ELEMENT_INT8,
                                           transfer->from.buffer->count, error);
    return transfer && transfer->to.buffer;
}

/* Picks the next GPU, and opens the direct path to it where there is one. */
static bool find_peer(const Trial *trial, GError **error)
{
    MemcpyCudaState *state = trial->state;
    const int own = trial->device->ordinal;
    int count = 0;
    int is_direct = 0;
    if (!CUDART(error, cudaGetDeviceCount, &count))
        return false;
    if (count < 2)
        return error_set(error, ERROR_SKIP, "a peer copy needs two GPUs, and one is visible");
    state->peer = (own + 1) % count;
    if (!CUDART(error, cudaDeviceCanAccessPeer, &is_direct, own, state->peer))
        return false;
    json_put_number(trial->outcome->details, "peer", state->peer);
    json_put_text(trial->outcome->details, "path", is_direct ? "direct" : "through the host");
    if (!is_direct)
        return !job_is(trial->job, "engine", "kernel") ||
               error_set(error, ERROR_SKIP, "kernels here cannot reach GPU %d", state->peer);
    const cudaError_t status = cudart.cudaDeviceEnablePeerAccess(state->peer, 0);
    return status == cudaErrorPeerAccessAlreadyEnabled ||
           cudart_check(status, "cudaDeviceEnablePeerAccess", error);
}

static bool add_peer(Trial *trial, GError **error)
{
    MemcpyCudaState *state = trial->state;
    Transfer *transfer =
        find_peer(trial, error) ? add_from_device(trial, cudaMemcpyDeviceToDevice, error) : NULL;
    if (!transfer)
        return false;
    const bool made =
        CUDART(error, cudaSetDevice, state->peer) &&
        CUDART(error, cudaMalloc, &state->peer_address, state->size_bytes) &&
        CUDART(error, cudaMemset, state->peer_address, ELEMENT_POISON, state->size_bytes) &&
        cudart_check(cudart.cudaDeviceSynchronize(), "cudaDeviceSynchronize", error);
    transfer->to.address = state->peer_address;
    return cudart_start(trial->device, made ? error : NULL) && made;
}

static bool add_transfers(Trial *trial, GError **error)
{
    const Job *job = trial->job;
    if (job_is(job, "direction", "d2d"))
        return add_local(trial, error);
    if (job_is(job, "direction", "peer"))
        return add_peer(trial, error);
    return (job_is(job, "direction", "d2h") || add_upload(trial, error)) &&
           (job_is(job, "direction", "h2d") || add_download(trial, error));
}

static bool cuda_setup(Trial *trial, GError **error)
{
    MemcpyCudaState *state = trial->state;
    state->size_bytes = (size_t)job_integer(trial->job, "bytes");
    /* A copy that the driver stages through a buffer of its own blocks the caller. */
    if (job_is(trial->job, "memory", "pageable") || job_is(trial->job, "direction", "peer"))
        trial->timer = TIMER_EVENTS;
    if (!cudart_start(trial->device, error) || !add_transfers(trial, error))
        return false;
    if (!job_is(trial->job, "engine", "kernel"))
        return state->ways == 1 || cudart_side_open(&state->side, error);

    /* With unified addressing, a kernel reaches pinned memory by its host address. */
    g_autofree char *path = paths_data("kernels/memcpy.cu");
    const ProgramSource source = {.path = path, .entry = "copy_bytes"};
    return program_load(trial->device, &source, &state->program, trial->outcome, error);
}

static bool launch_kernel(const Trial *trial, GError **error)
{
    MemcpyCudaState *state = trial->state;
    void *ends[] = {
        end_address(trial, &state->transfers[0].to), end_address(trial, &state->transfers[0].from),
        end_address(trial, &state->transfers[1].to), end_address(trial, &state->transfers[1].from)};
    void *arguments[] = {&ends[0], &ends[1], &ends[2], &ends[3], &state->ways, &state->size_bytes};
    const size_t tile = (size_t)BLOCK_THREADS * THREAD_BYTES;
    const unsigned blocks = (unsigned)((state->size_bytes + tile - 1) / tile);
    const ProgramShape shape = {.grid = {blocks * state->ways}, .block = {BLOCK_THREADS}};
    return program_launch(&state->program, &shape, arguments, error);
}

static bool queue_copy(const Trial *trial, unsigned way, cudaStream_t stream, GError **error)
{
    const MemcpyCudaState *state = trial->state;
    const Transfer *transfer = &state->transfers[way];
    void *to = end_address(trial, &transfer->to);
    const void *from = end_address(trial, &transfer->from);
    if (state->peer_address)
        return CUDART(error, cudaMemcpyPeerAsync, to, state->peer, from, trial->device->ordinal,
                      state->size_bytes, stream);
    return CUDART(error, cudaMemcpyAsync, to, from, state->size_bytes, transfer->kind, stream);
}

static bool cuda_launch(Trial *trial, GError **error)
{
    const MemcpyCudaState *state = trial->state;
    if (state->program.function)
        return launch_kernel(trial, error);
    if (state->ways == 1)
        return queue_copy(trial, 0, cuda_device_stream(), error);
    return cudart_side_fork(&state->side, error) &&
           queue_copy(trial, 0, cuda_device_stream(), error) &&
           queue_copy(trial, 1, state->side.stream, error) && cudart_side_join(&state->side, error);
}

/* For a destination on the host or on the peer. */
static bool verify_elsewhere(const MemcpyCudaState *state, const Transfer *transfer, uint32_t seed,
                             GError **error)
{
    uint64_t places[CHECKED];
    const size_t count = verify_pick(state->size_bytes, CHECKED, seed, places);
    for (size_t i = 0; i < count; i++) {
        const int8_t *place = (const int8_t *)transfer->to.address + places[i];
        int8_t found = 0;
        if (!state->peer_address)
            found = *place;
        else if (!CUDART(error, cudaMemcpy, &found, place, 1, cudaMemcpyDeviceToHost))
            return false;
        const double expected = element_input(ELEMENT_INT8, seed, places[i]);
        if (found != expected)
            return error_set(error, ERROR_WRONG,
                             "byte %" G_GUINT64_FORMAT " of the destination is %d, not %g",
                             places[i], found, expected);
    }
    return true;
}

static bool cuda_verify(Trial *trial, GError **error)
{
    const MemcpyCudaState *state = trial->state;
    bool right = true;
    for (unsigned way = 0; right && way < state->ways; way++) {
        const Transfer *transfer = &state->transfers[way];
        const uint32_t seed = transfer->from.buffer ? transfer->from.buffer->seed : UPLOAD_SEED;
        right = transfer->to.buffer ? verify_buffer(trial, transfer->to.buffer, seed, error)
                                    : verify_elsewhere(state, transfer, seed, error);
    }
    return right;
}

static void cuda_teardown(Trial *trial)
{
    MemcpyCudaState *state = trial->state;
    g_free(state->pageable[0]);
    g_free(state->pageable[1]);
    if (state->peer_address)
        cudart.cudaFree(state->peer_address);
    cudart_side_close(&state->side);
    program_unload(&state->program);
}

static const WorkloadOps cuda_ops = {.state_bytes = sizeof(MemcpyCudaState),
                                     .setup = cuda_setup,
                                     .launch = cuda_launch,
                                     .verify = cuda_verify,
                                     .teardown = cuda_teardown};
#endif

typedef struct {
    const Buffer *from, *to;
} MemcpyCpuState;

static bool cpu_setup(Trial *trial, GError **error)
{
    MemcpyCpuState *state = trial->state;
    const Job *job = trial->job;
    if (job_is(job, "direction", "both") || job_is(job, "direction", "peer") ||
        job_is(job, "engine", "kernel"))
        return error_set(error, ERROR_SKIP, "the CPU does only plain copies from host to host");
    const size_t size = (size_t)job_integer(job, "bytes");
    trial_warn(trial, "on the CPU, memcpy copies within the host's memory, whatever its direction");
    json_put_text(trial->outcome->details, "path", "host to host");
    json_put_number(trial->outcome->details, "traffic_bytes", 2 * (double)size);
    state->from = trial_input(trial, "the source", ELEMENT_INT8, size, error);
    if (state->from)
        state->to = trial_output(trial, "the destination", ELEMENT_INT8, size, error);
    return state->to != NULL;
}

static bool cpu_launch(Trial *trial, G_GNUC_UNUSED GError **error)
{
    const MemcpyCpuState *state = trial->state;
    memcpy(trial_address(trial, state->to), trial_address(trial, state->from), state->to->count);
    return true;
}

static bool cpu_verify(Trial *trial, GError **error)
{
    const MemcpyCpuState *state = trial->state;
    return verify_buffer(trial, state->to, state->from->seed, error);
}

static const WorkloadOps cpu_ops = {.state_bytes = sizeof(MemcpyCpuState),
                                    .setup = cpu_setup,
                                    .launch = cpu_launch,
                                    .verify = cpu_verify};

const Workload workload_memcpy = {
    .name = "memcpy",
    .summary = "copies to, from, within and between GPUs; host to host on the CPU",
    .bytes_help = "the payload, once; traffic_gbps is what the device's memory reads plus writes",
    .params = params,
    .kind = WORKLOAD_TRANSFERS,
    .ceiling = CEILING_MEMORY,
    .resolve = memcpy_resolve,
    .work = memcpy_work,
    .cuda = WORKLOAD_CUDA(&cuda_ops),
    .cpu = &cpu_ops,
};
