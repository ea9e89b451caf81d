#include "analysis/profile_changes.h"

#include "result/breakdown_totals.h"

#include <math.h>

/* A slower kernel is a regression where it adds this share of the threshold to the whole. */
static const double least_kernel_share = 0.25;

/* The host's speed differs from one process to the next, often in two clear levels, which a few
 * rounds can take for a change. So a step's wall time needs a cause in the program, or this many
 * times the threshold. */
static const double host_threshold_factor = 5;

static const TimeChange no_time = {NAN, NAN, NAN};

/* The label in a kernel's or copy's case id; NULL for any other case. */
static const char *label_of(const char *id)
{
    if (g_str_has_prefix(id, PROFILE_CASE_KERNEL))
        return id + strlen(PROFILE_CASE_KERNEL);
    return g_str_has_prefix(id, PROFILE_CASE_COPY) ? id + strlen(PROFILE_CASE_COPY) : NULL;
}

static double counter_of(const Case *item, const char *name)
{
    return case_counter(item, name) ? case_counter(item, name)->value : NAN;
}

/* A case holds only its mean total, so each round's is taken to follow its median call. */
static void add_case_work(Breakdown *run, const Case *item, guint rounds)
{
    BreakdownWork *work = breakdown_work(run, breakdown_root(run), label_of(item->id));
    const double *grid = item->kernels->len ? g_array_index(item->kernels, Kernel, 0).grid : NULL;
    work->calls = counter_of(item, "calls");
    work->size = grid ? work->calls * grid[0] * grid[1] * grid[2] : counter_of(item, "total_bytes");
    double mean_s = 0;
    for (guint i = 0; item->rounds->len == rounds && i < rounds; i++)
        mean_s += g_array_index(item->rounds, Round, i).median_s / rounds;
    for (guint i = 0; i < rounds; i++) {
        const double scale =
            mean_s > 0 ? g_array_index(item->rounds, Round, i).median_s / mean_s : 1;
        breakdown_work_add_time(work, i, scale * counter_of(item, "total_s"));
    }
}

/* A whole run by kernel, from the cases that every release has stored. */
static Breakdown *breakdown_of_cases(const Result *result)
{
    Breakdown *run = breakdown_new();
    guint rounds = 1;
    for (guint i = 0; i < result->cases->len; i++)
        rounds = MAX(rounds, ((const Case *)result->cases->pdata[i])->rounds->len);
    for (guint i = 0; i < rounds; i++)
        g_array_append_val(run->rounds, (BreakdownRound){.idle_s = NAN});
    for (guint i = 0; i < result->cases->len; i++) {
        const Case *item = result->cases->pdata[i];
        if (label_of(item->id) && counter_of(item, "total_s") > 0)
            add_case_work(run, item, rounds);
    }
    return run;
}

typedef double (*RoundTime)(const Breakdown *breakdown, guint round);

static double idle_of(const Breakdown *breakdown, guint round)
{
    return g_array_index(breakdown->rounds, BreakdownRound, round).idle_s;
}

static double wall_of(const Breakdown *breakdown, guint round)
{
    return g_array_index(breakdown->rounds, BreakdownRound, round).busy_s +
           idle_of(breakdown, round);
}

static double outside_of(const Breakdown *breakdown, guint round)
{
    return g_array_index(breakdown->rounds, BreakdownRound, round).outside_s;
}

static GArray *list_times(const Breakdown *breakdown, RoundTime time_of)
{
    GArray *times_s = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < breakdown->rounds->len; i++) {
        const double time_s = time_of(breakdown, i);
        if (!isnan(time_s))
            g_array_append_val(times_s, time_s);
    }
    return times_s;
}

static TimeChange compare_times(const Breakdown *before, const Breakdown *after, RoundTime time_of)
{
    g_autoptr(GArray) one = list_times(before, time_of);
    g_autoptr(GArray) other = list_times(after, time_of);
    return one->len && other->len
               ? time_change_of((void *)one->data, one->len, (void *)other->data, other->len)
               : no_time;
}

/* Adds a side's waits, with a sign, to a table from a range's description to a double. */
static void add_waits(GHashTable *waits, const Breakdown *breakdown, double sign)
{
    for (guint i = 0; i < breakdown->ranges->len; i++) {
        const BreakdownRange *range = breakdown->ranges->pdata[i];
        if (!(range->waits > 0))
            continue;
        g_autofree char *name = range_describe(range);
        if (!g_hash_table_contains(waits, name))
            g_hash_table_insert(waits, g_strdup(name), g_new0(double, 1));
        *(double *)g_hash_table_lookup(waits, name) += sign * range->waits;
    }
}

