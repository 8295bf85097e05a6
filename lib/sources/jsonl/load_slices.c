/* Slices that give a name and a depth in place of a call site. They can come in any order, so they
 * wait for the stream's end, where their times tell who called whom. */
#include "model/weights.h"
#include "sources/jsonl/loader.h"

struct tp_loose_slice {
    struct tp_slice slice;
    uint32_t frame;
    size_t position; /* in the text */

    /* What the row leaves out follows from the times of the slices around it. */
    bool has_depth;
    bool has_self;
    bool has_cpu_self;
};

typedef TP_VEC(struct tp_loose_slice) open_slices; /* outermost first */

bool tp_keep_loose_slice(struct tp_loader *loader, struct tp_json_row *row, struct tp_error *err)
{
    enum { TS, DUR, SELF, CPU_TS, CPU_DUR, CPU_SELF, DEPTH, UNFINISHED, CONTINUED, KEY_COUNT };
    static const char *const keys[KEY_COUNT] = {
        "ts", "dur", "self", "cpu_ts", "cpu_dur", "cpu_self", "depth", "unfinished", "continued"};
    uint64_t values[KEY_COUNT] = {0};

    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (!tp_json_number(row->object, keys[i], &values[i], err))
            return false;
    }

    struct tp_slice slice = {
        .ts = (int64_t)values[TS],
        .dur = (int64_t)values[DUR],
        .self = (int64_t)values[tp_json_has(row, "self") ? SELF : DUR],
        .cpu_ts = (int64_t)values[CPU_TS],
        .cpu_dur = (int64_t)values[CPU_DUR],
        .cpu_self = (int64_t)values[tp_json_has(row, "cpu_self") ? CPU_SELF : CPU_DUR],
        .depth = (uint32_t)values[DEPTH],
        .thread_id = (uint32_t)row->presets[TP_COLUMN_SLICE_THREAD_ID],
        .event_id = (uint32_t)row->presets[TP_COLUMN_SLICE_EVENT_ID],
        .unfinished = values[UNFINISHED] != 0,
        .continued = values[CONTINUED] != 0,
    };
    struct tp_loose_slice loose = {
        .slice = slice,
        .frame = tp_frame_named(loader, tp_json_text(row->object, "name")),
        .position = loader->loose_slices.count,
        .has_depth = tp_json_has(row, "depth"),
        .has_self = tp_json_has(row, "self"),
        .has_cpu_self = tp_json_has(row, "cpu_self"),
    };

    TP_PUSH(&loader->loose_slices, loose);
    row->done = true;
    return true;
}

/* Sorts callers before their callees. Of slices that start together, the given depths decide, or
 * else the longer one is the caller. */
static int compare_starts(const void *left, const void *right)
{
    const struct tp_loose_slice *a = left;
    const struct tp_loose_slice *b = right;

    if (a->slice.thread_id != b->slice.thread_id)
        return TP_COMPARE(a->slice.thread_id, b->slice.thread_id);
    if (a->slice.ts != b->slice.ts)
        return TP_COMPARE(a->slice.ts, b->slice.ts);
    if (a->slice.depth != b->slice.depth)
        return TP_COMPARE(a->slice.depth, b->slice.depth);
    if (a->has_depth != b->has_depth)
        return TP_COMPARE(b->has_depth, a->has_depth);
    if (!a->has_depth && a->slice.dur != b->slice.dur)
        return TP_COMPARE(b->slice.dur, a->slice.dur);
    return TP_COMPARE(a->position, b->position);
}

static bool encloses(const struct tp_slice *caller, const struct tp_loose_slice *next)
{
    const struct tp_slice *callee = &next->slice;
    int64_t end = tp_sum(caller->ts, caller->dur);
    bool is_below = next->has_depth ? caller->depth < callee->depth : callee->ts < end;

    return caller->thread_id == callee->thread_id && is_below &&
           tp_sum(callee->ts, callee->dur) <= end;
}

static int64_t time_left(int64_t time, int64_t spent)
{
    return spent <= 0 ? time : TP_MAX(time, spent) - spent;
}

static void charge_callee(struct tp_loose_slice *caller, const struct tp_slice *callee)
{
    if (!caller->has_self)
        caller->slice.self = time_left(caller->slice.self, callee->dur);
    if (!caller->has_cpu_self)
        caller->slice.cpu_self = time_left(caller->slice.cpu_self, callee->cpu_dur);
}

/* Writes the innermost of the open slices. */
static void close_slice(struct tp_loader *loader, open_slices *open)
{
    struct tp_slice *slice = &open->items[--open->count].slice;

    slice->depth = (uint32_t)open->count; /* its callers may have been left out */
    tp_put_slice(loader->out, slice);
}

void tp_write_loose_slices(struct tp_loader *loader)
{
    open_slices open = {0};

    TP_SORT(&loader->loose_slices, compare_starts);
    for (size_t i = 0; i < loader->loose_slices.count; i++) {
        struct tp_loose_slice *next = &loader->loose_slices.items[i];

        while (open.count > 0 && !encloses(&TP_LAST(&open).slice, next))
            close_slice(loader, &open);
        if (open.count > 0)
            charge_callee(&TP_LAST(&open), &next->slice);

        struct tp_callsite callsite = {.parent = open.count > 0 ? TP_LAST(&open).slice.callsite : 0,
                                       .frame = next->frame};

        next->slice.callsite = tp_intern_callsite(loader->out, &callsite);
        TP_PUSH(&open, *next);
    }
    while (open.count > 0)
        close_slice(loader, &open);
    free(open.items);
}
