/* The timing modes, on the CPU device with a scripted timer and telemetry. All of it is synthetic.
 */
#include "support.h"

#include "base/clock.h"
#include "device/open.h"
#include "measure/timing.h"
#include "trial/trial.h"

#include <math.h>

static const double launch_s = 1e-5, full_clock_mhz = 2000, power_w = 100;

typedef struct {
    Mode mode;
    const char *name, *dtype;
    unsigned most_gated; /* a longer batch makes the gate time out */
    unsigned slow_every; /* such a span takes five times as long */
    unsigned slow_fresh; /* so does the span after each of this many first refreshes */
    double clock_share, throttle, other_processes, duration_s;
    double events_s, latency_s; /* in every span, and in an ungated one */
    const char *timer;
} Script;

static Script script;
static unsigned spans, refreshes;
static Case *outcome;
static GPtrArray *warnings;

static bool scripted_time(const Span *span, SpanTime *reading, G_GNUC_UNUSED GError **error)
{
    const bool slow = (script.slow_every && ++spans % script.slow_every == 0) ||
                      (refreshes > 0 && refreshes <= script.slow_fresh);
    const double time_s = span->launches * launch_s * (slow ? 5 : 1) + script.events_s +
                          (span->gate ? 0 : script.latency_s);
    const double clock_hz = 1e6 * full_clock_mhz * script.clock_share;
    const bool expired = span->gate && span->launches > script.most_gated;
    *reading = (SpanTime){expired ? NAN : time_s, clock_hz * time_s, time_s, 0};
    g_usleep(100);
    return true;
}

static Telemetry scripted_watch(G_GNUC_UNUSED bool with_energy)
{
    Telemetry now = case_no_telemetry;
    now.power_w = power_w;
    now.energy_j = power_w * clock_now_s();
    now.throttle = script.throttle;
    now.other_processes = script.other_processes;
    return now;
}

static bool do_nothing(G_GNUC_UNUSED Trial *trial, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool count_refresh(G_GNUC_UNUSED Trial *trial, G_GNUC_UNUSED GError **error)
{
    refreshes++;
    return true;
}

static Work no_work(G_GNUC_UNUSED const Job *job)
{
    return (Work){NAN, NAN, NAN, NAN};
}

static const WorkloadOps ops = {
    .setup = do_nothing, .launch = do_nothing, .verify = do_nothing, .refresh = count_refresh};
static const Workload idle = {.name = "idle", .work = no_work, .cuda = &ops};

static int forget(G_GNUC_UNUSED void **state)
{
    g_clear_pointer(&outcome, case_free);
    g_clear_pointer(&warnings, g_ptr_array_unref);
    return 0;
}

static const Round *measure(Script wanted)
{
    static const Device *cpu;
    cpu = cpu ? cpu : device_open("cpu", NULL);
    forget(NULL);
    script = wanted;
    refreshes = 0;
    g_autoptr(json_t) facts =
        json_pack("{s:s?, s:f}", "name", script.name, "sm_clock_mhz", full_clock_mhz);
    Device device = *cpu;
    device.kind = DEVICE_CUDA;
    device.facts = facts;
    device.has_gate = true;
    device.time = scripted_time;
    device.watch = scripted_watch;
    g_autoptr(json_t) params = json_pack("{s:s?}", "dtype", script.dtype);
    g_autoptr(json_t) settings = json_pack("{s:f, s:s}", "duration_s", script.duration_s, "timer",
                                           script.timer ? script.timer : "events");
    const Job job = {.workload = &idle,
                     .mode = script.mode,
                     .params = params,
                     .settings = job_settings_parse(settings)};
    outcome = case_new("idle", "idle", "cold", NULL);
    warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Trial) trial = trial_start(&job, &device, outcome, warnings, NULL);
    trial->refreshes = script.slow_fresh > 0;
    assert_true(timing_measure(trial, NULL));
    return &g_array_index(outcome->rounds, Round, 0);
}

static void assert_warned(const char *text)
{
    assert_int_equal(warnings->len, 1);
    assert_non_null(strstr(warnings->pdata[0], text));
}

