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

/* One pass over the spool. It looks for the first match of `patterns` that is later than `after`.
 */
struct search {
    struct tp_criteria *criteria;
    struct tp_patterns *patterns;
    int64_t after;
    TP_VEC(int64_t) earliest; /* by thread id, since a thread's process may be named last */
    TP_VEC(bool) frames;      /* by frame: it matches */
    TP_VEC(bool) stacks;      /* by call site: one of its frames matches */
    struct tp_buffer name;
};

static bool frame_matches(struct search *search, const struct tp_stream *stream,
                          struct tp_frame frame)
{
    search->name.size = 0;
    tp_append_frame_name(&search->name, stream, &frame);

    const char *name = tp_buffer_string(&search->name);

    for (size_t level = 0; level < tp_frame_levels(&frame); level++) {
        if (tp_patterns_match(search->patterns, tp_frame_level(&frame, name, level).function))
            return true;
    }
    return false;
}

static bool on_definitions(void *state TP_UNUSED, const struct tp_batch *batch,
                           struct tp_error *err TP_UNUSED)
{
    struct search *search = batch->stream->context;

    for (size_t row = 0; row < batch->count; row++) {
        if (batch->schema->kind == TP_KIND_FRAME) {
            TP_PUSH(&search->frames, frame_matches(search, batch->stream, tp_frame_at(batch, row)));
        } else {
            struct tp_callsite callsite = tp_callsite_at(batch, row);

            TP_PUSH(&search->stacks,
                    search->frames.items[callsite.frame] || search->stacks.items[callsite.parent]);
        }
    }
    return true;
}

/* A slice matches by its own function, and a sample by any function on its stack. */
static bool on_events(void *state TP_UNUSED, const struct tp_batch *batch, struct tp_error *err)
{
    struct search *search = batch->stream->context;
    enum tp_kind kind = batch->schema->kind;

    if (kind == TP_KIND_TOTAL)
        return tp_refuse_untimed(batch, err);
    while (search->earliest.count <= batch->stream->defined[TP_KIND_THREAD])
        TP_PUSH(&search->earliest, NEVER);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_total event = tp_weight_at(batch, row);
        int64_t ts = (int64_t)tp_number_at(batch, (size_t)tp_traits[kind].ts, row);
        int64_t *earliest = &search->earliest.items[event.thread_id];
        bool matches =
            kind == TP_KIND_SLICE
                ? search->frames.items[tp_callsite_of(batch->stream, event.callsite)->frame]
                : search->stacks.items[event.callsite];

        if (matches && ts > search->after)
            *earliest = TP_MIN(*earliest, ts);
    }
    return true;
}

static int64_t first_match(const struct search *search, struct tp_stream *original)
{
    int64_t anywhere = NEVER;
    int64_t in_process = NEVER;

    for (uint32_t id = 0; id < search->earliest.count; id++) {
        int64_t ts = search->earliest.items[id];

        anywhere = TP_MIN(anywhere, ts);
        if (ts < in_process && tp_is_chosen_process(search->criteria, tp_thread_of(original, id)))
            in_process = ts;
    }
    tp_lose(&original->losses, &matched_in_other_process, in_process == NEVER && anywhere != NEVER);
    return in_process != NEVER ? in_process : anywhere;
}

static bool find(struct tp_spool *spool, struct tp_stream *original, struct search search,
                 int64_t *found, struct tp_error *err)
{
    const struct tp_stage stage = {
        .context = &search,
        .keeps = TP_KINDS(MAPPING) | TP_KINDS(CALLSITE),
        .handlers =
            {
                [TP_KIND_FRAME] = on_definitions,
                [TP_KIND_CALLSITE] = on_definitions,
                [TP_KIND_SLICE] = on_events,
                [TP_KIND_SAMPLE] = on_events,
                [TP_KIND_TOTAL] = on_events,
            },
        .otherwise = tp_refuse_unresolved,
    };

    TP_PUSH(&search.frames, false);
    TP_PUSH(&search.stacks, false);

    bool ok = tp_spool_read(spool, &stage, err);

    *found = first_match(&search, original);
    free(search.earliest.items);
    free(search.frames.items);
    free(search.stacks.items);
    tp_buffer_deinit(&search.name);
    return ok;
}

bool tp_find_from_and_until(struct tp_spool *spool, struct tp_stream *original,
                            struct tp_criteria *criteria, struct tp_window *window,
                            struct tp_error *err)
{
    struct search from = {criteria, &criteria->from, .after = INT64_MIN};

    if (tp_patterns_given(from.patterns) && !find(spool, original, from, &window->start, err))
        return false;
    if (window->start == NEVER)
        return tp_fail(err, "no call or sample matches --from");

    struct search until = {criteria, &criteria->until, .after = window->start};

    if (tp_patterns_given(until.patterns) && !find(spool, original, until, &window->end, err))
        return false;
    tp_lose(&original->losses, &until_not_found,
            tp_patterns_given(until.patterns) && window->end == NEVER);
    return true;
}
