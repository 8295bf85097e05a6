#include "stream/whole.h"

#include "stream/spool.h"

struct held {
    struct tp_stream *stream;
    struct tp_spool *spool;
};

static const struct tp_stage *inner_stage;

/* The stream that is being read back, and the one that it is a copy of. */
static struct tp_stream *copy, *original;

static bool open_copy(void *state, struct tp_stream *stream, struct tp_error *err)
{
    copy = stream;
    return inner_stage->open == NULL || inner_stage->open(state, stream, err);
}

/* What is lost of the copy is lost of the original. That has no losses yet, so the two swap. */
static bool end_copy(void *state, struct tp_error *err)
{
    bool ok = inner_stage->end == NULL || inner_stage->end(state, err);
    struct tp_losses none = original->losses;

    original->losses = copy->losses;
    copy->losses = none;
    return ok;
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err)
{
    struct held *held = state;

    held->stream = stream;
    held->spool = tp_spool_create(&stream->header, err);
    return held->spool != NULL;
}

static bool on_batch(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    return tp_spool_add(((struct held *)state)->spool, batch, err);
}

static bool on_end(void *state, struct tp_error *err)
{
    struct held *held = state;
    struct tp_stage reading_back = *inner_stage;

    reading_back.open = open_copy;
    reading_back.end = end_copy;
    original = held->stream;
    return tp_spool_read(held->spool, &reading_back, original->context, err);
}

static void on_close(void *state)
{
    tp_spool_destroy(((struct held *)state)->spool);
}

const struct tp_stage *tp_whole_streams_stage(const struct tp_stage *inner)
{
    static const struct tp_stage stage = {
        .state_size = sizeof(struct held),
        .open = on_open,
        .otherwise = on_batch,
        .end = on_end,
        .close = on_close,
    };

    inner_stage = inner;
    return &stage;
}