static double count_waits(const Breakdown *breakdown)
{
    double count = 0;
    for (guint i = 0; i < breakdown->ranges->len; i++)
        count += ((const BreakdownRange *)breakdown->ranges->pdata[i])->waits;
    return count;
}

/* A wait drains the GPU, which then starves until the host is ahead again. So most of what it costs
 * shows as launching, and only the count of waits can lead to it. */
static bool explain_by_waits(ProfileChanges *changes, const Breakdown *before,
                             const Breakdown *after)
{
    g_autoptr(GHashTable) waits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (changes->view != BY_KERNEL) {
        add_waits(waits, before, -1);
        add_waits(waits, after, 1);
    }
    const double change = count_waits(after) - count_waits(before);
    const double sign = change < 0 ? -1 : 1, total = fabs(change);
    double most = 0;
    const char *name = NULL, *place = NULL;
    const double *count = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, waits);
    while (g_hash_table_iter_next(&each, (void **)&name, (void **)&count)) {
        if (sign * *count > most) {
            most = sign * *count;
            place = name;
        }
    }
    if (!(total >= 0.5))
        return false;
    changes->idle_place = g_strcmp0(place, BREAKDOWN_NO_RANGE) == 0 ? NULL : g_strdup(place);
    changes->idle_detail = g_strdup_printf("synchronising: %.3g %s wait%s for the GPU", total,
                                           sign > 0 ? "more" : "fewer", total < 1.005 ? "" : "s");
    return true;
}

/* The cause whose idle time moved furthest in the direction of the whole. */
static IdleCause find_idle_cause(const ProfileChanges *changes, const Breakdown *before,
                                 const Breakdown *after)
{
    double before_s[IDLE_CAUSES], after_s[IDLE_CAUSES];
    breakdown_totals_by_cause(before, before_s);
    breakdown_totals_by_cause(after, after_s);
    const double sign = time_change_s(&changes->idle) < 0 ? -1 : 1;
    IdleCause most = 0;
    for (IdleCause cause = 0; cause < IDLE_CAUSES; cause++)
        if (sign * (after_s[cause] - before_s[cause]) > sign * (after_s[most] - before_s[most]))
            most = cause;
    return most;
}

/* `step` is the judged case of a step's wall time, or NULL. */
static void compare_steps(ProfileChanges *changes, const Breakdown *before, const Breakdown *after,
                          double threshold, ComparedCase *step)
{
    changes->wall = compare_times(before, after, wall_of);
    changes->idle = compare_times(before, after, idle_of);
    changes->outside = compare_times(before, after, outside_of);
    const double idle_s = fabs(time_change_s(&changes->idle));
    if (isnan(idle_s))
        return;
    const ProfilePart *first = &g_array_index(changes->parts, ProfilePart, 0);
    const bool has_other_work =
        first->cause <= PART_FEWER_CALLS && fabs(time_change_s(&first->time)) > idle_s;
    const IdleCause cause = find_idle_cause(changes, before, after);
    /* Other work brings other gaps too, so a wait that came with it must fit the change. */
    const bool waits_fit = cause != IDLE_QUEUED && (count_waits(after) > count_waits(before)) ==
                                                       (time_change_s(&changes->idle) > 0);
    const bool has_other_waits =
        (waits_fit || !has_other_work) && explain_by_waits(changes, before, after);
    if (!has_other_waits)
        changes->idle_detail = g_strdup_printf("mostly %s", idle_cause_phrase(cause));
    if (step && step->verdict <= VERDICT_FASTER && step->verdict != changes->gpu_verdict &&
        !has_other_waits && fabs(log(step->ratio)) < log1p(host_threshold_factor * threshold)) {
        changes->wall_verdict = step->verdict = VERDICT_INCONCLUSIVE;
        step->regression = false;
        g_free(step->note);
        step->note = g_strdup("the host's speed varies this much between equal runs");
    }
    changes->idle_leads =
        fabs(time_change_s(&changes->gpu)) < threshold * changes->gpu.before_s &&
        (has_other_waits ? !has_other_work : changes->wall_verdict <= VERDICT_FASTER);
}

static ComparedCase *find_case(GArray *cases, const char *id)
{
    for (guint i = 0; i < cases->len; i++)
        if (strcmp(g_array_index(cases, ComparedCase, i).id, id) == 0)
            return &g_array_index(cases, ComparedCase, i);
    return NULL;
}

