#include "result/case.h"

#include "base/statistics.h"

#include <math.h>
#include <stdint.h>

const char *const case_status_names[] = {"not_run", "ok",      "skipped", "failed",
                                         "timeout", "crashed", "wrong",   NULL};

const Telemetry case_no_telemetry = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};

static void counter_clear(void *element)
{
    Counter *counter = element;
    g_free(counter->name);
    g_free(counter->unit);
    g_free(counter->collector);
    g_free(counter->reason);
}

static void kernel_clear(void *element)
{
    Kernel *kernel = element;
    g_free(kernel->name);
    g_clear_pointer(&kernel->counters, g_array_unref);
    line_profile_free(kernel->profile);
}

static void series_clear(void *element)
{
    Series *series = element;
    g_free(series->name);
    g_free(series->unit);
    g_array_unref(series->times_s);
    g_array_unref(series->values);
}

static GArray *array_new(guint element_bytes, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, TRUE, element_bytes);
    g_array_set_clear_func(array, clear);
    return array;
}

static void *array_add(GArray *array, const void *element)
{
    g_array_append_vals(array, element, 1);
    return array->data + (size_t)(array->len - 1) * g_array_get_element_size(array);
}

static void array_move(GArray *into, GArray *from)
{
    gsize count = 0;
    g_autofree void *elements = g_array_steal(from, &count);
    g_array_append_vals(into, elements, (guint)count);
}

Case *case_new(const char *id, const char *workload, const char *mode, json_t *params)
{
    const Case item = {
        .id = g_strdup(id),
        .workload = g_strdup(workload),
        .mode = g_strdup(mode),
        .params = params ? json_incref(params) : json_object(),
        .flops = NAN,
        .bytes = NAN,
        .rounds = array_new(sizeof(Round), NULL),
        .event_rounds = array_new(sizeof(Round), NULL),
        .code.candidate = NAN,
        .details = json_object(),
        .counters = array_new(sizeof(Counter), counter_clear),
        .kernels = array_new(sizeof(Kernel), kernel_clear),
        .series = array_new(sizeof(Series), series_clear),
    };
    return g_memdup2(&item, sizeof item);
}

void case_free(Case *item)
{
    if (!item)
        return;
    g_free(item->id);
    g_free(item->workload);
    g_free(item->mode);
    json_decref(item->params);
    g_free(item->reason);
    g_free(item->timer);
    g_array_unref(item->rounds);
    g_free(item->event_timer);
    g_array_unref(item->event_rounds);
    g_free(item->code.algorithm);
    g_free(item->code.cubin_sha256);
    g_free(item->code.code_sha256);
    json_decref(item->details);
    json_decref(item->device_state);
    g_array_unref(item->counters);
    g_array_unref(item->kernels);
    g_array_unref(item->series);
    g_free(item->bound);
    g_free(item->bottleneck);
    g_free(item);
}

void case_set_status(Case *item, CaseStatus status, const char *reason)
{
    char *copy = g_strdup(reason);
    g_free(item->reason);
    item->status = status;
    item->reason = copy;
}

/* Five digits are finer than any timer, and keep a large result's file small. */
static double five_digits(double value)
{
    char text[32];
    g_snprintf(text, sizeof text, "%.4e", value);
    return g_ascii_strtod(text, NULL);
}

Round round_of_samples(const double *samples_s, size_t count)
{
    g_autofree double *sorted = g_memdup2(samples_s, count * sizeof *samples_s);
    statistics_sort(sorted, count);
    Round round = {
        .median_s = statistics_quantile(sorted, count, 0.5),
        .p95_s = statistics_quantile(sorted, count, 0.95),
        .p99_s = statistics_quantile(sorted, count, 0.99),
        .sample_count = (double)count,
        .kept_count = MIN(count, ROUND_KEPT_SAMPLES),
        .busy_s = NAN,
        .operations = NAN,
        .host_s = NAN,
        .telemetry = case_no_telemetry,
    };
    /* Each kept sample is a real one, from the middle of its share of them all. */
    for (size_t i = 0; i < round.kept_count; i++)
        round.kept_s[i] = five_digits(sorted[(2 * i + 1) * count / (2 * round.kept_count)]);
    return round;
}

Round *case_add_round(Case *item, const double *samples_s, size_t count)
{
    const Round round = round_of_samples(samples_s, count);
    return array_add(item->rounds, &round);
}

Counter *case_add_counter(Case *item, const char *name)
{
    return array_add(item->counters, &(Counter){.name = g_strdup(name), .value = NAN});
}

Kernel *case_add_kernel(Case *item, const char *name)
{
    const Kernel kernel = {g_strdup(name), NAN, NAN, {NAN, NAN, NAN}, {NAN, NAN, NAN}, NAN, NAN,
                           NULL,           NULL};
    return array_add(item->kernels, &kernel);
}

Counter *kernel_add_counter(Kernel *kernel, const char *name)
{
    if (!kernel->counters)
        kernel->counters = array_new(sizeof(Counter), counter_clear);
    return array_add(kernel->counters, &(Counter){.name = g_strdup(name), .value = NAN});
}

