/* Child processes that can neither outlive us nor hang us. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *const *argv;        /* argv[0] is looked up on PATH */
    const char *const *environment; /* NULL: ours */
    const char *folder;             /* NULL: ours */
    double deadline_s;
    size_t kept_bytes; /* of each stream; 0: a MiB */
} ProcessRequest;

typedef struct {
    char *out, *err; /* the start of each, as valid UTF-8 */
    int status;      /* the exit status, or -1 */
    int signal;      /* the signal that ended it, or 0 */
    double wall_s;   /* from its start to its end */
    bool timed_out;
    bool cut; /* a stream reached `kept_bytes`, and may have gone on */
} ProcessOutcome;

/* Runs a program to its end or its deadline, with no stdin, and then kills whatever it has left
 * running. Fails, with ERROR_MACHINE, only where it cannot start. */
bool process_run(const ProcessRequest *request, ProcessOutcome *outcome, GError **error);

void process_outcome_clear(ProcessOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessOutcome, process_outcome_clear)

/* A child set-up function for g_spawn_*(), with GINT_TO_POINTER(getpid()) as its data. The child
 * leads a process group of its own, and is killed when the thread that started it ends. */
void process_tie_to_parent(gpointer parent);
