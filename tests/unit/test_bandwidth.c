/* Which bytes stream and memcpy count, and that their checks catch a single wrong byte. */
#include "support.h"

#include "device/open.h"
#include "trial/trial.h"
#include "workloads/registry.h"

static Job *job_of(const char *workload, const char *key, const char *choice, int bytes)
{
    Job *job = g_new0(Job, 1);
    job->workload = registry_find(workload, NULL);
    job->params = json_pack("{ss si}", key, choice, "bytes", bytes);
    job->settings = job_settings_parse(NULL);
    return job;
}

static Work work_of(const char *workload, const char *key, const char *choice)
{
    g_autoptr(Job) job = job_of(workload, key, choice, 4000);
    return job->workload->work(job);
}

static void stream_counts_what_is_read_and_written(G_GNUC_UNUSED void **state)
{
    assert_near(work_of("stream", "op", "copy").bytes, 8000, 0);
    assert_true(isnan(work_of("stream", "op", "copy").flops));
    assert_near(work_of("stream", "op", "scale").bytes, 8000, 0);
    assert_near(work_of("stream", "op", "add").bytes, 12000, 0);
    assert_near(work_of("stream", "op", "add").flops, 1000, 0);
    assert_near(work_of("stream", "op", "triad").flops, 2000, 0);
    assert_near(work_of("stream", "op", "read").bytes, 536871 * 4000.0, 0);
}

static void memcpy_counts_the_payload(G_GNUC_UNUSED void **state)
{
    assert_near(work_of("memcpy", "direction", "d2d").bytes, 4000, 0);
    assert_near(work_of("memcpy", "direction", "both").bytes, 8000, 0);
}

static void memcpys_traffic_is_that_of_the_devices_memory(G_GNUC_UNUSED void **state)
{
    assert_near(work_of("memcpy", "direction", "d2d").traffic_bytes, 8000, 0);
    assert_near(work_of("memcpy", "direction", "h2d").traffic_bytes, 4000, 0);
    assert_near(work_of("memcpy", "direction", "d2h").traffic_bytes, 4000, 0);
    assert_near(work_of("memcpy", "direction", "peer").traffic_bytes, 4000, 0);
    assert_near(work_of("memcpy", "direction", "both").traffic_bytes, 8000, 0);
}

static void a_changed_last_element_is_wrong(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"stream", "op", "copy"},  {"stream", "op", "scale"}, {"stream", "op", "add"},
        {"stream", "op", "triad"}, {"stream", "op", "read"},  {"memcpy", "direction", "d2d"}};
    const Device *device = device_open("cpu", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Job) job = job_of(cases[i][0], cases[i][1], cases[i][2], 80000);
        g_autoptr(Case) outcome = case_new("test", cases[i][0], "cold", job->params);
        g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(Trial) trial = trial_start(job, device, outcome, warnings, NULL);
        assert_non_null(trial);
        const Buffer *output = trial->buffers->pdata[trial->buffers->len - 1];
        unsigned char *bytes = trial_address(trial, output);
        bytes[output->count * element_bytes(output->type) - 1] ^= 0x80;
        GError *error = NULL;
        assert_false(job->workload->cpu->verify(trial, &error));
        assert_error(&error, ERROR_WRONG, "1 of ");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stream_counts_what_is_read_and_written),
        cmocka_unit_test(memcpy_counts_the_payload),
        cmocka_unit_test(memcpys_traffic_is_that_of_the_devices_memory),
        cmocka_unit_test(a_changed_last_element_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
