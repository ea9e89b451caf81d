/* What single calls into the driver cost the host: where WSL2 and native Linux differ most. */
#include "base/suggest.h"
#include "trial/trial.h"

#include <math.h>

/* Each op: its name, the default of its `bytes` where it has any, its set-up and what is timed. */
/* clang-format off */
#define OPS(X) \
    X("launch",        0,        prepare_launch,   run_launch) \
    X("queued_launch", 0,        prepare_queue,    run_queue) \
    X("graph_launch",  0,        prepare_graph,    run_graph) \
    X("event_wait",    0,        prepare_wait,     run_event_wait) \
    X("stream_wait",   0,        prepare_wait,     run_stream_wait) \
    X("copy_h2d",      64,       prepare_copy,     run_copy) \
    X("copy_d2h",      64,       prepare_copy,     run_copy) \
    X("malloc",        64 << 20, prepare_allocate, run_allocate) \
    X("free",          64 << 20, prepare_allocate, run_allocate) \
    X("pin",           16 << 20, prepare_pin,      run_pin) \
    X("context",       0,        prepare_context,  run_context) \
    X("compile",       0,        NULL,             run_compile)
/* clang-format on */
#define OP_NAME(name, bytes, prepare, run) name,
#define OP_BYTES(name, bytes, prepare, run) bytes,
#define OP_STEPS(name, bytes, prepare, run) {prepare, run},

static const char *const op_names[] = {OPS(OP_NAME) NULL};
static const int op_bytes[] = {OPS(OP_BYTES)};

static const Param params[] = {
    {"op", PARAM_CHOICE, "\"launch\"", .choices = op_names, .always_named = true,
     .help = "what is timed"},
    {"bytes", PARAM_BYTES, .least = 1, .most = 0x1p36, .always_named = true,
     .help = "for the copies (64), malloc and free (64MiB), and pin (16MiB)"},
    {0},
};

static size_t op_of(const Job *job)
{
    return (size_t)suggest_choice("op", job_text(job, "op"), op_names, NULL);
}

static bool overheads_resolve(Job *job, GError **error)
{
    const int usual = op_bytes[op_of(job)];
    if (json_object_get(job->params, "bytes"))
        return usual > 0 ||
               error_set(error, ERROR_INPUT, "op %s takes no \"bytes\"", job_text(job, "op"));
    if (usual > 0)
        json_object_set_new(job->params, "bytes", json_integer(usual));
    return true;
}

static Work overheads_work(const Job *job)
{
    return (Work){NAN, NAN, NAN, job_is(job, "op", "pin") ? 0 : job_real(job, "bytes")};
}

#if HAVE_CUDA
#include "base/clock.h"
#include "base/paths.h"
#include "device/cuda/cuda_device.h"
#include "device/cuda/cudart.h"
#include "device/cuda/program.h"
#include "trial/pinned_memory.h"
#include "workloads/drift.h"

enum { QUEUED_LAUNCHES = 200, GRAPH_LAUNCHES = 10, PAGE_BYTES = 4096, COPIED_BYTE = 0x5A };

typedef struct {
    size_t op, size_bytes;
    char *kernel_path;
    Program program;
    const Buffer *buffer; /* the kernel's counter, or a copy's end on the device */
    void *counter;        /* NULL once the count has been checked */
    int expected_count;
    bool uploads;
    void *host;     /* a copy's other end */
    void *pageable; /* what is pinned */
    SideStream side;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
} OverheadsState;

static bool wait_for_stream(GError **error)
{
    return CUDART(error, cudaStreamSynchronize, cuda_device_stream());
}

static bool queue_kernels(OverheadsState *state, int count, GError **error)
{
    bool queued = true;
    for (int i = 0; queued && i < count; i++)
        queued = program_launch(&state->program, &(ProgramShape){0},
                                (void *[]){(void *)&state->counter}, error);
    return queued;
}

static bool load_kernel(Trial *trial, int expected_count, GError **error)
{
    OverheadsState *state = trial->state;
    const ProgramSource source = {.path = state->kernel_path, .entry = "count_launch"};
    state->buffer = trial_scratch(trial, "the counter", ELEMENT_INT32, 1, error);
    if (!state->buffer)
        return false;
    state->counter = trial_address(trial, state->buffer);
    state->expected_count = expected_count;
    return program_load(trial->device, &source, &state->program, NULL, error);
}

static bool prepare_launch(Trial *trial, GError **error)
{
    return load_kernel(trial, 1, error);
}

static bool run_launch(Trial *trial, GError **error)
{
    return queue_kernels(trial->state, 1, error) && wait_for_stream(error);
}

static bool prepare_queue(Trial *trial, GError **error)
{
    trial->timer = TIMER_OWN;
    return load_kernel(trial, QUEUED_LAUNCHES, error);
}