static void judge_wholes(ProfileChanges *changes, GArray *cases, double threshold)
{
    ComparedCase *wholes[] = {
        find_case(cases, changes->per_step ? PROFILE_CASE_STEP_GPU : PROFILE_CASE_GPU_BUSY),
        find_case(cases, changes->per_step ? PROFILE_CASE_STEP : PROFILE_CASE_PROGRAM)};
    Verdict *verdicts[] = {&changes->gpu_verdict, &changes->wall_verdict};
    g_autoptr(GArray) family = g_array_new(FALSE, FALSE, sizeof(ComparedCase));
    for (size_t i = 0; i < G_N_ELEMENTS(wholes); i++) {
        ComparedCase copy =
            wholes[i] ? *wholes[i] : (ComparedCase){.verdict = VERDICT_INCOMPARABLE};
        copy.note = NULL;
        copy.rounds_needed = NAN;
        g_array_append_val(family, copy);
    }
    verdict_judge_all(family, threshold, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(wholes); i++) {
        ComparedCase *again = &g_array_index(family, ComparedCase, i);
        /* Among many cases, few rounds can borrow from what the others say of the noise. */
        if (wholes[i] && wholes[i]->verdict == VERDICT_INCONCLUSIVE) {
            g_free(wholes[i]->note);
            *wholes[i] = *again;
        } else {
            g_free(again->note);
        }
        *verdicts[i] = wholes[i] ? wholes[i]->verdict : VERDICT_INCOMPARABLE;
    }
}

static double kernel_time_s(const Breakdown *breakdown, const char *label)
{
    double time_s = 0;
    for (guint i = 0; i < breakdown->work->len; i++)
        if (strcmp(((const BreakdownWork *)breakdown->work->pdata[i])->kernel, label) == 0)
            time_s += breakdown_work_mean_s(breakdown, breakdown->work->pdata[i]);
    return time_s;
}

/* For a case that the rules for all results call one. */
static bool is_regression(const ProfileChanges *changes, const ComparedCase *item,
                          const Breakdown *before, const Breakdown *after, double threshold)
{
    const bool is_slower = item->verdict == VERDICT_SLOWER;
    /* Runs with steps may differ in length. Counting leaves a run without these two. */
    if (strcmp(item->id, PROFILE_CASE_PROGRAM) == 0 || strcmp(item->id, PROFILE_CASE_GPU_BUSY) == 0)
        return !changes->per_step || (item->after && item->after->status > CASE_SKIPPED);
    if (label_of(item->id))
        return is_slower && kernel_time_s(after, label_of(item->id)) -
                                    kernel_time_s(before, label_of(item->id)) >=
                                least_kernel_share * threshold * changes->gpu.before_s;
    return is_slower && changes->per_step && g_str_has_prefix(item->id, PROFILE_CASE_STEP);
}

/* Whether the runs are alike, and yet were cut into steps of very different lengths. */
static bool have_other_steps(const Breakdown *before, const Breakdown *after,
                             const Breakdown *whole_before, const Breakdown *whole_after)
{
    return fabs(log(breakdown_launches(after) / breakdown_launches(before))) > log(1.8) &&
           fabs(log(breakdown_launches(whole_after) / breakdown_launches(whole_before))) <
               log(1.05);
}

static BreakdownView choose_view(const Breakdown *before, const Breakdown *after,
                                 const BreakdownView *asked)
{
    if (before->ranges->len == 1 || after->ranges->len == 1)
        return BY_KERNEL;
    return asked ? *asked : after->view;
}

static double first_change_s(const GArray *parts)
{
    return fabs(time_change_s(&g_array_index(parts, ProfilePart, 0).time));
}

/* Whether most of the change is in parts that took little of the time, such as those of one block.
 */
static bool is_local(const ProfileChanges *changes, double all_s)
{
    double change_s = 0, before_s = 0;
    for (guint i = 0; i < changes->parts->len && change_s < all_s * 2 / 3; i++) {
        const TimeChange *time = &g_array_index(changes->parts, ProfilePart, i).time;
        change_s += fabs(time_change_s(time));
        before_s += time->before_s;
    }
    return before_s < changes->gpu.before_s / 10;
}

/* A change of precision or of a library is in every module, and in few operators. */
static void prefer_operators(ProfileChanges *changes, const Breakdown *before,
                             const Breakdown *after, double threshold)
{
    const double all_s = profile_parts_sum_changes_s(changes->parts);
    if (all_s < threshold * changes->gpu.before_s || first_change_s(changes->parts) > all_s / 3 ||
        is_local(changes, all_s))
        return;
    g_autoptr(GArray) parts = profile_parts_find(before, after, BY_OPERATOR);
    if (first_change_s(parts) < 1.5 * first_change_s(changes->parts))
        return;
    g_array_unref(changes->parts);
    changes->parts = g_steal_pointer(&parts);
    changes->view = BY_OPERATOR;
}

