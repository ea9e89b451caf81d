#include "report/report_profile.h"

#include "result/breakdown_totals.h"
#include "tables/breakdown_tables.h"
#include "tables/profile_comparison.h"

#include <math.h>

enum { MOST_HIGHLIGHTS = 3, MOST_ROWS = 40, MOST_FOLDED_ROWS = 2000 };

static void add_costliest_operators(Document *document, const Breakdown *breakdown)
{
    g_autoptr(GPtrArray) totals = breakdown_totals_by_operator(breakdown, false);
    for (guint i = 0; i < MIN(totals->len, MOST_HIGHLIGHTS); i++) {
        const BreakdownTotal *total = totals->pdata[i];
        document_item(document, TABLE_PLAIN, "%.1f%% of the GPU time is in %s",
                      100 * total->time_s / breakdown_mean_gpu_time_s(breakdown), total->name);
    }
}

/* The cases come sorted by their total time. */
static void add_costliest_kernels(Document *document, const Result *result)
{
    for (guint i = 0, listed = 0; i < result->cases->len && listed < MOST_HIGHLIGHTS; i++) {
        const Case *item = result->cases->pdata[i];
        const Counter *total = case_counter(item, "total_s");
        if (total)
            document_item(document, TABLE_PLAIN, "%s of the whole run's GPU time is in %s",
                          units_time(total->value).text, item->id);
        listed += total != NULL;
    }
}

void report_profile_add_highlights(Document *document, const Result *result)
{
    if (breakdown_has_steps(result->breakdown))
        breakdown_tables_add_steps(document, result);
    if (result->breakdown && result->breakdown->view != BY_KERNEL)
        add_costliest_operators(document, result->breakdown);
    else
        add_costliest_kernels(document, result);
}

void report_profile_add_changes(Document *document, const Comparison *comparison)
{
    const ProfileChanges *changes = comparison->profile;
    profile_comparison_note_precision(document, changes);
    if (changes->idle_leads)
        document_item(document, TABLE_PLAIN, "%s of idle time: %s",
                      profile_comparison_signed(time_change_s(&changes->idle)).text,
                      changes->idle_detail);
    for (guint i = 0; i < MIN(changes->parts->len, MOST_HIGHLIGHTS); i++) {
        const ProfilePart *part = &g_array_index(changes->parts, ProfilePart, i);
        const double change_s = time_change_s(&part->time);
        g_autofree char *cause = profile_comparison_cause(part);
        if (fabs(change_s) > fmax(part->time.margin_s, 0.001 * changes->gpu.before_s))
            document_item(document, change_s > 0 ? TABLE_BAD : TABLE_GOOD, "%s in %s: %s",
                          profile_comparison_signed(change_s).text, part->name, cause);
    }
}

void report_profile_add_breakdown(Document *document, const Result *result)
{
    if (result->breakdown->view != BY_KERNEL) {
        breakdown_tables_add_view(document, result, BY_RANGE, MOST_ROWS);
        Document *whole = document_new();
        breakdown_tables_add_view(whole, result, BY_RANGE, MOST_FOLDED_ROWS);
        document_details(document, NULL, "Every range", whole);
        breakdown_tables_add_view(document, result, BY_OPERATOR, MOST_ROWS);
    }
    breakdown_tables_add_idle(document, result->breakdown);
    breakdown_tables_add_steps(document, result);
}
