#include "stream/whole.h"

#include "stream/spool.h"

struct held {
    struct tp_stream *stream;
    struct tp_spool *spool;
};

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

    return tp_spool_replay(held->spool, held->stream->context, held->stream, err);
}

static void on_close(void *state)
{
    tp_spool_destroy(((struct held *)state)->spool);
}

struct tp_stage tp_whole_streams_stage(struct tp_stage *inner)
{
    return (struct tp_stage){
        .context = inner,
        .state_size = sizeof(struct held),
        .open = on_open,
        .otherwise = on_batch,
        .end = on_end,
        .close = on_close,
    };
}
