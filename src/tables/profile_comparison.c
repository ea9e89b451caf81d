#include "tables/profile_comparison.h"

#include "format/phrase.h"
#include "format/text.h"

#include <math.h>

enum { MOST_LISTED = 10, NAME_CHARACTERS = 36, DETAIL_CHARACTERS = 48, HEAD_CHARACTERS = 8 };

/* A part that has less of all the change is left to the last row. */
static const double least_listed_share = 0.01;

UnitsText profile_comparison_signed(double change_s)
{
    UnitsText text;
    g_snprintf(text.text, sizeof text.text, "%s%s", change_s < 0 ? "-" : "+",
               units_time(fabs(change_s)).text);
    return text;
}

static const ProfilePart *part_at(const ProfileChanges *changes, guint place)
{
    return &g_array_index(changes->parts, ProfilePart, place);
}

static const char *unit_of(const ProfileChanges *changes)
{
    return changes->per_step ? "a step" : "the whole run";
}

static const char *word_verdict(const ProfileChanges *changes, Verdict verdict)
{
    return changes->is_unconfirmed || verdict == VERDICT_INCOMPARABLE ? "unconfirmed"
                                                                      : verdict_names[verdict];
}

/* Such as "41 ms → 44 ms, +3 ms ± 0.1 ms (+7.3%), slower". The caller frees it. */
static char *word_change(const ProfileChanges *changes, const TimeChange *time, Verdict verdict)
{
    const bool has_interval = !isnan(time->margin_s);
    return g_strdup_printf(
        "%s → %s, %s%s%s (%s), %s", units_time(time->before_s).text, units_time(time->after_s).text,
        profile_comparison_signed(time_change_s(time)).text, has_interval ? " ± " : "",
        has_interval ? units_time(time->margin_s).text : "",
        phrase_change(time->after_s / time->before_s).text, word_verdict(changes, verdict));
}

/* Where the word starts in which two names first differ, in characters. */
static glong find_difference(const char *one, const char *other)
{
    const char *place = one;
    while (*place && *place == other[place - one])
        place++;
    const char *word = place;
    while (word > one && place - word < HEAD_CHARACTERS && g_ascii_isalnum(word[-1]))
        word--;
    return g_utf8_strlen(one, word - one);
}

/* A kernel's name is long, and its start says most. But where the start is that of the kernel that
 * it replaced too, it gives way to the characters from `difference` on. */
static void append_name(GString *text, const char *name, glong most, glong difference)
{
    const glong length = g_utf8_strlen(name, -1);
    glong first = 0;
    if (length > most && difference > most - HEAD_CHARACTERS) {
        g_autofree char *head = g_utf8_substring(name, 0, HEAD_CHARACTERS);
        g_string_append_printf(text, "%s…", head);
        first = difference;
        most -= HEAD_CHARACTERS + 1;
    }
    g_autofree char *kept = g_utf8_substring(name, first, MIN(length, first + most));
    g_string_append_printf(text, "%s%s", kept, length > first + most ? "…" : "");
}

char *profile_comparison_cause(const ProfilePart *part)
{
    g_auto(GStrv) names = g_strsplit(part->detail, " for ", 2);
    const glong count = g_strv_length(names),
                difference = count == 2 ? find_difference(names[0], names[1]) : 0;
    GString *text = g_string_new(part_cause_names[part->cause]);
    for (glong i = 0; i < count; i++)
        append_name(g_string_append(text, i == 0 ? ": " : " for "), names[i],
                    DETAIL_CHARACTERS / count, difference);
    return g_string_free(text, FALSE);
}

static char *name_idle(const ProfileChanges *changes)
{
    return g_strjoin(", after ", "idle", changes->idle_place, NULL);
}

static void add_row(Table *table, const char *name, const TimeChange *time, const char *cause)
{
    const double change_s = time_change_s(time);
    const bool is_clear = fabs(change_s) > time->margin_s;
    g_autofree char *short_name = text_shorten(name, NAME_CHARACTERS);
    table_row(table);
    table_number(table, change_s, profile_comparison_signed(change_s).text)->colour =
        !is_clear      ? TABLE_PLAIN
        : change_s > 0 ? TABLE_BAD
                       : TABLE_GOOD;
    table_number(table, time->margin_s, units_time(time->margin_s).text);
    table_number(table, time->before_s, units_time(time->before_s).text);
    table_text(table, short_name);
    table_text(table, fabs(change_s) <= time->margin_s ? "within the noise" : cause);
}

static void add_idle_row(Table *table, const ProfileChanges *changes)
{
    g_autofree char *name = name_idle(changes);
    add_row(table, name, &changes->idle, changes->idle_detail);
}

