#include "filters/select/slices.h"

#include <math.h>

/* How a cut divides some calls, with their callees. */
struct split {
    int64_t wall_before;
    int64_t cpu_before;
    int64_t cpu_after;
};

/* The sum of the calls at one depth whose caller has not arrived yet. */
struct callees {
    struct split at_start;
    struct split at_end;
    int64_t hidden_self;
    int64_t hidden_cpu_self;
    uint32_t depth;
    bool need_caller; /* something of them is in the output */
};

struct tp_waiting_callees {
    TP_VEC(struct callees) levels; /* outermost first */
};

/* What a slice has before a cut. */
struct part {
    struct split split;
    int64_t self;
    int64_t cpu_self;
};

static void add_split(struct split *sum, const struct split *more)
{
    sum->wall_before = tp_sum(sum->wall_before, more->wall_before);
    sum->cpu_before = tp_sum(sum->cpu_before, more->cpu_before);
    sum->cpu_after = tp_sum(sum->cpu_after, more->cpu_after);
}

static void add_callees(struct callees *sum, const struct callees *more)
{
    add_split(&sum->at_start, &more->at_start);
    add_split(&sum->at_end, &more->at_end);
    sum->hidden_self = tp_sum(sum->hidden_self, more->hidden_self);
    sum->hidden_cpu_self = tp_sum(sum->hidden_cpu_self, more->hidden_cpu_self);
    sum->need_caller = sum->need_caller || more->need_caller;
}

static struct callees take_callees(struct tp_waiting_callees *waiting, uint32_t depth)
{
    struct callees sum = {0};

    while (waiting->levels.count > 0 && TP_LAST(&waiting->levels).depth > depth)
        add_callees(&sum, &waiting->levels.items[--waiting->levels.count]);
    return sum;
}

static void wait_for_caller(struct tp_waiting_callees *waiting, const struct callees *call)
{
    if (waiting->levels.count > 0 && TP_LAST(&waiting->levels).depth == call->depth)
        add_callees(&TP_LAST(&waiting->levels), call);
    else
        TP_PUSH(&waiting->levels, *call);
}

static int64_t end_of(const struct tp_slice *slice)
{
    return tp_sum(slice->ts, slice->dur);
}

static TP_ALWAYS_INLINE struct part part_before(int64_t cut, const struct tp_slice *slice,
                                                const struct split *callees)
{
    struct part part = {0};

    if (cut > slice->ts && cut >= end_of(slice)) {
        /* A callee of no length can lie at its caller's very end, and so after the cut. */
        part.split.wall_before = slice->dur;
        part.split.cpu_before = tp_difference(slice->cpu_dur, callees->cpu_after);
        part.self = slice->self;
        part.cpu_self = slice->cpu_self;
    } else if (cut > slice->ts) {
        part.split.wall_before = tp_difference(cut, slice->ts);

        int64_t outside_callees = tp_difference(part.split.wall_before, callees->wall_before);

        part.self = TP_MIN(TP_MAX(outside_callees, 0), slice->self);
        part.cpu_self = slice->cpu_self;
        if (part.self < slice->self)
            part.cpu_self =
                llround((double)slice->cpu_self * (double)part.self / (double)slice->self);
        part.split.cpu_before = tp_sum(part.cpu_self, callees->cpu_before);
    }
    part.split.cpu_after = tp_difference(slice->cpu_dur, part.split.cpu_before);
    return part;
}

/* Tells whether any of the slice lies in the window. */
static bool clip(struct tp_slice *slice, const struct tp_window *window,
                 const struct callees *callees, struct callees *call)
{
    struct part first = part_before(window->start, slice, &callees->at_start);
    struct part last = part_before(window->end, slice, &callees->at_end);
    bool starts_inside = tp_window_holds(window, slice->ts);

    call->at_start = first.split;
    call->at_end = last.split;

    slice->unfinished = slice->unfinished || end_of(slice) > window->end;
    slice->continued = slice->continued || !starts_inside;
    slice->ts = tp_window_clamp(window, slice->ts);
    slice->dur = tp_difference(last.split.wall_before, first.split.wall_before);
    slice->self = tp_difference(last.self, first.self);
    slice->cpu_ts = tp_sum(slice->cpu_ts, first.split.cpu_before);
    slice->cpu_dur = tp_difference(last.split.cpu_before, first.split.cpu_before);
    slice->cpu_self = tp_difference(last.cpu_self, first.cpu_self);
    return starts_inside || slice->dur > 0;
}

bool tp_cut_slice(struct tp_slice_cutter *cutter, const struct tp_window *window,
                  const struct tp_stack_result *result, struct tp_slice *slice)
{
    if (slice->thread_id >= cutter->threads.count)
        TP_EXTEND(&cutter->threads, (size_t)slice->thread_id + 1);

    struct tp_waiting_callees *waiting = &cutter->threads.items[slice->thread_id];
    struct callees callees = take_callees(waiting, slice->depth);
    struct callees call = {.depth = slice->depth};
    bool counts = clip(slice, window, &callees, &call) && result->wanted;

    /* The callers of what is kept stay around it, with no weight of their own. */
    if (!counts) {
        slice->self = slice->cpu_self = 0;
        slice->continued = true;
    }
    slice->self = tp_sum(slice->self, callees.hidden_self);
    slice->cpu_self = tp_sum(slice->cpu_self, callees.hidden_cpu_self);
    slice->callsite = result->callsite;
    slice->depth -= TP_MIN(result->removed, slice->depth);

    call.need_caller = counts || callees.need_caller;
    if (result->hidden) {
        call.hidden_self = slice->self;
        call.hidden_cpu_self = slice->cpu_self;
    }
    wait_for_caller(waiting, &call);
    return call.need_caller && !result->hidden;
}

void tp_slice_cutter_deinit(struct tp_slice_cutter *cutter)
{
    for (size_t i = 0; i < cutter->threads.count; i++)
        free(cutter->threads.items[i].levels.items);
    free(cutter->threads.items);
}
