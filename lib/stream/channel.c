#include "stream/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/limits.h"

#define WORTH_WRITING (32 * TP_KIB)

/* Writers lock single bytes of the file: this one to write, and byte N to hold stream id N. */
enum { WRITING_BYTE = 0 };

enum claim {
    UNCLAIMED,
    OPEN,
    ENDED, /* ours to reuse, but locked against others until its end record is written */
};

struct tp_channel {
    int fd;
    char *name;
    bool lockable;
    int write_errno;

    struct tp_buffer buffer;
    size_t committed;
    size_t writable;      /* less than `committed` while an end record is withheld */
    uint32_t withheld_id; /* that record's stream, or 0 */

    TP_VEC(enum claim) claims; /* by id */
};

struct tp_channel *tp_channel_create(int fd, const char *name)
{
    struct tp_channel *channel = TP_NEW(struct tp_channel);
    struct stat status;

    channel->fd = fd;
    channel->name = tp_strdup(name);
    /* A device such as /dev/null is shared with the whole machine. */
    channel->lockable =
        fd >= 0 && fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode));
    return channel;
}

void tp_channel_destroy(struct tp_channel *channel)
{
    if (channel == NULL)
        return;
    tp_buffer_deinit(&channel->buffer);
    free(channel->claims.items);
    free(channel->name);
    free(channel);
}

/* Returns false only if another process holds the byte. Where locks do not work, this assumes that
 * there is no other writer. flock() and OFD locks would not do, since the writers share one open
 * file.
 */
static bool lock_byte(const struct tp_channel *channel, int command, short type, uint32_t byte)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};

    while (channel->lockable && fcntl(channel->fd, command, &lock) != 0) {
        if (errno != EINTR)
            return errno != EACCES && errno != EAGAIN;
    }
    return true;
}

uint32_t tp_channel_claim_id(struct tp_channel *channel)
{
    for (uint32_t id = 1;; id++) {
        TP_EXTEND(&channel->claims, (size_t)id + 1);

        enum claim *claim = &channel->claims.items[id];
        bool blocked_by_whole_file_lock = id > TP_MAX_OPEN_STREAMS;

        if (*claim != OPEN &&
            (lock_byte(channel, F_SETLK, F_WRLCK, id) || blocked_by_whole_file_lock)) {
            *claim = OPEN;
            return id;
        }
    }
}

struct tp_buffer *tp_channel_buffer(struct tp_channel *channel)
{
    return &channel->buffer;
}

void tp_channel_commit(struct tp_channel *channel)
{
    channel->committed = channel->writable = channel->buffer.size;
    channel->withheld_id = 0;
    if (channel->writable >= WORTH_WRITING)
        tp_channel_flush(channel);
}

void tp_channel_commit_end(struct tp_channel *channel, uint32_t id)
{
    channel->writable = channel->committed;
    channel->committed = channel->buffer.size;
    channel->withheld_id = id;
    channel->claims.items[id] = ENDED;
}

static void release_ended_ids(struct tp_channel *channel)
{
    for (uint32_t id = 1; id < channel->claims.count; id++) {
        if (channel->claims.items[id] == ENDED && id != channel->withheld_id) {
            lock_byte(channel, F_SETLK, F_UNLCK, id);
            channel->claims.items[id] = UNCLAIMED;
        }
    }
}

void tp_channel_flush(struct tp_channel *channel)
{
    struct tp_buffer *buffer = &channel->buffer;
    size_t size = channel->writable;

    if (size == 0 || channel->fd < 0)
        return;
    lock_byte(channel, F_SETLKW, F_WRLCK, WRITING_BYTE);
    if (channel->write_errno == 0 && !tp_write_all(channel->fd, buffer->bytes, size))
        channel->write_errno = errno;
    lock_byte(channel, F_SETLK, F_UNLCK, WRITING_BYTE);

    memmove(buffer->bytes, buffer->bytes + size, buffer->size - size);
    buffer->size -= size;
    channel->committed -= size;
    channel->writable = 0;
    release_ended_ids(channel);
}

void tp_channel_finish(struct tp_channel *channel)
{
    tp_channel_commit(channel);
    tp_channel_flush(channel);
}

bool tp_channel_check(const struct tp_channel *channel, struct tp_error *err)
{
    if (channel->write_errno == 0)
        return true;
    errno = channel->write_errno;
    return tp_fail_errno(err, channel->name, "cannot write");
}