guint profile_comparison_count_listed(const ProfileChanges *changes)
{
    const double all_s = profile_parts_sum_changes_s(changes->parts);
    guint listed = 1;
    while (listed < MIN(changes->parts->len, MOST_LISTED) &&
           fabs(time_change_s(&part_at(changes, listed)->time)) > least_listed_share * all_s)
        listed++;
    return listed;
}

static void add_part_rows(Table *table, const ProfileChanges *changes)
{
    const guint listed = profile_comparison_count_listed(changes);
    TimeChange rest = {.margin_s = NAN};
    for (guint i = 0; i < changes->parts->len; i++) {
        const ProfilePart *part = part_at(changes, i);
        if (i < listed) {
            g_autofree char *cause = profile_comparison_cause(part);
            add_row(table, part->name, &part->time, time_change_s(&part->time) != 0 ? cause : "");
        } else {
            rest.before_s += part->time.before_s;
            rest.after_s += part->time.after_s;
        }
    }
    g_autofree char *name = g_strdup_printf("%u more", changes->parts->len - listed);
    if (listed < changes->parts->len)
        add_row(table, name, &rest, "");
}

static void add_headline(Document *document, const ProfileChanges *changes, const char *subject,
                         const TimeChange *time, Verdict verdict)
{
    g_autofree char *text = word_change(changes, time, verdict);
    document_item(document,
                  verdict == VERDICT_SLOWER   ? TABLE_BAD
                  : verdict == VERDICT_FASTER ? TABLE_GOOD
                                              : TABLE_BOLD,
                  "%s of %s: %s", subject, unit_of(changes), text);
}

void profile_comparison_note_precision(Document *document, const ProfileChanges *changes)
{
    if (changes->precision.after)
        document_item(document, TABLE_BOLD, "Precision: %s → %s, going by the kernels' names",
                      changes->precision.before, changes->precision.after);
}

/* Work outside the steps has no verdict, so a large change in it must at least be seen. */
static void note_outside(Document *document, const Comparison *comparison)
{
    const ProfileChanges *changes = comparison->profile;
    const TimeChange *outside = &changes->outside;
    const double steps =
        changes->per_step ? breakdown_mean_round(comparison->before->breakdown).steps : (double)NAN;
    const double run_s = outside->before_s + steps * changes->gpu.before_s;
    /* It holds a part of the first and the last step, which change with the rest. */
    if (fabs(time_change_s(outside)) >
        0.1 * run_s + 2 * fabs(time_change_s(&changes->gpu)) + changes->gpu.before_s)
        document_item(document, TABLE_WARNING,
                      "GPU time outside the steps, which is not judged: %s → %s a run.",
                      units_time(outside->before_s).text, units_time(outside->after_s).text);
}

void profile_comparison_describe(Document *document, const Comparison *comparison)
{
    const ProfileChanges *changes = comparison->profile;
    add_headline(document, changes, "GPU time", &changes->gpu, changes->gpu_verdict);
    if (!isnan(changes->wall.before_s))
        add_headline(document, changes, "Wall time", &changes->wall, changes->wall_verdict);
    profile_comparison_note_precision(document, changes);
    Table *table = table_new();
    table_column(table, "change", TABLE_RIGHT);
    table_column(table, "± (95%)", TABLE_RIGHT);
    table_column(table, "BASE", TABLE_RIGHT);
    table_column(table, breakdown_view_names[changes->view], TABLE_LEFT);
    table_column(table, "what changed", TABLE_LEFT);
    if (changes->idle_leads)
        add_idle_row(table, changes);
    add_part_rows(table, changes);
    if (changes->idle_detail && !changes->idle_leads)
        add_idle_row(table, changes);
    table_drop_empty_columns(table);
    document_table(document, table);
    note_outside(document, comparison);
    if (changes->note)
        document_item(document, TABLE_WARNING, "%s", changes->note);
    const BreakdownView *asked = comparison->options.view;
    if (asked && *asked != changes->view && !changes->note)
        document_item(document, TABLE_WARNING,
                      "A side has no ranges, so the change is split by kernel. `profile --by %s` "
                      "records them.",
                      breakdown_view_names[*asked]);
    if (result_profile_filters(comparison->after))
        document_item(document, TABLE_WARNING,
                      "The GPU time is only that of the work that `profile --filter` kept.");
    for (guint i = 0; i < comparison->cases->len; i++) {
        const ComparedCase *item = &g_array_index(comparison->cases, ComparedCase, i);
        if (item->regression && item->verdict == VERDICT_INCOMPARABLE)
            document_item(document, TABLE_BAD, "%s: %s (a regression)", item->id, item->note);
    }
}

