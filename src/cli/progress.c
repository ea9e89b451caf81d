#include "cli/progress.h"

#include "base/clock.h"
#include "format/text.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_COLUMNS = 20, LEAST_ID_COLUMNS = 12, USUAL_COLUMNS = 80 };

static const double redraw_s = 0.1;

/* About what PAPI takes for a case, whatever its timing took. */
static const double gpu_count_s = 0.5;

/* Supposes that the steps to come take as long as those so far. NAN where there are none. */
static double time_left_s(const ProgressBar *bar)
{
    const size_t steps = bar->now.steps_done - bar->pace_start_step;
    const double counting_s = gpu_count_s * (double)bar->now.gpu_counts;
    if (steps == 0)
        return bar->now.stage == STAGE_COUNTING && counting_s > 0 ? counting_s : NAN;
    const double step_s = (bar->step_start_s - bar->pace_start_s) / (double)steps;
    const double spent_s = fmin(clock_now_s() - bar->step_start_s, step_s);
    return step_s * (double)bar->now.steps_left - spent_s +
           (bar->now.stage == STAGE_TIMING ? counting_s : 0);
}

static void append_time_left(GString *line, const ProgressBar *bar)
{
    const double estimate_s = time_left_s(bar);
    if (isnan(estimate_s))
        return;
    const long left_s = lround(ceil(estimate_s));
    if (left_s >= 3600)
        g_string_append_printf(line, ", %ld h %ld min left", left_s / 3600, left_s / 60 % 60);
    else
        g_string_append_printf(line, ", %ld:%02ld left", left_s / 60, left_s % 60);
}

static void erase(ProgressBar *bar)
{
    if (bar->drawn)
        fputs("\r\033[K", stderr);
    bar->drawn = false;
}

static void draw(void *data)
{
    ProgressBar *bar = data;
    if (!bar->on_terminal || !bar->id || (bar->drawn && clock_now_s() < bar->drawn_s + redraw_s))
        return;
    const size_t steps = bar->now.steps_done + bar->now.steps_left;
    g_autoptr(GString) line = g_string_new("[");
    for (size_t i = 0; i < BAR_COLUMNS; i++)
        g_string_append_c(line, i < BAR_COLUMNS * bar->now.steps_done / steps ? '#' : '.');
    g_string_append_printf(line, "] %zu%%", 100 * bar->now.steps_done / steps);
    append_time_left(line, bar);
    g_string_append_printf(line, "  %s  ", bar->stage);

    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    const long room = (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1 - (long)line->len;
    g_autofree char *id = text_shorten(bar->id, (size_t)MAX(room, LEAST_ID_COLUMNS));
    /* Wrapping is off while the line is written: a wrapped line could not be drawn over. */
    fprintf(stderr, "\r\033[?7l%s%s\033[K\033[?7h", line->str, id);
    bar->drawn = true;
    bar->drawn_s = clock_now_s();
}

static char *describe_stage(const Progress *progress)
{
    g_autoptr(GString) text = g_string_new("counters");
    if (progress->stage == STAGE_TIMING)
        g_string_printf(text, "round %u/%u", progress->round, progress->rounds);
    if (progress->variant)
        g_string_append_printf(text, " of %s", progress->variant);
    return text_plain(text->str);
}

static void advance(const Progress *progress, void *data)
{
    ProgressBar *bar = data;
    g_autofree char *last_stage = bar->stage;
    bar->stage = describe_stage(progress);
    g_free(bar->id);
    bar->id = g_strdup(progress->id);
    bar->step_start_s = clock_now_s();
    if (progress->steps_done == 0 || progress->stage != bar->now.stage) {
        bar->pace_start_step = progress->steps_done;
        bar->pace_start_s = bar->step_start_s;
    }
    bar->now = *progress;
    bar->now.id = bar->now.variant = NULL;
    if (!bar->on_terminal && g_strcmp0(last_stage, bar->stage) != 0) {
        g_autoptr(GString) line = g_string_new(bar->stage);
        append_time_left(line, bar);
        fprintf(stderr, "%s\n", line->str);
    }
    draw(bar);
}

static void report_fault(const Case *item, void *data)
{
    erase(data);
    g_autofree char *line = g_strdup_printf("%s: %s: %s", item->id, case_status_names[item->status],
                                            item->reason ? item->reason : "");
    /* A traceback keeps its lines, set in from the first. */
    g_auto(GStrv) lines = g_strsplit(line, "\n", -1);
    for (char **each = lines; *each; each++) {
        fputs(each == lines || !**each ? "" : "    ", stderr);
        text_write_plain(stderr, *each);
        fputc('\n', stderr);
    }
}

Observer progress_observer(ProgressBar *bar)
{
    bar->on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (Observer){advance, draw, report_fault, bar};
}

void progress_clear(ProgressBar *bar)
{
    erase(bar);
    g_clear_pointer(&bar->stage, g_free);
    g_clear_pointer(&bar->id, g_free);
}
