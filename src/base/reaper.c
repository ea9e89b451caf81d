#include "base/reaper.h"

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

bool reaper_open(Reaper *reaper, bool foreground)
{
    /* Were SIGCHLD ignored, as a parent can leave it, every failure would read as success. */
    signal(SIGCHLD, SIG_DFL);
    *reaper = (Reaper){.parent = getpid(), .opened_s = clock_now_s(), .foreground = foreground};
    return pipe2(reaper->pipe, O_CLOEXEC) == 0;
}

static void report(const Reaper *reaper, ReaperReport news)
{
    /* It fails only where the parent has gone. */
    (void)!write(reaper->pipe[1], &news, sizeof news);
}

void reaper_fail(const Reaper *reaper, int start_errno)
{
    report(reaper, (ReaperReport){.status = W_EXITCODE(127, 0), .start_errno = start_errno});
    _exit(127);
}

/* The next name in a folder of /proc that is a number, or -1. */
static int next_number(DIR *folder)
{
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (*entry->d_name >= '0' && *entry->d_name <= '9')
            return (int)strtol(entry->d_name, NULL, 10);
    return -1;
}

/* The reaper never execs, so it would hold open the parent's pipes, sockets, locks and GPU. */
static void close_all_but(int kept)
{
    DIR *folder = opendir("/proc/self/fd");
    for (int descriptor = 0; (descriptor = next_number(folder)) >= 0;)
        if (descriptor != kept && descriptor != dirfd(folder))
            close(descriptor);
    if (folder)
        closedir(folder);
}

/* /proc/PID/stat reads "PID (NAME) STATE PARENT ...", and a name may hold any character. */
static bool is_our_child(pid_t process)
{
    char path[32], text[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    const int file = open(path, O_RDONLY);
    if (file < 0)
        return false;
    const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return name_end && strtol(name_end + strlen(") S"), NULL, 10) == getpid();
}

/* A child's id cannot be reused until we have waited for it, so no stranger is ever hit. */
static bool kill_children(void)
{
    bool killed = false;
    DIR *folder = opendir("/proc");
    for (pid_t process = 0; (process = next_number(folder)) >= 0;)
        killed |= is_our_child(process) && kill(process, SIGKILL) == 0;
    if (folder)
        closedir(folder);
    return killed;
}

/* The children of each child that dies become ours, so this goes down a generation at a time. It
 * ends early where only processes of another user are left, such as those of sudo. */
static void kill_descendants(void)
{
    for (pid_t ended = 0; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended > 0)
            continue;
        if (!kill_children())
            return;
        waitpid(-1, NULL, 0);
    }
}

/* Returns false where the reaper is told to stop first. */
static bool await_program(const Reaper *reaper, pid_t program, const sigset_t *signals, int *status)
{
    for (;;) {
        siginfo_t received = {0};
        const int number = sigwaitinfo(signals, &received);
        if (number == REAPER_STOP)
            return false;
        if (number == SIGCHLD) {
            for (pid_t ended = 0; (ended = waitpid(-1, status, WNOHANG)) > 0;)
                if (ended == program)
                    return true;
        } else if (number > 0 && received.si_pid == reaper->parent) {
            /* This asks for a traceback. A core that holds a GPU's memory can fill a disk. */
            if (number == SIGABRT)
                prlimit(program, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL);
            kill(program, number);
        } else if (number > 0 && received.si_pid == program && reaper->foreground) {
            kill(reaper->parent, number);
        }
    }
}

static void follow_parent(pid_t parent, int signal_number)
{
    prctl(PR_SET_PDEATHSIG, signal_number);
    /* The parent may have died before the request above. */
    if (getppid() != parent)
        _exit(127);
}

void reaper_fork(void *data)
{
    const Reaper *reaper = data;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    follow_parent(reaper->parent, REAPER_STOP);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* Under our name, `pkill -9 gpubench` would hit the reaper too; with -f, that reads argv. */
    prctl(PR_SET_NAME, "reaper");
    const size_t room = strlen(program_invocation_name) + 1;
    memset(program_invocation_name, 0, room);
    snprintf(program_invocation_name, room, "reaper");
    if (!reaper->foreground)
        setpgid(0, 0);

    const pid_t self = getpid();
    const double start_s = clock_now_s();
    const pid_t program = fork();
    if (program < 0)
        reaper_fail(reaper, errno);
    if (program == 0) {
        follow_parent(self, SIGKILL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        return;
    }
    /* A foreground program has stayed in our group, which may be killed as a whole. */
    setpgid(0, 0);
    close_all_but(reaper->pipe[1]);

    int status = 0;
    const bool ended = await_program(reaper, program, &all, &status);
    if (ended)
        report(reaper, (ReaperReport){.status = status, .wall_s = clock_now_s() - start_s});
    /* Where our whole group is killed, the program's end can come just before the parent's. */
    const bool killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (!ended || killed || !reaper->foreground)
        kill_descendants();
    _exit(0);
}

void reaper_started(Reaper *reaper)
{
    close(reaper->pipe[1]);
}

ReaperReport reaper_finish(Reaper *reaper)
{
    ReaperReport news = {.status = W_EXITCODE(0, SIGKILL),
                         .wall_s = clock_now_s() - reaper->opened_s};
    while (read(reaper->pipe[0], &news, sizeof news) < 0 && errno == EINTR)
        continue;
    close(reaper->pipe[0]);
    return news;
}
