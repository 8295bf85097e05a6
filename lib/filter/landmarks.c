#include "filter/landmarks.h"

#include "profile/functions.h"
#include "profile/weights.h"

#define NEVER INT64_MAX

static const struct tp_cause no_last_landmark = {
    .name = "filter_until_not_found",
    .severity = TP_WARNING,
    .message = "no call or sample matches --until, so the window runs to the end",
    .uncounted = true,
};

struct search {
    struct tp_patterns *patterns;
    int64_t after;
    int64_t found;
};

struct matches {
    TP_VEC(bool) frames;
    TP_VEC(bool) leaves; /* by call site: its own frame matches */
    TP_VEC(bool) stacks; /* by call site: any of its frames does */
    struct tp_buffer name;
};

static void make_room(struct matches *matches, const struct tp_stream *stream)
{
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

static void consider(struct search *search, bool matches, int64_t ts)
{
    if (matches && ts > search->after && ts < search->found)
        search->found = ts;
}

static bool on_slices(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct matches *matches = state;

    make_room(matches, batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_slice slice = tp_slice_at(batch, row);

        consider(batch->stream->context, matches->leaves.items[slice.callsite], slice.ts);
    }
    return true;
}

static bool on_samples(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct matches *matches = state;

    make_room(matches, batch->stream);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_sample sample = tp_sample_at(batch, row);

        consider(batch->stream->context, matches->stacks.items[sample.callsite], sample.ts);
    }
    return true;
}

static bool on_totals(void *state TP_UNUSED, const struct tp_batch *batch, struct tp_error *err)
{
    return tp_refuse_untimed(batch, err);
}

static void on_close(void *state)
{
    struct matches *matches = state;

    free(matches->frames.items);
    free(matches->leaves.items);
    free(matches->stacks.items);
    tp_buffer_deinit(&matches->name);
}

static const struct tp_stage stage = {
    .state_size = sizeof(struct matches),
    .keeps = TP_KINDS(MAPPING),
    .handlers =
        {
            [TP_KIND_FRAME] = on_frames,
            [TP_KIND_CALLSITE] = on_callsites,
            [TP_KIND_SLICE] = on_slices,
            [TP_KIND_SAMPLE] = on_samples,
            [TP_KIND_TOTAL] = on_totals,
        },
    .otherwise = tp_refuse_unresolved,
    .close = on_close,
};

bool tp_find_landmarks(struct tp_spool *spool, struct tp_criteria *criteria,
                       struct tp_window *window, struct tp_losses *losses, struct tp_error *err)
{
    if (tp_patterns_given(&criteria->from)) {
        struct search from = {&criteria->from, .after = INT64_MIN, .found = NEVER};

        if (!tp_spool_read(spool, &stage, &from, err))
            return false;
        if (from.found == NEVER)
            return tp_fail(err, "no call or sample matches --from");
        window->start = from.found;
    }
    if (tp_patterns_given(&criteria->until)) {
        struct search until = {&criteria->until, .after = window->start, .found = NEVER};

        if (!tp_spool_read(spool, &stage, &until, err))
            return false;
        tp_lose(losses, &no_last_landmark, until.found == NEVER);
        window->end = until.found;
    }
    return true;
}
