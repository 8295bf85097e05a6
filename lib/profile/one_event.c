#include "profile/one_event.h"

#include "model/weights.h"
#include "stream/decode.h"
#include "stream/spool.h"

struct held_stream {
    struct tp_stream *original;
    struct tp_spool *spool;
    bool *wanted; /* by event id */
};

struct replay {
    struct tp_stage stage; /* first, so that its handlers find the rest */
    const struct tp_stage *sink;
    const bool *wanted;
};

const struct tp_option tp_one_event_options[] = {
    {.spec = &tp_event_option, TP_FIELD(struct tp_one_event, search.wanted)},
    {0},
};

/* Gives the sink each run of wanted rows. */
static bool replay_weights(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    const struct replay *replay = (const struct replay *)batch->stream->stage;
    tp_handler *handler = replay->sink->handlers[batch->schema->kind];

    for (size_t first = 0, end = 0; first < batch->count; first = ++end) {
        struct tp_batch part;

        while (end < batch->count && replay->wanted[tp_weight_at(batch, end).event_id])
            end++;
        if (end == first)
            continue;
        tp_batch_part(&part, batch, first, end);
        if (!handler(state, &part, err))
            return false;
    }
    return true;
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err)
{
    struct held_stream *held = state;

    held->original = stream;
    held->spool = tp_spool_create(&stream->header, err);
    return held->spool != NULL;
}

static bool on_batch(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    return tp_spool_add(((struct held_stream *)state)->spool, batch, err);
}

static bool on_end(void *state, struct tp_error *err)
{
    struct held_stream *held = state;
    const struct tp_stream *stream = held->original;
    uint32_t last = stream->defined[TP_KIND_EVENT];
    struct tp_one_event *one_event = stream->context;

    if (!tp_event_search_stream(&one_event->search, stream, err))
        return false;
    held->wanted = tp_alloc((size_t)last + 1, sizeof *held->wanted);
    for (uint32_t id = 1; id <= last; id++)
        held->wanted[id] =
            tp_event_search_accepts(&one_event->search, tp_event_of(stream, id)->name);

    struct replay replay = {one_event->sink, &one_event->sink, held->wanted};

    replay.stage.handlers[TP_KIND_SLICE] = replay_weights;
    replay.stage.handlers[TP_KIND_SAMPLE] = replay_weights;
    replay.stage.handlers[TP_KIND_TOTAL] = replay_weights;
    return tp_spool_replay(held->spool, &replay.stage, held->original, err);
}

static void on_close(void *state)
{
    struct held_stream *held = state;

    tp_spool_destroy(held->spool);
    free(held->wanted);
}

struct tp_stage tp_one_event_stage(struct tp_one_event *one_event, struct tp_stage sink)
{
    if (one_event->search.wanted == NULL)
        return sink;
    one_event->sink = sink;
    return (struct tp_stage){
        .context = one_event,
        .state_size = sizeof(struct held_stream),
        .keeps = TP_KINDS(EVENT),
        .open = on_open,
        .otherwise = on_batch,
        .end = on_end,
        .close = on_close,
    };
}

bool tp_check_one_event(struct tp_one_event *one_event, struct tp_error *err)
{
    return one_event->search.wanted == NULL || tp_event_search_check_found(&one_event->search, err);
}

void tp_one_event_deinit(struct tp_one_event *one_event)
{
    tp_event_search_deinit(&one_event->search);
}
