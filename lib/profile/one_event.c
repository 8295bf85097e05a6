#include "profile/one_event.h"

#include "model/event_name.h"
#include "model/weights.h"
#include "stream/decode.h"
#include "stream/spool.h"

struct held_stream {
    struct tp_stream *original;
    struct tp_spool *spool;
    bool *wanted;               /* by event id */
    struct tp_stream *replayed; /* what the sink sees, while the spool is read */
};

static struct tp_event_search search;
static const struct tp_stage *the_sink;
static struct tp_stage stage;
static struct held_stream *replaying;

const struct tp_option tp_one_event_options[] = {
    {"event", "NAME", "write only this event, given by its full or plain name",
     .text = &search.wanted},
    {0},
};

static bool open_replay(void *state, struct tp_stream *stream, struct tp_error *err)
{
    replaying->replayed = stream;
    stream->file_number = replaying->original->file_number;
    return the_sink->open(state, stream, err);
}

/* Gives the sink each run of wanted rows. */
static bool replay_weights(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    tp_handler *handler = the_sink->handlers[batch->schema->kind];

    for (size_t first = 0, end = 0; first < batch->count; first = ++end) {
        struct tp_batch part;

        while (end < batch->count && replaying->wanted[tp_weight_at(batch, end).event_id])
            end++;
        if (end == first)
            continue;
        tp_batch_part(&part, batch, first, end);
        if (!handler(state, &part, err))
            return false;
    }
    return true;
}

/* A spool holds no losses. The sink needs the earlier stages', and the tool reports the sink's. */
static bool end_replay(void *state, struct tp_error *err)
{
    struct tp_stream *replayed = replaying->replayed;
    struct tp_losses no_losses = replaying->original->losses;

    tp_tallies_add_all(&replayed->upstream, &replaying->original->upstream);

    bool ok = the_sink->end(state, err);

    replaying->original->losses = replayed->losses;
    replayed->losses = no_losses;
    return ok;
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
    struct tp_stage replay = *the_sink;

    if (!tp_event_search_stream(&search, stream, err))
        return false;
    held->wanted = tp_alloc((size_t)last + 1, sizeof *held->wanted);
    for (uint32_t id = 1; id <= last; id++)
        held->wanted[id] = tp_event_search_accepts(&search, tp_event_of(stream, id)->name);

    replay.open = open_replay;
    replay.handlers[TP_KIND_SLICE] = replay_weights;
    replay.handlers[TP_KIND_SAMPLE] = replay_weights;
    replay.handlers[TP_KIND_TOTAL] = replay_weights;
    replay.end = end_replay;
    replaying = held;
    return tp_spool_read(held->spool, &replay, stream->context, err);
}

static void on_close(void *state)
{
    struct held_stream *held = state;

    tp_spool_destroy(held->spool);
    free(held->wanted);
}

const struct tp_stage *tp_one_event_stage(const struct tp_stage *sink)
{
    the_sink = sink;
    stage = *sink;
    return &stage;
}

void tp_configure_one_event(void)
{
    if (search.wanted == NULL)
        return;
    stage = (struct tp_stage){
        .state_size = sizeof(struct held_stream),
        .keeps = TP_KINDS(EVENT),
        .open = on_open,
        .otherwise = on_batch,
        .end = on_end,
        .close = on_close,
    };
}

bool tp_check_one_event(struct tp_error *err)
{
    return search.wanted == NULL || tp_event_search_check_found(&search, err);
}

void tp_release_one_event(void)
{
    tp_event_search_deinit(&search);
}
