#include "filters/select/stage.h"

#include "base/text.h"
#include "filters/select/from_until.h"
#include "filters/select/selection.h"

struct state {
    struct tp_selection selection; /* not started if there is a spool */
    struct tp_spool *spool;
};

/* Any thread may get its name after its first events. Only samples that come from a pipe are
 * selected as they arrive, since that recording may never end. */
static bool waits_for_names(const struct tp_criteria *criteria, const struct tp_header *header)
{
    return tp_names_threads(criteria) &&
           (header->order == TP_ORDER_THREAD || !tp_equal(header->input, "stdin"));
}

static bool on_open(void *opaque, struct tp_stream *stream, struct tp_error *err)
{
    struct tp_criteria *criteria = stream->context;
    struct state *state = opaque;
    const struct tp_header *header = &stream->header;

    if (tp_cuts_time(criteria) && tp_equal(header->clock, "thread-cpu"))
        return tp_fail(err, "it has only each thread's CPU clock, so it cannot be cut by time");
    if (tp_cuts_time(criteria) && header->clock[0] == '\0')
        return tp_fail(err, "its events share no clock, so it cannot be cut by time");

    state->selection = (struct tp_selection){
        .criteria = criteria, .stream = stream, .original = stream, .window = TP_ALL_TIME};
    if (tp_has_from_or_until(criteria) || tp_window_needs_whole_span(criteria, header) ||
        criteria->events.list.count > 0 || waits_for_names(criteria, header)) {
        state->spool = tp_spool_create(header, err);
        return state->spool != NULL;
    }
    tp_selection_start(&state->selection);
    return true;
}

static bool on_reopen(void *opaque, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct state *state = opaque;
    const struct tp_selection *prepared = stream->context;

    state->selection = *prepared;
    state->selection.stream = stream;
    stream->out = prepared->original->out;
    tp_selection_start(&state->selection);
    return true;
}

static bool on_batch(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    if (state->spool == NULL)
        return tp_select(&state->selection, batch, err);
    if (batch->schema->kind == TP_KIND_SPAN)
        tp_hull_add_spans(&state->selection.window.span, batch);
    return tp_spool_add(state->spool, batch, err);
}

static bool on_end(void *opaque, struct tp_error *err)
{
    struct state *state = opaque;
    struct tp_selection *selection = &state->selection;
    struct tp_criteria *criteria = selection->criteria;

    if (state->spool == NULL)
        return tp_selection_finish(selection, err);
    if (!tp_match_event_names(criteria, selection->original, err) ||
        !tp_find_from_and_until(state->spool, selection->original, criteria, &selection->window,
                                err))
        return false;

    struct tp_stage second_reading = tp_filter_stage(criteria);

    second_reading.context = selection;
    second_reading.open = on_reopen;
    return tp_spool_read(state->spool, &second_reading, err);
}

static void on_close(void *opaque)
{
    struct state *state = opaque;

    tp_selection_deinit(&state->selection);
    tp_spool_destroy(state->spool);
}

struct tp_stage tp_filter_stage(struct tp_criteria *criteria)
{
    if (!tp_asks_anything(criteria))
        return (struct tp_stage){0};
    return (struct tp_stage){
        .context = criteria,
        .state_size = sizeof(struct state),
        .keeps = TP_KINDS(THREAD) | TP_KINDS(EVENT) | TP_KINDS(MAPPING),
        .renumbers = tp_removes_frames(criteria) ? TP_KINDS(FRAME) | TP_KINDS(CALLSITE) : 0,
        .open = on_open,
        .otherwise = on_batch,
        .end = on_end,
        .close = on_close,
    };
}
