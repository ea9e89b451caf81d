#include "client/client.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/reaper.h"
#include "worker/protocol.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    TICK_MS = 200,
    KEPT_OUTPUT_BYTES = 400,
    KEPT_TRACEBACK_BYTES = 16384,
    OPEN_DEADLINE_S = 90, /* without persistence mode, waking eight GPUs takes most of a minute */
    SEND_DEADLINE_S = 10,
    EXIT_DEADLINE_S = 5,
    ABORT_DEADLINE_S = 2,
    KILL_DEADLINE_S = 30,
};

struct Client {
    GPid process;  /* the worker or its reaper; 0 once it has been reaped, or given up on */
    int status;    /* the worker's, from waitpid(), once it has been stopped */
    Reaper reaper; /* a user's program runs below one, since it may start anything */
    Channel channel;
    int output;         /* the worker's stdout and stderr, or -1 */
    GString *last_said; /* the end of that output, since the last request */
    bool is_users;      /* a user's program, and not gpubench-worker */
    ClientPatience patience;
    void *data;
};

static bool spawn(Client *client, const char *const *argv, char **environment, int socket,
                  int output, GError **error)
{
    const bool reaped = client->is_users;
    if (reaped && !reaper_open(&client->reaper, false))
        return error_set(error, ERROR_MACHINE, "cannot start the worker: %s", g_strerror(errno));
    const int target = PROTOCOL_DESCRIPTOR;
    g_autoptr(GError) fault = NULL;
    const bool spawned = g_spawn_async_with_pipes_and_fds(
        NULL, argv, (const char *const *)environment,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
        reaped ? reaper_fork : process_tie_to_parent,
        reaped ? &client->reaper : GINT_TO_POINTER(getpid()), -1, output, output, &socket, &target,
        1, &client->process, NULL, NULL, NULL, &fault);
    if (reaped)
        reaper_started(&client->reaper);
    if (reaped && !spawned)
        close(client->reaper.pipe[0]);
    return spawned ||
           error_set(error, ERROR_MACHINE, "cannot start the worker: %s", fault->message);
}

static Client *start(const char *const *argv, char **environment, bool is_users, GError **error)
{
    int sockets[2] = {-1, -1};
    int pipes[2] = {-1, -1};
    const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                           pipe2(pipes, O_CLOEXEC) == 0;
    if (!connected)
        error_set(error, ERROR_MACHINE, "cannot start the worker: %s", g_strerror(errno));
    g_autoptr(Client) client = g_new(Client, 1);
    *client = (Client){.channel.descriptor = sockets[0],
                       .output = pipes[0],
                       .last_said = g_string_new(NULL),
                       .is_users = is_users};
    const bool started = connected && spawn(client, argv, environment, sockets[1], pipes[1], error);
    if (sockets[1] >= 0)
        close(sockets[1]);
    if (pipes[1] >= 0)
        close(pipes[1]);
    if (!started)
        return NULL;
    const struct timeval patience_to_send = {.tv_sec = SEND_DEADLINE_S};
    setsockopt(sockets[0], SOL_SOCKET, SO_SNDTIMEO, &patience_to_send, sizeof patience_to_send);
    return g_steal_pointer(&client);
}

Client *client_start(char **environment, ClientPatience patience, void *data, GError **error)
{
    g_autofree char *program = paths_helper("gpubench-worker");
    Client *client = start((const char *[]){program, NULL}, environment, false, error);
    if (client)
        client_set_patience(client, patience, data);
    return client;
}

Client *client_start_program(const char *const *argv, char **environment, GError **error)
{
    return start(argv, environment, true, error);
}

void client_set_patience(Client *client, ClientPatience patience, void *data)
{
    client->patience = patience;
    client->data = data;
}

/* Sleeps until `other` (or -1) is readable or the worker prints. Returns whether it printed. */
static bool take_output(Client *client, int other, int wait_ms)
{
    struct pollfd ready[] = {{client->output, POLLIN, 0}, {other, POLLIN, 0}};
    if (poll(ready, 2, wait_ms) <= 0 || !ready[0].revents)
        return false;
    char block[65536];
    const ssize_t count = read(client->output, block, sizeof block);
    if (count <= 0) {
        close(client->output);
        client->output = -1;
        return false;
    }
    GString *text = g_string_append_len(client->last_said, block, count);
    const size_t kept_bytes = client->is_users ? KEPT_TRACEBACK_BYTES : KEPT_OUTPUT_BYTES;
    if (text->len > kept_bytes)
        g_string_erase(text, 0, (gssize)(text->len - kept_bytes));
    return true;
}