static bool run_queue(Trial *trial, GError **error)
{
    const double start_s = clock_now_s();
    const bool ran = queue_kernels(trial->state, QUEUED_LAUNCHES, error) && wait_for_stream(error);
    trial->own_time_s = (clock_now_s() - start_s) / QUEUED_LAUNCHES;
    return ran;
}

static void forget_graph(OverheadsState *state)
{
    if (state->executable)
        cudart.cudaGraphExecDestroy(g_steal_pointer(&state->executable));
    if (state->graph)
        cudart.cudaGraphDestroy(g_steal_pointer(&state->graph));
}

/* A graph keeps its kernels' arguments, so it is captured again once the counter is gone. */
static bool capture_graph(OverheadsState *state, GError **error)
{
    forget_graph(state);
    if (!CUDART(error, cudaStreamBeginCapture, cuda_device_stream(),
                cudaStreamCaptureModeThreadLocal))
        return false;
    const bool queued = queue_kernels(state, GRAPH_LAUNCHES, error);
    return CUDART(queued ? error : NULL, cudaStreamEndCapture, cuda_device_stream(),
                  &state->graph) &&
           queued &&
           CUDART(error, cudaGraphInstantiateWithFlags, &state->executable, state->graph, 0);
}

static bool prepare_graph(Trial *trial, GError **error)
{
    return load_kernel(trial, GRAPH_LAUNCHES, error) && capture_graph(trial->state, error);
}

static bool run_graph(Trial *trial, GError **error)
{
    const OverheadsState *state = trial->state;
    return CUDART(error, cudaGraphLaunch, state->executable, cuda_device_stream()) &&
           wait_for_stream(error);
}

static bool prepare_wait(Trial *trial, GError **error)
{
    return load_kernel(trial, 1, error) &&
           cudart_side_open(&((OverheadsState *)trial->state)->side, error);
}

static bool run_event_wait(Trial *trial, GError **error)
{
    OverheadsState *state = trial->state;
    return queue_kernels(state, 1, error) &&
           CUDART(error, cudaEventRecord, state->side.forked, cuda_device_stream()) &&
           CUDART(error, cudaEventSynchronize, state->side.forked);
}

static bool run_stream_wait(Trial *trial, GError **error)
{
    OverheadsState *state = trial->state;
    return queue_kernels(state, 1, error) && cudart_side_fork(&state->side, error) &&
           cudart_side_join(&state->side, error) && wait_for_stream(error);
}

static bool prepare_copy(Trial *trial, GError **error)
{
    OverheadsState *state = trial->state;
    state->uploads = job_is(trial->job, "op", "copy_h2d");
    state->buffer = trial_scratch(trial, "the copy", ELEMENT_INT8, state->size_bytes, error);
    state->host = state->buffer ? pinned_take(0, state->size_bytes, error) : NULL;
    if (!state->host)
        return false;
    memset(state->host, state->uploads ? COPIED_BYTE : ELEMENT_POISON, state->size_bytes);
    return trial->device->fill_bytes(trial_address(trial, state->buffer),
                                     state->uploads ? ELEMENT_POISON : COPIED_BYTE,
                                     state->size_bytes, error);
}

static bool run_copy(Trial *trial, GError **error)
{
    const OverheadsState *state = trial->state;
    void *device = trial_address(trial, state->buffer);
    return CUDART(error, cudaMemcpyAsync, state->uploads ? device : state->host,
                  state->uploads ? state->host : device, state->size_bytes,
                  state->uploads ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                  cuda_device_stream()) &&
           wait_for_stream(error);
}

static bool prepare_allocate(Trial *trial, GError **error G_GNUC_UNUSED)
{
    trial->timer = TIMER_OWN;
    return true;
}

static bool run_allocate(Trial *trial, GError **error)
{
    void *address = NULL;
    const double start_s = clock_now_s();
    if (!CUDART(error, cudaMalloc, &address, ((const OverheadsState *)trial->state)->size_bytes))
        return false;
    const double between_s = clock_now_s();
    const bool freed = CUDART(error, cudaFree, address);
    const double end_s = clock_now_s();
    trial->own_time_s = job_is(trial->job, "op", "free") ? end_s - between_s : between_s - start_s;
    return freed;
}

static bool prepare_pin(Trial *trial, GError **error)
{
    OverheadsState *state = trial->state;
    trial->timer = TIMER_OWN;
    if (posix_memalign(&state->pageable, PAGE_BYTES, state->size_bytes) != 0)
        return error_set(error, ERROR_SKIP, "too little host memory");
    memset(state->pageable, COPIED_BYTE, state->size_bytes); /* page faults are not the point */
    return true;
}

