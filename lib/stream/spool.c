#include "stream/spool.h"

#include <unistd.h>

#include "base/file.h"
#include "stream/reader.h"
#include "stream/writer.h"

struct tp_spool {
    struct tp_channel *channel;
    struct tp_writer *writer; /* NULL once reading has begun */
    int fd;
};

struct reading {
    struct tp_reader reader;    /* first, so that its callbacks find the rest */
    struct tp_stream *original; /* NULL unless it is a replay */
    struct tp_error *err;
    bool failed;
};

struct tp_spool *tp_spool_create(const struct tp_header *header, struct tp_error *err)
{
    int fd = tp_open_scratch();

    if (fd < 0) {
        tp_error_set_errno(err, tp_scratch_folder(), "cannot make a temporary file");
        return NULL;
    }

    struct tp_spool *spool = TP_NEW(struct tp_spool);

    spool->fd = fd;
    spool->channel = tp_channel_create(fd, tp_scratch_folder());
    spool->writer = tp_writer_open(spool->channel, header);
    return spool;
}

static void end_writing(struct tp_spool *spool)
{
    if (spool->writer == NULL)
        return;
    tp_writer_close(spool->writer, NULL, NULL);
    tp_channel_finish(spool->channel);
    spool->writer = NULL;
}

void tp_spool_destroy(struct tp_spool *spool)
{
    if (spool == NULL)
        return;
    end_writing(spool);
    tp_channel_destroy(spool->channel);
    close(spool->fd);
    free(spool);
}

bool tp_spool_add(struct tp_spool *spool, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_writer *out = batch->stream->out;

    batch->stream->out = spool->writer;

    bool ok = tp_forward(batch, err);

    batch->stream->out = out;
    tp_writer_flush(spool->writer);
    return ok && tp_channel_check(spool->channel, err);
}

static void on_opened(struct tp_reader *reader, struct tp_stream *stream)
{
    struct reading *reading = (struct reading *)reader;

    if (reading->original != NULL)
        tp_loss_counters_add_all(&stream->upstream, &reading->original->upstream);
}

static void on_batch(struct tp_reader *reader TP_UNUSED, struct tp_stream *stream)
{
    if (stream->out != NULL)
        tp_writer_flush(stream->out);
}

/* Offsets into the spool would mean nothing to the user, so only the cause is passed on. */
static void on_closing(struct tp_reader *reader, struct tp_stream *stream,
                       const struct tp_failure *failure)
{
    struct reading *reading = (struct reading *)reader;

    if (failure == NULL && reading->original != NULL) {
        struct tp_losses none = reading->original->losses;

        reading->original->losses = stream->losses;
        stream->losses = none;
    }
    if (failure != NULL) {
        tp_error_set(reading->err, "%s", failure->error.cause);
        reading->failed = reader->stopped = true;
    }
}

bool tp_spool_replay(struct tp_spool *spool, const struct tp_stage *stage,
                     struct tp_stream *original, struct tp_error *err)
{
    struct reading reading = {
        .reader = {.stage = stage,
                   .file_number = original != NULL ? original->file_number : 0,
                   .opened = on_opened,
                   .handled = on_batch,
                   .closing = on_closing},
        .original = original,
        .err = err,
    };

    end_writing(spool);
    if (!tp_channel_check(spool->channel, err))
        return false;

    int fd = lseek(spool->fd, 0, SEEK_SET) == 0 ? dup(spool->fd) : -1;

    if (fd < 0)
        return tp_fail_errno(err, tp_scratch_folder(), "cannot read a temporary file");

    struct tp_source *source = tp_source_from_fd(fd, tp_scratch_folder());

    tp_read_streams(&reading.reader, source);
    tp_source_close(source);
    return !reading.failed;
}

bool tp_spool_read(struct tp_spool *spool, const struct tp_stage *stage, struct tp_error *err)
{
    return tp_spool_replay(spool, stage, NULL, err);
}
