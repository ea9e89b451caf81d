#include "base/process.h"

#include "base/clock.h"
#include "base/reaper.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_BYTES = 1 << 20, POLL_MS = 50 };

/* The pipes that a running program is watched by. */
enum { PIPE_OUT, PIPE_ERR, PIPE_REPORT, PIPE_COUNT };

void process_tie_to_parent(gpointer parent)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The parent may have died before the request above. */
    if (getppid() != GPOINTER_TO_INT(parent))
        _exit(127);
}

/* Reads what poll() found on either stream. Past `kept_bytes` it is dropped, so that the program
 * never blocks on a full pipe. */
static void drain(struct pollfd *pipes, GString *const texts[2], size_t kept_bytes)
{
    for (int i = PIPE_OUT; i <= PIPE_ERR; i++) {
        if (!pipes[i].revents)
            continue;
        char block[16384];
        const ssize_t count = read(pipes[i].fd, block, sizeof block);
        if (count <= 0) {
            close(pipes[i].fd);
            pipes[i].fd = -1;
        } else if (texts[i]->len < kept_bytes) {
            g_string_append_len(texts[i], block, count);
        }
    }
}

/* The reaper ends once all below it has. A process that is stuck inside a driver may not die at
 * once, so the wait is bounded. */
static void end_reaper(pid_t reaper)
{
    kill(reaper, REAPER_STOP);
    const double end_s = clock_now_s() + 1;
    siginfo_t ended = {0};
    while (waitid(P_PID, (id_t)reaper, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid &&
           clock_now_s() < end_s)
        g_usleep(100);
    if (!ended.si_pid)
        return;
    /* Where the reaper was itself killed, its group is all that can still be reached. */
    kill(-reaper, SIGKILL);
    waitpid(reaper, NULL, 0);
}

static bool start(const ProcessRequest *request, Reaper *reaper, GPid *child, struct pollfd *pipes,
                  GError **error)
{
    if (!reaper_open(reaper, false))
        return error_set(error, ERROR_MACHINE, "cannot start %s: %s", request->argv[0],
                         g_strerror(errno));
    g_autoptr(GError) fault = NULL;
    g_spawn_async_with_pipes(request->folder, (char **)request->argv, (char **)request->environment,
                             G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, reaper_fork, reaper,
                             child, NULL, &pipes[PIPE_OUT].fd, &pipes[PIPE_ERR].fd, &fault);
    reaper_started(reaper);
    pipes[PIPE_REPORT].fd = reaper->pipe[0];
    if (!fault)
        return true;
    close(reaper->pipe[0]);
    return error_set(error, ERROR_MACHINE, "%s", fault->message);
}

bool process_run(const ProcessRequest *request, ProcessOutcome *outcome, GError **error)
{
    *outcome = (ProcessOutcome){.status = -1};
    struct pollfd pipes[PIPE_COUNT] = {{.events = POLLIN}, {.events = POLLIN}, {.events = POLLIN}};
    Reaper reaper;
    GPid child = 0;
    if (!start(request, &reaper, &child, pipes, error))
        return false;

    GString *const texts[2] = {g_string_new(NULL), g_string_new(NULL)};
    const size_t kept_bytes = request->kept_bytes ? request->kept_bytes : KEPT_BYTES;
    const double end_s = clock_now_s() + request->deadline_s;
    /* The report marks the end, and not the streams: a grandchild can hold those open. */
    while (!pipes[PIPE_REPORT].revents && !outcome->timed_out) {
        if (poll(pipes, PIPE_COUNT, POLL_MS) > 0)
            drain(pipes, texts, kept_bytes);
        outcome->timed_out = !pipes[PIPE_REPORT].revents && clock_now_s() > end_s;
    }
    end_reaper(child);
    ReaperReport report = {0};
    if (outcome->timed_out) {
        close(reaper.pipe[0]);
    } else {
        report = reaper_finish(&reaper);
        outcome->wall_s = report.wall_s;
        outcome->status = WIFEXITED(report.status) ? WEXITSTATUS(report.status) : -1;
        outcome->signal = WIFSIGNALED(report.status) ? WTERMSIG(report.status) : 0;
    }
    for (int blocks = 0; blocks < 256 && poll(pipes, PIPE_REPORT, 0) > 0; blocks++)
        drain(pipes, texts, kept_bytes);
    outcome->out = g_utf8_make_valid(texts[PIPE_OUT]->str, (gssize)texts[PIPE_OUT]->len);
    outcome->err = g_utf8_make_valid(texts[PIPE_ERR]->str, (gssize)texts[PIPE_ERR]->len);
    for (int i = PIPE_OUT; i <= PIPE_ERR; i++) {
        outcome->cut |= texts[i]->len >= kept_bytes;
        g_string_free(texts[i], TRUE);
        if (pipes[i].fd >= 0)
            close(pipes[i].fd);
    }
    return !report.start_errno || error_set(error, ERROR_MACHINE, "cannot start %s: %s",
                                            request->argv[0], g_strerror(report.start_errno));
}

void process_outcome_clear(ProcessOutcome *outcome)
{
    g_clear_pointer(&outcome->out, g_free);
    g_clear_pointer(&outcome->err, g_free);
}