static bool run_pin(Trial *trial, GError **error)
{
    const OverheadsState *state = trial->state;
    g_autoptr(GError) cause = NULL;
    const double start_s = clock_now_s();
    if (!CUDART(&cause, cudaHostRegister, state->pageable, state->size_bytes,
                cudaHostRegisterDefault))
        return pinned_refused(state->size_bytes, cause, error);
    trial->own_time_s = clock_now_s() - start_s;
    return CUDART(error, cudaHostUnregister, state->pageable);
}

/* The header's cuCtxCreate is a version that only new drivers have. */
static CUresult (*create_context)(CUcontext *context, unsigned flags, CUdevice device);

static bool prepare_context(Trial *trial, GError **error)
{
    static const char *const symbols[] = {"cuCtxCreate_v2", NULL};
    trial->timer = TIMER_OWN;
    trial->one_shot = true;
    return libraries_bind("cuda", "libcuda.so.1", symbols, (void *)&create_context, error);
}

/* The runtime's own context is the instrument's too, so this makes another beside it. */
static bool run_context(Trial *trial, GError **error)
{
    CUdevice device = 0;
    CUcontext context = NULL;
    if (!DRIVER(error, cuDeviceGet, &device, trial->device->ordinal))
        return false;
    const double start_s = clock_now_s();
    const CUresult status = create_context(&context, 0, device);
    trial->own_time_s = clock_now_s() - start_s;
    if (status == CUDA_ERROR_DEVICE_UNAVAILABLE)
        return error_set(error, ERROR_SKIP, "the GPU's compute mode allows no second context");
    /* Destroying it makes the one before it current again. */
    return driver_check(status, "cuCtxCreate", error) && DRIVER(error, cuCtxDestroy, context);
}

static bool run_compile(Trial *trial, GError **error)
{
    g_autoptr(json_t) macros = json_pack("{si}", "SALT", g_random_int_range(1 << 22, 1 << 24));
    const ProgramSource source = {((const OverheadsState *)trial->state)->kernel_path, "polynomial",
                                  macros, NULL};
    g_auto(Cubin) cubin = {0};
    return compiler_build_afresh(&source, trial->device->capability, &cubin, error);
}

static const struct {
    bool (*prepare)(Trial *trial, GError **error);
    bool (*run)(Trial *trial, GError **error);
} steps[] = {OPS(OP_STEPS)};

static bool overheads_setup(Trial *trial, GError **error)
{
    OverheadsState *state = trial->state;
    state->op = op_of(trial->job);
    state->size_bytes = (size_t)job_integer(trial->job, "bytes");
    state->kernel_path = paths_data("kernels/overheads.cu");
    trial->timer = TIMER_HOST;
    return cudart_start(trial->device, error) && drift_check(trial, error) &&
           (!steps[state->op].prepare || steps[state->op].prepare(trial, error));
}

static bool overheads_launch(Trial *trial, GError **error)
{
    return steps[((const OverheadsState *)trial->state)->op].run(trial, error);
}

static bool verify_copy(const Trial *trial, GError **error)
{
    const OverheadsState *state = trial->state;
    const size_t last = state->size_bytes - 1;
    unsigned char on_device = 0;
    if (!trial->device->read(&on_device, (char *)trial_address(trial, state->buffer) + last, 1,
                             error))
        return false;
    return (on_device == COPIED_BYTE && ((unsigned char *)state->host)[last] == COPIED_BYTE) ||
           error_set(error, ERROR_WRONG, "the copy's last byte did not arrive");
}

/* The other ops have no answer but their calls' statuses. */
static bool overheads_verify(Trial *trial, GError **error)
{
    OverheadsState *state = trial->state;
    if (state->host)
        return verify_copy(trial, error);
    int32_t count = 0;
    if (state->counter && !trial->device->read(&count, state->counter, sizeof count, error))
        return false;
    state->counter = NULL;
    if (count != state->expected_count)
        return error_set(error, ERROR_WRONG, "%d of %d kernels ran", count, state->expected_count);
    return !state->graph || capture_graph(state, error);
}

static void overheads_teardown(Trial *trial)
{
    OverheadsState *state = trial->state;
    forget_graph(state);
    cudart_side_close(&state->side);
    program_unload(&state->program);
    free(state->pageable);
    g_free(state->kernel_path);
}

static const WorkloadOps cuda_ops = {.state_bytes = sizeof(OverheadsState),
                                     .setup = overheads_setup,
                                     .launch = overheads_launch,
                                     .verify = overheads_verify,
                                     .teardown = overheads_teardown};
#endif

const Workload workload_overheads = {
    .name = "overheads",
    .summary = "the host's time for launches, waits, small copies, allocations and compiling",
    .bytes_help = "none; these are latencies",
    .params = params,
    .kind = WORKLOAD_HOST_CALLS,
    .host_timed = true,
    .resolve = overheads_resolve,
    .work = overheads_work,
    .cuda = WORKLOAD_CUDA(&cuda_ops),
};