/* The wholes come before any kernel. */
static const ComparedCase *find_first_regression(const Comparison *comparison)
{
    const ComparedCase *first = NULL;
    for (guint i = 0; i < comparison->cases->len; i++) {
        const ComparedCase *item = &g_array_index(comparison->cases, ComparedCase, i);
        if (item->regression && (!first || strcmp(item->id, PROFILE_CASE_STEP) == 0))
            first = item;
    }
    return first;
}

/* The largest part may be a gain that hides what made the whole slower. */
static void name_largest_rise(GString *text, const ProfileChanges *changes, double threshold)
{
    if (time_change_s(&changes->gpu) <= threshold * changes->gpu.before_s)
        return;
    guint place = 0;
    while (place + 1 < changes->parts->len && time_change_s(&part_at(changes, place)->time) <= 0)
        place++;
    g_autofree char *name = text_shorten(part_at(changes, place)->name, NAME_CHARACTERS);
    if (place > 0)
        g_string_append_printf(text, " The largest rise is in %s.", name);
}

char *profile_comparison_summary(const Comparison *comparison)
{
    const ProfileChanges *changes = comparison->profile;
    const ComparedCase *first = find_first_regression(comparison);
    const double ratio = changes->gpu.after_s / changes->gpu.before_s;
    GString *text = g_string_new(first                     ? "Regression: "
                                 : changes->is_unconfirmed ? "Unconfirmed: "
                                                           : "No regression found: ");
    g_string_append_printf(text, "the GPU time of %s changed by %s", unit_of(changes),
                           phrase_change(ratio).text);
    if (!isnan(changes->wall.before_s))
        g_string_append_printf(text, ", and its wall time by %s",
                               phrase_change(changes->wall.after_s / changes->wall.before_s).text);
    if (first && changes->gpu_verdict != VERDICT_SLOWER &&
        strcmp(first->id, PROFILE_CASE_STEP) != 0)
        g_string_append_printf(text, "; %s is %s", first->id,
                               first->verdict == VERDICT_SLOWER ? "slower" : "not ok");
    g_string_append_c(text, '.');
    name_largest_rise(text, changes, comparison->options.threshold);
    if (changes->is_unconfirmed)
        g_string_append(text, " One round shows no spread; profile each side with --rounds 3.");
    else if (!first && changes->gpu_verdict == VERDICT_INCONCLUSIVE &&
             ratio > 1 + comparison->options.threshold)
        g_string_append(text, " It may be slower; more rounds would tell.");
    return g_string_free(text, FALSE);
}

static json_t *time_to_json(const TimeChange *time)
{
    json_t *object = json_object();
    json_put_number(object, "base_s", time->before_s);
    json_put_number(object, "new_s", time->after_s);
    json_put_number(object, "change_s", time_change_s(time));
    json_put_number(object, "change_lo_s", time_change_s(time) - time->margin_s);
    json_put_number(object, "change_hi_s", time_change_s(time) + time->margin_s);
    return object;
}

json_t *profile_comparison_to_json(const Comparison *comparison)
{
    const ProfileChanges *changes = comparison->profile;
    json_t *gpu = time_to_json(&changes->gpu), *wall = time_to_json(&changes->wall),
           *idle = time_to_json(&changes->idle), *parts = json_array();
    json_put_text(gpu, "verdict", word_verdict(changes, changes->gpu_verdict));
    json_put_text(wall, "verdict",
                  changes->per_step ? word_verdict(changes, changes->wall_verdict) : NULL);
    json_put_text(idle, "range", changes->idle_place);
    json_put_text(idle, "detail", changes->idle_detail);
    json_object_set_new(idle, "leads", json_boolean(changes->idle_leads));
    for (guint i = 0; i < changes->parts->len; i++) {
        const ProfilePart *part = part_at(changes, i);
        json_t *element = time_to_json(&part->time);
        json_put_text(element, "name", part->name);
        json_put_text(element, "cause", part_cause_names[part->cause]);
        json_put_text(element, "detail", part->detail);
        json_array_append_new(parts, element);
    }
    return json_pack("{s:s, s:s, s:b, s:o, s:o, s:o, s:s?, s:s?, s:o}", "per",
                     changes->per_step ? "step" : "run", "by", breakdown_view_names[changes->view],
                     "unconfirmed", changes->is_unconfirmed, "gpu_time", gpu, "wall_time", wall,
                     "idle_time", idle, "base_precision", changes->precision.before,
                     "new_precision", changes->precision.after, "parts", parts);
}