static void a_gate_that_times_out_gets_less_and_then_nothing(G_GNUC_UNUSED void **state)
{
    static const unsigned limits[] = {128, 20, 1, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const Round *round =
            measure((Script){MODE_WARM, .most_gated = limits[i], .clock_share = 1});
        assert_true(fabs(round->median_s / launch_s - 1) < 1e-9);
        assert_string_equal(outcome->timer, limits[i] ? "gated-events" : "events");
        assert_int_equal(round->telemetry.sm_clock_mhz, full_clock_mhz);
        assert_true(isnan(round->telemetry.power_w) && warnings->len == 0);
    }
}

static void a_warm_time_does_not_follow_the_hosts_latency(G_GNUC_UNUSED void **state)
{
    Script host = {MODE_WARM, .most_gated = 128, .clock_share = 1, .events_s = 3e-6};
    const double quick_s = measure(host)->median_s;
    host.latency_s = 3e-4;
    assert_true(measure(host)->median_s == quick_s && quick_s < 1.005 * launch_s);
}

static void without_cupti_a_round_goes_on_with_events(G_GNUC_UNUSED void **state)
{
    const Round *round = measure((Script){.most_gated = 1, .clock_share = 1, .timer = "auto"});
    assert_true(fabs(round->median_s / launch_s - 1) < 1e-9 && round->sample_count >= 5);
    assert_string_equal(outcome->timer, "gated-events");
    assert_null(outcome->event_timer);
    assert_warned("no CUPTI was found");
}

static void a_disturbed_gpu_is_warned_of(G_GNUC_UNUSED void **state)
{
    measure((Script){.clock_share = 0.1});
    assert_warned("under half its full clock");
    measure((Script){.clock_share = 0.1, .throttle = 0x40});
    assert_warned("heat");
    measure((Script){.clock_share = 1, .other_processes = 1});
    assert_warned("another process");
    measure((Script){MODE_SUSTAINED, .clock_share = 0.4, .throttle = 0x4, .duration_s = 0.01});
    assert_int_equal(warnings->len, 0);
}

static void tf32_that_was_switched_off_is_warned_of(G_GNUC_UNUSED void **state)
{
    g_setenv("NVIDIA_TF32_OVERRIDE", "0", TRUE);
    measure((Script){.dtype = "fp32", .clock_share = 1});
    assert_int_equal(warnings->len, 0);
    measure((Script){.dtype = "tf32", .clock_share = 1});
    assert_warned("ran the tf32 cases in fp32");
}

static void energy_covers_the_slow_launches_and_no_mig_neighbour(G_GNUC_UNUSED void **state)
{
    Script uneven = {MODE_SUSTAINED, .slow_every = 5, .clock_share = 1, .duration_s = 1.5};
    const Round *round = measure(uneven);
    assert_true(fabs(round->median_s / launch_s - 1) < 1e-9);
    assert_true(fabs(round->telemetry.energy_j / (1.8 * launch_s * power_w) - 1) < 0.2);
    uneven.name = "NVIDIA A100-SXM4-40GB MIG 1g.5gb";
    assert_true(isnan(measure(uneven)->telemetry.energy_j));
    assert_warned("MIG");
}

static void seven_slow_calls_on_fresh_inputs_may_be_chance(G_GNUC_UNUSED void **state)
{
    measure((Script){.most_gated = 1, .clock_share = 1, .slow_fresh = 7});
    assert_int_equal(refreshes, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_cupti_a_round_goes_on_with_events),
        cmocka_unit_test(a_gate_that_times_out_gets_less_and_then_nothing),
        cmocka_unit_test(a_warm_time_does_not_follow_the_hosts_latency),
        cmocka_unit_test(a_disturbed_gpu_is_warned_of),
        cmocka_unit_test(seven_slow_calls_on_fresh_inputs_may_be_chance),
        cmocka_unit_test(tf32_that_was_switched_off_is_warned_of),
        cmocka_unit_test(energy_covers_the_slow_launches_and_no_mig_neighbour),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}