/* Leaves the process unreaped, so that its group's number cannot pass to another. */
static bool has_ended(const Client *client)
{
    siginfo_t end = {0};
    return waitid(P_PID, (id_t)client->process, &end, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           end.si_pid != 0;
}

static bool await_end(Client *client, double wait_s)
{
    const double end_s = clock_now_s() + wait_s;
    while (!has_ended(client)) {
        if (clock_now_s() > end_s)
            return false;
        take_output(client, -1, 1);
    }
    return true;
}

/* Kills the worker's whole group, or all that is below its reaper: a workload may have started
 * programs of its own. */
static bool stop(Client *client, double grace_s)
{
    if (!client->process)
        return true;
    await_end(client, grace_s);
    if (client->is_users)
        kill(client->process, REAPER_STOP);
    else
        kill(-client->process, SIGKILL);
    const bool ended = await_end(client, KILL_DEADLINE_S);
    waitpid(client->process, &client->status, WNOHANG);
    if (client->is_users && ended)
        client->status = reaper_finish(&client->reaper).status;
    else if (client->is_users)
        close(client->reaper.pipe[0]);
    client->process = 0;
    for (int blocks = 0; blocks < 16 && take_output(client, -1, 0); blocks++)
        continue;
    return ended;
}

static ClientOutcome await_reply(Client *client, double deadline_s, json_t **reply)
{
    const double end_s = clock_now_s() + deadline_s;
    for (;;) {
        /* The channel alone cannot tell: a child of the worker may hold it open. */
        const bool ended = has_ended(client);
        const ChannelEvent event = channel_receive(&client->channel, 0, reply);
        if (event == CHANNEL_MESSAGE)
            return CLIENT_REPLIED;
        if (client->patience && !client->patience(client->data))
            return CLIENT_CANCELLED;
        if (event == CHANNEL_NONSENSE)
            return CLIENT_NONSENSE;
        if (event == CHANNEL_CLOSED || ended)
            return CLIENT_DIED;
        if (clock_now_s() > end_s)
            return CLIENT_TIMED_OUT;
        take_output(client, client->channel.descriptor, TICK_MS);
    }
}

/* As valid text with nothing in it that a terminal would obey. Only a user's keeps its lines. */
static char *last_words(const Client *client)
{
    const GString *output = client->last_said;
    g_autofree char *valid = g_utf8_make_valid(output->str, (gssize)output->len);
    g_autoptr(GRegex) gaps =
        g_regex_new(client->is_users ? "[^\\n\\P{Cc}]" : "[\\s\\p{Cc}]+", 0, 0, NULL);
    return g_strstrip(g_regex_replace_literal(gaps, valid, -1, 0, " ", 0, NULL));
}

static void describe(const Client *client, ClientOutcome outcome, double deadline_s, GError **error)
{
    g_autoptr(GString) text = g_string_new(client->is_users ? "the program " : "the worker ");
    const int status = client->status;
    if (outcome == CLIENT_TIMED_OUT)
        g_string_append_printf(text, "gave no answer within %g s", deadline_s);
    else if (outcome == CLIENT_NONSENSE)
        g_string_append(text, "sent nonsense");
    else if (outcome == CLIENT_CANCELLED)
        g_string_append(text, "was interrupted");
    else if (WIFEXITED(status))
        g_string_append_printf(text, "exited with status %d", WEXITSTATUS(status));
    else
        g_string_append_printf(text, "was ended by signal %d (%s)", WTERMSIG(status),
                               g_strsignal(WTERMSIG(status)));
    g_autofree char *words = last_words(client);
    if (*words)
        g_string_append_printf(text, "; its last output:%c%s", client->is_users ? '\n' : ' ',
                               words);
    error_set(error, ERROR_MACHINE, "%s", text->str);
}

/* Python's faulthandler prints where each thread is on this signal. Returns how long to wait. */
static double ask_for_traceback(const Client *client)
{
    if (!client->is_users)
        return 0;
    kill(client->process, SIGABRT);
    return ABORT_DEADLINE_S;
}

ClientOutcome client_ask(Client *client, const json_t *request, double deadline_s, json_t **reply,
                         GError **error)
{
    if (request)
        g_string_truncate(client->last_said, 0);
    const ClientOutcome outcome =
        client->process && (!request || channel_send(&client->channel, request))
            ? await_reply(client, deadline_s, reply)
            : CLIENT_DIED;
    if (outcome != CLIENT_REPLIED) {
        /* A dying worker gets time to show its own cause of death, not our SIGKILL. */
        stop(client, outcome == CLIENT_DIED        ? EXIT_DEADLINE_S
                     : outcome == CLIENT_TIMED_OUT ? ask_for_traceback(client)
                                                   : 0);
        describe(client, outcome, deadline_s, error);
    }
    return outcome;
}

ClientOutcome client_open(Client *client, const char *device, const json_t *libraries,
                          json_t **reply, GError **error)
{
    g_autoptr(json_t) request =
        json_pack("{s:s, s:s, s:o}", "op", "open", "device", device, "libraries",
                  libraries ? json_deep_copy(libraries) : json_object());
    g_autoptr(json_t) answer = NULL;
    const ClientOutcome outcome = client_ask(client, request, OPEN_DEADLINE_S, &answer, error);
    if (outcome != CLIENT_REPLIED) {
        g_prefix_error(error, "cannot open device %s: ", device);
    } else if (json_get_text(answer, "error")) {
        error_set(error, ERROR_MACHINE, "%s", json_get_text(answer, "error"));
    } else if (json_is_object(json_object_get(answer, "device"))) {
        *reply = g_steal_pointer(&answer);
    } else {
        stop(client, 0);
        describe(client, CLIENT_NONSENSE, 0, error);
        return CLIENT_NONSENSE;
    }
    return outcome;
}

void client_dismiss(Client *client)
{
    channel_close(&client->channel);
}

bool client_finish(Client *client)
{
    client_dismiss(client);
    return stop(client, EXIT_DEADLINE_S);
}

void client_free(Client *client)
{
    if (!client)
        return;
    client_finish(client);
    if (client->output >= 0)
        close(client->output);
    g_string_free(client->last_said, TRUE);
    g_free(client);
}
