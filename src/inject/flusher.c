#include "inject/flusher.h"

#include "base/clock.h"
#include "inject/process_info.h"
#include "inject/spool_writer.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

static const long period_ns = 50000000;

/* The GPU is idle during a flush at a wait. So an offer is taken only once the last has come to a
 * small share of the time since. The first few are always taken in a program that has launched
 * little: they cost it little, and may be all that it does. */
enum { FREE_OFFERS = 16, FEW_LAUNCHES = 256, SHARE_ONE_IN = 2000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* one flush at a time */
static bool stopped;
static atomic_uint offers_taken, timed_flushes;
static _Atomic double next_offer_s;

static void flush(bool last)
{
    pthread_mutex_lock(&lock);
    if (!stopped) {
        activity_flush(last);
        spool_writer_progress()->lost = activity_lost();
        spool_writer_flush();
        stopped = last;
    }
    pthread_mutex_unlock(&lock);
}

void flusher_flush(void)
{
    flush(false);
}

void flusher_offer(void)
{
    const double before_s = clock_now_s();
    const bool is_free =
        offers_taken < FREE_OFFERS && spool_writer_progress()->launches < FEW_LAUNCHES;
    if (!is_free && before_s < next_offer_s)
        return;
    offers_taken++;
    flush(false);
    next_offer_s = before_s + (clock_now_s() - before_s) * SHARE_ONE_IN;
}

/* CUPTI's own periodic flush delivers only full buffers. */
static void *flush_on_timer(void *unused)
{
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = period_ns}, NULL);
        flush(false);
        timed_flushes++;
    }
    return unused;
}

static void flush_at_exit(void)
{
    if (!spool_writer_is_ours())
        return;
    process_info_add_libraries();
    flush(true);
}

/* A signal handler cannot call CUPTI, so it waits for the timer to begin and end one flush. The
 * wait is bounded, since the faulting thread may hold a lock that the flush needs. */
static void flush_and_die(int number)
{
    const unsigned before = timed_flushes;
    for (int waits = 0; spool_writer_is_ours() && waits < 20 && timed_flushes - before < 2; waits++)
        nanosleep(&(struct timespec){.tv_nsec = period_ns}, NULL);
    signal(number, SIG_DFL);
    raise(number);
}

/* A handler of the program's own stays in place. */
static void catch_faults(void)
{
    static const int faults[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        struct sigaction current;
        if (sigaction(faults[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(faults[i], &(struct sigaction){.sa_handler = flush_and_die}, NULL);
    }
}

void flusher_start(void)
{
    /* The program's signals must go to its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, flush_on_timer, NULL) == 0) {
        pthread_detach(thread);
        catch_faults();
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    atexit(flush_at_exit);
}
