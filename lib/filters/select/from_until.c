#include "filters/select/from_until.h"

#include "filters/select/threads.h"
#include "model/functions.h"
#include "model/weights.h"

#define NEVER INT64_MAX

static const struct tp_cause until_not_found = {
    .name = "filter_until_not_found",
    .severity = TP_WARNING,
    .message =
        "no call or sample matches --until, so the window runs to the end. Check the expression.",
    .uncounted = true,
};

static const struct tp_cause matched_in_other_process = {
    .name = "filter_landmark_in_other_process",
    .severity = TP_NOTE,
    .message = "{#end} of the window {comes|come} from another process: nothing in the chosen one "
               "matches --from or --until.",
};

struct search {
    struct tp_criteria *criteria;
    struct tp_losses *losses;
    struct tp_patterns *patterns;
    int64_t after;
    int64_t found;
};

struct matches {
    struct tp_stream *stream;
    TP_VEC(int64_t) earliest; /* by thread id, since a thread's process may be named last */
    TP_VEC(bool) frames;
    TP_VEC(bool) leaves; /* by call site: its own frame matches */
    TP_VEC(bool) stacks; /* by call site: any of its frames does */
    struct tp_buffer name;
};

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct matches *matches = state;

    matches->stream = stream;
    return true;
}

static void make_room(struct matches *matches, const struct tp_stream *stream)
{
    while (matches->earliest.count <= stream->defined[TP_KIND_THREAD])
        TP_PUSH(&matches->earliest, NEVER);
    TP_EXTEND(&matches->frames, (size_t)stream->defined[TP_KIND_FRAME] + 1);
    TP_EXTEND(&matches->leaves, (size_t)stream->defined[TP_KIND_CALLSITE] + 1);
    TP_EXTEND(&matches->stacks, (size_t)stream->defined[TP_KIND_CALLSITE] + 1);
}

static bool on_frames(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct matches *matches = state;
    const struct search *search = batch->stream->context;

    make_room(matches, batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_frame frame = tp_frame_at(batch, row);

        matches->name.size = 0;
        tp_append_frame_name(&matches->name, batch->stream, &frame);

        const char *name = tp_buffer_string(&matches->name);

        for (size_t level = 0; level < tp_frame_levels(&frame); level++) {
            if (tp_patterns_match(search->patterns, tp_frame_level(&frame, name, level).function))
                matches->frames.items[frame.id] = true;
        }
    }
    return true;
}

static bool on_callsites(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct matches *matches = state;

    make_room(matches, batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_callsite callsite = tp_callsite_at(batch, row);
        bool leaf = matches->frames.items[callsite.frame];

        matches->leaves.items[callsite.id] = leaf;
        matches->stacks.items[callsite.id] = leaf || matches->stacks.items[callsite.parent];
    }
    return true;
}

static void add_match(struct matches *matches, uint32_t thread_id, int64_t ts)
{
    const struct search *search = matches->stream->context;

    if (ts > search->after && ts < matches->earliest.items[thread_id])
        matches->earliest.items[thread_id] = ts;
}

static bool on_slices(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct matches *matches = state;

    make_room(matches, batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_slice slice = tp_slice_at(batch, row);

        if (matches->leaves.items[slice.callsite])
            add_match(matches, slice.thread_id, slice.ts);
    }
    return true;
}

static bool on_samples(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct matches *matches = state;

    make_room(matches, batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_sample sample = tp_sample_at(batch, row);

        if (matches->stacks.items[sample.callsite])
            add_match(matches, sample.thread_id, sample.ts);
    }
    return true;
}

static bool on_totals(void *state TP_UNUSED, const struct tp_batch *batch, struct tp_error *err)
{
    return tp_refuse_untimed(batch, err);
}

static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    const struct matches *matches = state;
    struct search *search = matches->stream->context;
    int64_t anywhere = NEVER;

    for (uint32_t id = 0; id < matches->earliest.count; id++) {
        int64_t ts = matches->earliest.items[id];

        anywhere = TP_MIN(anywhere, ts);
        if (ts < search->found &&
            tp_is_chosen_process(search->criteria, tp_thread_of(matches->stream, id)))
            search->found = ts;
    }
    if (search->found == NEVER) {
        search->found = anywhere;
        tp_lose(search->losses, &matched_in_other_process, anywhere != NEVER);
    }
    return true;
}

static void on_close(void *state)
{
    struct matches *matches = state;

    free(matches->earliest.items);
    free(matches->frames.items);
    free(matches->leaves.items);
    free(matches->stacks.items);
    tp_buffer_deinit(&matches->name);
}

static bool run_search(struct tp_spool *spool, struct search *search, struct tp_error *err)
{
    const struct tp_stage stage = {
        .context = search,
        .state_size = sizeof(struct matches),
        .keeps = TP_KINDS(MAPPING) | TP_KINDS(THREAD),
        .open = on_open,
        .handlers =
            {
                [TP_KIND_FRAME] = on_frames,
                [TP_KIND_CALLSITE] = on_callsites,
                [TP_KIND_SLICE] = on_slices,
                [TP_KIND_SAMPLE] = on_samples,
                [TP_KIND_TOTAL] = on_totals,
            },
        .otherwise = tp_refuse_unresolved,
        .end = on_end,
        .close = on_close,
    };

    return tp_spool_read(spool, &stage, err);
}

bool tp_find_from_and_until(struct tp_spool *spool, struct tp_criteria *criteria,
                            struct tp_window *window, struct tp_losses *losses,
                            struct tp_error *err)
{
    if (tp_patterns_given(&criteria->from)) {
        struct search from = {criteria, losses, &criteria->from, .after = INT64_MIN,
                              .found = NEVER};

        if (!run_search(spool, &from, err))
            return false;
        if (from.found == NEVER)
            return tp_fail(err, "no call or sample matches --from");
        window->start = from.found;
    }
    if (tp_patterns_given(&criteria->until)) {
        struct search until = {criteria, losses, &criteria->until, .after = window->start,
                               .found = NEVER};

        if (!run_search(spool, &until, err))
            return false;
        tp_lose(losses, &until_not_found, until.found == NEVER);
        window->end = until.found;
    }
    return true;
}