bool kernel_is_launched(const Kernel *kernel)
{
    return !isnan(kernel->grid[0]);
}

double case_kernels_s(const Case *item)
{
    double sum_s = item->kernels->len ? 0 : NAN;
    for (guint i = 0; i < item->kernels->len; i++) {
        const Kernel *kernel = &g_array_index(item->kernels, Kernel, i);
        sum_s += kernel->calls * kernel->time_s;
    }
    return sum_s;
}

Series *case_add_series(Case *item, const char *name, const char *unit)
{
    const Series series = {g_strdup(name), g_strdup(unit), array_new(sizeof(double), NULL),
                           array_new(sizeof(double), NULL)};
    return array_add(item->series, &series);
}

static void take_text(char **into, char **from)
{
    if (!*into)
        *into = g_steal_pointer(from);
}

bool case_code_differs(const Case *item, const Case *part)
{
    const bool by_code = item->code.code_sha256 && part->code.code_sha256;
    const char *before = by_code ? item->code.code_sha256 : item->code.cubin_sha256;
    const char *after = by_code ? part->code.code_sha256 : part->code.cubin_sha256;
    return before && after && strcmp(before, after) != 0;
}

void case_use_events(Case *item)
{
    if (!item->event_timer)
        return;
    for (guint i = 0; i < item->rounds->len; i++) {
        Round *round = &g_array_index(item->rounds, Round, i);
        const Telemetry telemetry = round->telemetry;
        *round = g_array_index(item->event_rounds, Round, i);
        round->telemetry = telemetry;
    }
    g_array_set_size(item->event_rounds, 0);
    g_free(item->timer);
    item->timer = g_steal_pointer(&item->event_timer);
}

/* People edit a kernel while its sweep runs. And a timer can differ between rounds where the gate
 * fails its self-test in one of them. */
static void absorb_rounds(Case *item, Case *part)
{
    if (part->rounds->len > 0 && case_code_differs(item, part)) {
        case_set_status(part, CASE_FAILED,
                        "its machine code changed between rounds; was its source edited?");
        return;
    }
    /* One round without kernel timestamps leaves events as the only timer of them all. */
    if (item->rounds->len > 0 && part->rounds->len > 0 &&
        g_strcmp0(item->event_timer, part->event_timer) != 0) {
        case_use_events(item);
        case_use_events(part);
    }
    if (item->timer && part->timer && strcmp(item->timer, part->timer) != 0) {
        g_autofree char *reason = g_strdup_printf(
            "its rounds had different timers (%s, %s), whose times cannot be combined", item->timer,
            part->timer);
        case_set_status(part, CASE_FAILED, reason);
        return;
    }
    take_text(&item->timer, &part->timer);
    array_move(item->rounds, part->rounds);
    take_text(&item->event_timer, &part->event_timer);
    array_move(item->event_rounds, part->event_rounds);
}

/* The first round's kernels stand for all. Those of the counting have the counters, and so replace
 * them, but keep the times that were taken as the case's was. */
static void absorb_kernels(Case *item, Case *part, bool is_round)
{
    if (part->kernels->len == 0 || (is_round && item->kernels->len > 0))
        return;
    for (guint i = 0; i < MIN(item->kernels->len, part->kernels->len); i++) {
        const Kernel *timed = &g_array_index(item->kernels, Kernel, i);
        Kernel *counted = &g_array_index(part->kernels, Kernel, i);
        if (strcmp(timed->name, counted->name) == 0)
            counted->time_s = timed->time_s;
    }
    g_array_set_size(item->kernels, 0);
    array_move(item->kernels, part->kernels);
}

static bool has_series(const Case *item, const char *name)
{
    for (guint i = 0; i < item->series->len; i++)
        if (strcmp(g_array_index(item->series, Series, i).name, name) == 0)
            return true;
    return false;
}

void case_absorb(Case *item, Case *part)
{
    const bool is_round = part->rounds->len > 0;
    absorb_rounds(item, part);
    if (part->status > item->status)
        case_set_status(item, part->status, part->reason);
    if (isnan(item->flops))
        item->flops = part->flops;
    if (isnan(item->bytes))
        item->bytes = part->bytes;
    take_text(&item->code.algorithm, &part->code.algorithm);
    take_text(&item->code.cubin_sha256, &part->code.cubin_sha256);
    take_text(&item->code.code_sha256, &part->code.code_sha256);
    if (isnan(item->code.candidate))
        item->code.candidate = part->code.candidate;
    json_object_update_missing(item->details, part->details);
    if (part->device_state) {
        json_decref(item->device_state);
        item->device_state = g_steal_pointer(&part->device_state);
    }
    array_move(item->counters, part->counters);
    absorb_kernels(item, part, is_round);
    for (size_t i = 0; i < WALL_PARTS; i++)
        item->wall_s[i] += part->wall_s[i];
    /* Every round records the same series; the first stands for them all. */
    for (guint i = part->series->len; i-- > 0;)
        if (has_series(item, g_array_index(part->series, Series, i).name))
            g_array_remove_index(part->series, i);
    array_move(item->series, part->series);
    take_text(&item->bound, &part->bound);
    take_text(&item->bottleneck, &part->bottleneck);
}

