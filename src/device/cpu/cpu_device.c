#include "device/cpu/cpu_device.h"

#include "base/clock.h"
#include "base/units.h"
#include "system/fingerprint.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALIGNMENT_BYTES = 4096, LINE_BYTES = 64 };

static Device cpu;

/* The first number after `label` in a file of the kernel's, or 0. */
static size_t kernel_figure(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *place = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    return place ? g_ascii_strtoull(place + strlen(label), NULL, 10) : 0;
}

static size_t free_bytes(void)
{
    const size_t available = 1024 * kernel_figure("/proc/meminfo", "MemAvailable:");
    const size_t container_limit = kernel_figure("/sys/fs/cgroup/memory.max", "");
    return container_limit ? MIN(available, container_limit) : available;
}

/* sysconf() adds up the caches of all chiplets; sysfs gives the one that a core really has. */
static size_t last_cache_bytes(void)
{
    size_t largest = 0;
    for (int level = 0; level < 5; level++) {
        g_autofree char *path =
            g_strdup_printf("/sys/devices/system/cpu/cpu0/cache/index%d/size", level);
        const size_t bytes = 1024 * kernel_figure(path, "");
        largest = MAX(largest, bytes);
    }
    return largest ? largest : (size_t)32 << 20;
}

static void *allocate(size_t bytes, GError **error)
{
    void *address = NULL;
    if (posix_memalign(&address, ALIGNMENT_BYTES, bytes) != 0)
        error_set(error, ERROR_SKIP, "cannot allocate %s", units_bytes((double)bytes).text);
    return address;
}

static bool fill_random(void *address, Element type, size_t count, uint32_t seed,
                        GError **error G_GNUC_UNUSED)
{
    const char *pool = element_pool(type);
    const size_t size = element_bytes(type);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)address + i * size, pool + element_pool_index(seed, i) * size, size);
    return true;
}

static bool fill_integers(void *address, Element type, size_t count, uint32_t seed, uint32_t below,
                          GError **error G_GNUC_UNUSED)
{
    for (size_t i = 0; i < count; i++)
        element_store(type, address, i, (double)element_integer(seed, i, below));
    return true;
}

static bool fill_bytes(void *address, int byte, size_t bytes, GError **error G_GNUC_UNUSED)
{
    memset(address, byte, bytes);
    return true;
}

static bool copy(void *to, const void *from, size_t bytes, GError **error G_GNUC_UNUSED)
{
    memcpy(to, from, bytes);
    return true;
}

static bool gather(void *host, const void *address, Element type, const uint64_t *indices,
                   size_t count, GError **error G_GNUC_UNUSED)
{
    const size_t size = element_bytes(type);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)host + i * size, (const char *)address + indices[i] * size, size);
    return true;
}

static bool count_poison(const void *address, Element type, size_t count, size_t *poisoned,
                         GError **error G_GNUC_UNUSED)
{
    const uint64_t poison = UINT64_MAX;
    const size_t size = element_bytes(type);
    *poisoned = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned char *element = (const unsigned char *)address + i * size;
        *poisoned += *element == ELEMENT_POISON && memcmp(element, &poison, size) == 0;
    }
    return true;
}

static bool compare(const void *found, const void *expected, Element type, size_t count,
                    double tolerance, Mismatch *mismatch, GError **error G_GNUC_UNUSED)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = element_load(type, expected, i);
        squares += isfinite(value) ? value * value : 0;
    }
    const double typical = sqrt(squares / (double)count);
    *mismatch = (Mismatch){0};
    for (size_t i = 0; i < count; i++) {
        const double want = element_load(type, expected, i);
        const double got = element_load(type, found, i);
        if (got == want)
            continue;
        const double miss = fabs(got - want) / fmax(fabs(want), typical);
        mismatch->largest_error = fmax(mismatch->largest_error, miss);
        if (!(miss <= tolerance) && mismatch->wrong++ == 0)
            mismatch->first_wrong = i;
    }
    return true;
}

static bool flush_cache(GError **error)
{
    static volatile char *evictor;
    const size_t bytes = cpu.flush_bytes;
    if (!evictor) {
        void *memory = allocate(bytes, error);
        if (!memory)
            return false;
        /* Untouched pages all map to one page of zeros, and would evict nothing. */
        evictor = memset(memory, 1, bytes);
    }
    for (size_t i = 0; i < bytes; i += LINE_BYTES)
        (void)evictor[i];
    return true;
}

static bool wait_for_work(GError **error G_GNUC_UNUSED)
{
    return true;
}

static bool time_span(const Span *span, SpanTime *reading, GError **error)
{
    if (span->flush && !flush_cache(error))
        return false;
    const double start_s = clock_now_s();
    for (unsigned i = 0; i < span->launches; i++)
        if (!span->launch(span->data, error))
            return false;
    *reading = (SpanTime){.time_s = clock_now_s() - start_s};
    return true;
}

const Device *cpu_device_open(void)
{
    if (cpu.facts)
        return &cpu;
    cpu = (Device){
        .kind = DEVICE_CPU,
        .facts = json_pack("{s:s}", "kind", "cpu"),
        .cache_bytes = last_cache_bytes(),
        .processors = (int)g_get_num_processors(),
        .free_bytes = free_bytes,
        .allocate = allocate,
        .release = free,
        .fill_random = fill_random,
        .fill_integers = fill_integers,
        .compare = compare,
        .fill_bytes = fill_bytes,
        .write = copy,
        .read = copy,
        .copy = copy,
        .gather = gather,
        .count_poison = count_poison,
        .flush_cache = flush_cache,
        .wait = wait_for_work,
        .time = time_span,
    };
    cpu.flush_bytes = 2 * cpu.cache_bytes;
    g_autoptr(json_t) host = fingerprint_host();
    json_put_text(cpu.facts, "name",
                  json_get_text(host, "cpu") ? json_get_text(host, "cpu") : "CPU");
    json_put_number(cpu.facts, "processors", cpu.processors);
    json_put_number(cpu.facts, "cache_bytes", (double)cpu.cache_bytes);
    json_put_number(cpu.facts, "memory_bytes", (double)sysconf(_SC_PHYS_PAGES) * getpagesize());
    return &cpu;
}