/* A sum of the work that --filter kept can only be set against a sum of the same work. Only a
 * step has a case for that sum, and so a verdict. */
static bool have_like_sums(const Result *before, const Result *after)
{
    const json_t *one = result_profile_filters(before), *other = result_profile_filters(after);
    return (!one && !other) || (json_equal(one, other) && breakdown_has_steps(before->breakdown) &&
                                breakdown_has_steps(after->breakdown));
}

static void set_sums_aside(GArray *cases)
{
    for (guint i = 0; i < cases->len; i++) {
        ComparedCase *item = &g_array_index(cases, ComparedCase, i);
        const bool is_step = strcmp(item->id, PROFILE_CASE_STEP) == 0;
        if (strcmp(item->id, PROFILE_CASE_PROGRAM) == 0 ||
            strcmp(item->id, PROFILE_CASE_GPU_BUSY) == 0 || label_of(item->id))
            continue;
        /* A side may lack any of the others, as those of 1.0.0 do. */
        item->regression = item->regression && item->verdict == VERDICT_SLOWER;
        if (is_step || isnan(item->ratio))
            continue;
        item->verdict = VERDICT_INCOMPARABLE;
        item->regression = false;
        item->ratio = item->ratio_lo = item->ratio_hi = item->rounds_needed = NAN;
        item->p_value = item->adjusted_p_value = NAN;
        g_free(item->note);
        item->note = g_strdup("`profile --filter` kept other work on each side");
    }
}

ProfileChanges *profile_changes_find(const Result *before, const Result *after,
                                     const BreakdownView *view, double threshold, GArray *cases)
{
    if (!result_is_profile(before) || !result_is_profile(after))
        return NULL;
    if (!have_like_sums(before, after)) {
        set_sums_aside(cases);
        return NULL;
    }
    g_autoptr(Breakdown) whole_before = breakdown_of_cases(before);
    g_autoptr(Breakdown) whole_after = breakdown_of_cases(after);
    if (whole_before->work->len == 0 || whole_after->work->len == 0)
        return NULL;
    const Breakdown *one = before->breakdown, *other = after->breakdown;
    ProfileChanges *changes = g_new(ProfileChanges, 1);
    *changes = (ProfileChanges){.wall = no_time, .idle = no_time, .outside = no_time};
    if (breakdown_has_steps(one) != breakdown_has_steps(other))
        changes->note = "Only one side has steps, so whole runs are compared, start-up included.";
    else if (breakdown_has_steps(one) && have_other_steps(one, other, whole_before, whole_after))
        changes->note = "The two sides' steps are not the same part of the program, so whole runs "
                        "are compared. `profile --step` names the range that is a step.";
    if (!one || !other || changes->note) {
        one = whole_before;
        other = whole_after;
    }
    changes->per_step = breakdown_has_steps(one);
    changes->view = choose_view(one, other, view);
    changes->is_unconfirmed = one->rounds->len < 2 || other->rounds->len < 2;
    changes->gpu = compare_times(one, other, breakdown_gpu_time_s);
    changes->parts = profile_parts_find(one, other, changes->view);
    if (!view && changes->view == BY_RANGE)
        prefer_operators(changes, one, other, threshold);
    changes->precision = precision_change_find(one, other);
    judge_wholes(changes, cases, threshold);
    if (changes->per_step)
        compare_steps(changes, one, other, threshold, find_case(cases, PROFILE_CASE_STEP));
    /* Rounds' totals that were made from their medians vary less than the real ones did. */
    const ComparedCase *busy = find_case(cases, PROFILE_CASE_GPU_BUSY);
    if (one == whole_before && busy && !changes->is_unconfirmed)
        changes->gpu.margin_s = fmax(changes->gpu.margin_s,
                                     changes->gpu.before_s * (busy->ratio_hi - busy->ratio_lo) / 2);
    for (guint i = 0; i < cases->len; i++) {
        ComparedCase *item = &g_array_index(cases, ComparedCase, i);
        item->regression = item->regression && is_regression(changes, item, one, other, threshold);
    }
    return changes;
}

void profile_changes_free(ProfileChanges *changes)
{
    g_array_unref(changes->parts);
    g_free(changes->idle_place);
    g_free(changes->idle_detail);
    g_free(changes);
}