static double median_of(const double *first, size_t count, size_t stride_bytes)
{
    g_autofree double *values = g_new(double, count);
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = *(const double *)((const char *)first + i * stride_bytes);
        if (!isnan(value))
            values[known++] = value;
    }
    return statistics_median(values, known);
}

/* The mean that time_s is, over the rounds that have the value. Any other could put a case's p95
 * below its median. */
static double geometric_mean(const GArray *rounds, size_t offset)
{
    double sum = 0;
    double known = 0;
    for (guint i = 0; i < rounds->len; i++) {
        const double value = G_STRUCT_MEMBER(double, &g_array_index(rounds, Round, i), offset);
        if (value > 0) {
            sum += log(value);
            known++;
        }
    }
    return known > 0 ? exp(sum / known) : NAN;
}

/* Finding t's critical value is slow beside the rest of a summary, and few counts ever occur. */
static double critical_95(size_t count)
{
    static _Thread_local double known[64];
    double unkept = 0;
    double *value = count < G_N_ELEMENTS(known) ? &known[count] : &unkept;
    if (*value == 0)
        *value = statistics_t_critical(0.025, (double)count - 1);
    return *value;
}

CaseSummary case_summarise(const Case *item)
{
    CaseSummary summary = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    const size_t count = item->rounds->len;
    if (item->status != CASE_OK || count == 0)
        return summary;
    const Round *rounds = &g_array_index(item->rounds, Round, 0);
    if (count == 1) {
        summary.time_s = rounds->median_s;
        summary.time_lo_s = statistics_quantile(rounds->kept_s, rounds->kept_count, 0.25);
        summary.time_hi_s = statistics_quantile(rounds->kept_s, rounds->kept_count, 0.75);
        /* Kept samples are rounded, so a quartile can land just across the median, and a lone
         * sample just beside it. */
        if (summary.time_lo_s > summary.time_s || rounds->kept_count == 1)
            summary.time_lo_s = summary.time_s;
        if (summary.time_hi_s < summary.time_s || rounds->kept_count == 1)
            summary.time_hi_s = summary.time_s;
    } else {
        g_autofree double *logs = g_new(double, count);
        for (size_t i = 0; i < count; i++)
            logs[i] = log(rounds[i].median_s);
        const double mean = statistics_mean(logs, count);
        const double margin =
            critical_95(count) * sqrt(statistics_variance(logs, count) / (double)count);
        summary.time_s = exp(mean);
        summary.time_lo_s = exp(mean - margin);
        summary.time_hi_s = exp(mean + margin);
    }
    summary.p95_s = geometric_mean(item->rounds, offsetof(Round, p95_s));
    summary.p99_s = geometric_mean(item->rounds, offsetof(Round, p99_s));
    summary.busy_s = geometric_mean(item->rounds, offsetof(Round, busy_s));
    summary.operations = geometric_mean(item->rounds, offsetof(Round, operations));
    summary.host_s = geometric_mean(item->rounds, offsetof(Round, host_s));
    summary.gflops = item->flops / summary.time_s / 1e9;
    summary.gbps = item->bytes / summary.time_s / 1e9;
    return summary;
}

Telemetry telemetry_combine(const Telemetry *first, size_t count, size_t stride_bytes)
{
    Telemetry all = case_no_telemetry;
    all.sm_clock_mhz = median_of(&first->sm_clock_mhz, count, stride_bytes);
    all.memory_clock_mhz = median_of(&first->memory_clock_mhz, count, stride_bytes);
    all.temperature_c = median_of(&first->temperature_c, count, stride_bytes);
    all.power_w = median_of(&first->power_w, count, stride_bytes);
    all.energy_j = median_of(&first->energy_j, count, stride_bytes);
    for (size_t i = 0; i < count; i++) {
        const Telemetry *one = (const Telemetry *)((const char *)first + i * stride_bytes);
        all.other_processes = fmax(all.other_processes, one->other_processes);
        if (one->throttle >= 0 && one->throttle <= UINT32_MAX)
            all.throttle = (uint32_t)fmax(all.throttle, 0) | (uint32_t)one->throttle;
    }
    return all;
}

Telemetry case_telemetry(const Case *item)
{
    if (item->rounds->len == 0)
        return case_no_telemetry;
    return telemetry_combine(&g_array_index(item->rounds, Round, 0).telemetry, item->rounds->len,
                             sizeof(Round));
}

const Counter *case_counter(const Case *item, const char *name)
{
    for (guint i = 0; i < item->counters->len; i++)
        if (strcmp(g_array_index(item->counters, Counter, i).name, name) == 0)
            return &g_array_index(item->counters, Counter, i);
    return NULL;
}
