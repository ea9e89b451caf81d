#include "base/channel.h"

#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LONGEST_LINE = 64 << 20 };

bool channel_send(const Channel *channel, const json_t *message)
{
    g_autofree char *line = json_dumps(message, JSON_COMPACT);
    if (!line)
        return false;
    const size_t length = strlen(line) + 1;
    /* Compact JSON has no line break of its own. This one takes the terminator's place. */
    line[length - 1] = '\n';
    for (size_t sent = 0; sent < length;) {
        const ssize_t count = send(channel->descriptor, line + sent, length - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        sent += (size_t)MAX(count, 0);
    }
    return true;
}

static ChannelEvent take_line(GString *pending, size_t length, json_t **message)
{
    g_autoptr(json_t) parsed = json_loadb(pending->str, length, 0, NULL);
    g_string_erase(pending, 0, (gssize)length + 1);
    if (!json_is_object(parsed))
        return CHANNEL_NONSENSE;
    *message = g_steal_pointer(&parsed);
    return CHANNEL_MESSAGE;
}

ChannelEvent channel_receive(Channel *channel, double wait_s, json_t **message)
{
    if (!channel->pending)
        channel->pending = g_string_new(NULL);
    GString *pending = channel->pending;
    const double end_s = clock_now_s() + wait_s;
    /* `searched` spares a long line from being scanned again after each block. */
    for (size_t searched = 0;;) {
        const char *end = memchr(pending->str + searched, '\n', pending->len - searched);
        if (end)
            return take_line(pending, (size_t)(end - pending->str), message);
        searched = pending->len;
        if (searched > LONGEST_LINE)
            return CHANNEL_NONSENSE;
        const double left_ms = fmin(fmax(ceil(1000 * (end_s - clock_now_s())), 0), G_MAXINT);
        struct pollfd ready = {channel->descriptor, POLLIN, 0};
        if (poll(&ready, 1, wait_s < 0 ? -1 : (int)left_ms) <= 0)
            return CHANNEL_WAITING;
        char block[65536];
        const ssize_t count = read(channel->descriptor, block, sizeof block);
        if (count <= 0)
            return CHANNEL_CLOSED;
        g_string_append_len(pending, block, count);
    }
}

void channel_close(Channel *channel)
{
    if (channel->descriptor >= 0)
        close(channel->descriptor);
    if (channel->pending)
        g_string_free(channel->pending, TRUE);
    *channel = (Channel){.descriptor = -1};
}
