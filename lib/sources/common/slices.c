#include "sources/common/slices.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/weights.h"

enum { UNTIL_ITS_END_EVENT = -1 };

/* Writers that round times to microseconds make slices overlap by this many nanoseconds. */
enum { ROUNDING = 1000 };

static const struct tp_cause misplaced_end = {
    .name = "misplaced_end_event",
    .severity = TP_NOTE,
    .message = "{#slice end} had no open slice to close, as when recording starts inside a slice.",
};

static const struct tp_cause overlap = {
    .name = "perfetto_overlapping_slice",
    .severity = TP_NOTE,
    .message = "{#slice} overlapped another, and {was|were} shortened or lengthened to nest.",
};

static const struct tp_cause moved = {
    .name = "moved_slice",
    .severity = TP_NOTE,
    .message = "{#slice} overlapped another without nesting, and {is|are} on a separate track.",
};

static const struct tp_cause split = {
    .name = "split_slice",
    .severity = TP_NOTE,
    .message =
        "{#slice} outlasted the slice around {it|them}, and {was|were} split where that ends.",
};

struct tp_slice_method {
    uint32_t name;
    uint32_t category; /* 0 if none */
};

struct open_slice {
    int64_t end;
    int64_t cpu_end;
    uint32_t method;
};

/* An item of the timeline: either a writer lost events, or a thread exited. */
struct stop {
    uint8_t item;
    uint32_t writer;
    int32_t tid;
};

/* The stack of one track. */
struct tp_slice_stack {
    TP_VEC(struct open_slice) open;
    size_t awaiting_end;  /* how many of them are UNTIL_ITS_END_EVENT */
    uint32_t writer;      /* the writer that last began a slice on it */
    int64_t latest_start; /* of the complete slice that was added last */
    int64_t latest_end;
    bool has_cpu_time;
    int64_t cpu_time; /* the lowest reading while parsing, and the latest while writing */

    /* Each open cookie borrows a spare track and returns it when it closes, so memory grows only
     * with the number that are open at once. The lender is the track that the slices name. It heads
     * the list of its idle spare tracks. */
    uint32_t lender;
    uint32_t next_idle;
    uint64_t cookie; /* the cookie that has borrowed this track */
};

uint32_t tp_slice_name(struct tp_slices *slices, const char *name)
{
    return tp_intern(&slices->names, name, strlen(name));
}

uint32_t tp_slice_method(struct tp_slices *slices, uint32_t name, uint32_t category)
{
    uint32_t id = tp_map_number(&slices->method_ids, tp_pair(name, category));

    if (id > slices->methods.count)
        TP_PUSH(&slices->methods, (struct tp_slice_method){name, category});
    return id;
}

uint64_t tp_slice_cookie(const void *key, size_t size)
{
    return XXH3_64bits(key, size) | 1;
}

static struct tp_method method_row(const struct tp_slices *slices, uint32_t id)
{
    const struct tp_slice_method *method = &slices->methods.items[id - 1];

    return (struct tp_method){
        .name = tp_interned(&slices->names, method->name),
        .category = method->category != 0 ? tp_interned(&slices->names, method->category) : NULL,
    };
}

static void note_cpu_time(struct tp_slice_stack *stack, int64_t cpu_time)
{
    if (!stack->has_cpu_time || cpu_time < stack->cpu_time)
        stack->cpu_time = cpu_time;
    stack->has_cpu_time = true;
}

/* When two slices have equal times, only their order in the file tells which is the parent. So this
 * counts which order the input uses for slices whose times do tell. */
static void note_complete_slice(struct tp_slices *slices, struct tp_slice_stack *stack,
                                int64_t start, int64_t end)
{
    slices->parent_votes += stack->latest_start < start && end < stack->latest_end;
    slices->parent_votes -= start < stack->latest_start && stack->latest_end < end;
    stack->latest_start = start;
    stack->latest_end = end;
}

/* The recording lasts at least until a complete slice ends. A time on another clock may not be
 * convertible yet, so it goes into the timeline as an item. */
static void extend_to_end(struct tp_source_timeline *timeline, struct tp_time time,
                          struct tp_slice_event slice)
{
    time.nanoseconds += (uint64_t)slice.duration;
    slice.action = TP_SLICE_COMPLETE_END;
    slice.cpu_time = 0;
    if (time.clock == 0)
        tp_timeline_extend(timeline, time);
    else
        tp_timeline_add(timeline, time, &slice, offsetof(struct tp_slice_event, cookie));
}

void tp_add_slice(struct tp_slices *slices, struct tp_time time, uint32_t writer,
                  struct tp_slice_event *slice)
{
    struct tp_track *track = tp_track_at(slices->threads, slice->track);

    if (slices->stacks.count < slices->threads->tracks.count)
        TP_EXTEND(&slices->stacks, slices->threads->tracks.count);
    if (track->first_slice == NULL && slice->method != 0)
        track->first_slice = method_row(slices, slice->method).name;
    if (slice->has_cpu_time)
        note_cpu_time(&slices->stacks.items[slice->track], slice->cpu_time);
    if (slice->action == TP_SLICE_BEGIN)
        slices->stacks.items[tp_real_track(slices->threads, slice->track)].writer = writer;

    if (slice->action == TP_SLICE_COMPLETE)
        note_complete_slice(slices, &slices->stacks.items[slice->track], (int64_t)time.nanoseconds,
                            (int64_t)(time.nanoseconds + (uint64_t)slice->duration));

    bool is_short = slice->cookie == 0 && slice->action != TP_SLICE_COMPLETE;

    slices->count += slice->action != TP_SLICE_END;
    slice->item = TP_ITEM_SLICE;
    tp_timeline_add(slices->timeline, time, slice,
                    is_short ? offsetof(struct tp_slice_event, cookie) : sizeof *slice);
    if (slice->action == TP_SLICE_COMPLETE)
        extend_to_end(slices->timeline, time, *slice);
}

void tp_add_lost_events(struct tp_slices *slices, struct tp_time time, uint32_t writer)
{
    struct stop stop = {.item = TP_ITEM_STOP, .writer = writer};

    slices->has_losses = true;
    tp_timeline_add(slices->timeline, time, &stop, sizeof stop);
}

void tp_add_thread_exit(struct tp_slices *slices, struct tp_time time, int32_t tid)
{
    struct stop stop = {.item = TP_ITEM_STOP, .tid = tid};

    tp_timeline_add(slices->timeline, time, &stop, sizeof stop);
}

static bool is_thread(const struct tp_slices *slices, uint32_t track)
{
    return tp_track_at(slices->threads, track)->type == TP_TRACK_THREAD;
}

/* A thread's CPU clock starts at its lowest reading. If it started at 0, a slice that begins
 * without a reading would be charged with all of the thread's earlier CPU time. */
static bool start_cpu_clocks(struct tp_slices *slices)
{
    bool any = false;

    for (uint32_t track = 1; track < slices->stacks.count; track++) {
        struct tp_slice_stack *stack = &slices->stacks.items[track];
        uint32_t real = tp_real_track(slices->threads, track);

        if (stack->has_cpu_time && is_thread(slices, real)) {
            note_cpu_time(&slices->stacks.items[real], stack->cpu_time);
            any = true;
        }
        if (!is_thread(slices, track))
            stack->cpu_time = 0;
    }
    return any;
}

void tp_define_slices(struct tp_slices *slices, struct tp_writer *out)
{
    TP_EXTEND(&slices->stacks, TP_MAX(slices->threads->tracks.count, 1));
    if (slices->methods.count == 0)
        return;
    tp_define_event(out, &(struct tp_event){.name = "slices",
                                            .type = TP_EVENT_CALLS,
                                            .unit = "nanoseconds",
                                            .has_weight = true,
                                            .has_cpu = start_cpu_clocks(slices)});
    for (uint32_t id = 1; id <= slices->methods.count; id++) {
        struct tp_method method = method_row(slices, id);

        tp_define_method(out, &method);
    }
}

/* The track and the time for which calls are being written. */
struct step {
    struct tp_slice_stack *stack;
    int64_t ts;
    uint32_t thread;
    struct tp_writer *out;
    struct tp_slices *slices;
};

static void put_call(const struct step *step, enum tp_call_action action, uint32_t method)
{
    tp_put_call(step->out, &(struct tp_call){.ts = step->ts,
                                             .cpu_ts = step->stack->cpu_time,
                                             .thread_id = step->thread,
                                             .method_id = method,
                                             .action = action});
}

static inline void enter(const struct step *step, uint32_t method, int64_t end, int64_t cpu_end)
{
    TP_PUSH(&step->stack->open, (struct open_slice){end, cpu_end, method});
    step->stack->awaiting_end += end == UNTIL_ITS_END_EVENT;
    put_call(step, TP_CALL_ENTER, method);
}

/* Returns whether the slice was one that waited for its end event. */
static bool leave(const struct step *step)
{
    struct tp_slice_stack *stack = step->stack;
    struct open_slice slice = stack->open.items[--stack->open.count];
    bool awaited = slice.end == UNTIL_ITS_END_EVENT;

    if (awaited)
        stack->awaiting_end--;
    else if (slice.end == step->ts)
        stack->cpu_time = TP_MAX(stack->cpu_time, slice.cpu_end);
    else
        tp_lose(step->slices->losses, &overlap, 1);
    put_call(step, TP_CALL_EXIT, 0);
    return awaited;
}

/* A slice that ends now is closed before one that begins now, whatever the file's order. */
static inline void leave_completed(const struct step *step)
{
    const struct tp_slice_stack *stack = step->stack;

    while (stack->open.count > 0 && TP_LAST(&stack->open).end != UNTIL_ITS_END_EVENT &&
           TP_LAST(&stack->open).end <= step->ts)
        leave(step);
}

static void end_innermost(const struct step *step)
{
    if (step->stack->awaiting_end == 0) {
        tp_lose(step->slices->losses, &misplaced_end, 1);
        return;
    }
    while (!leave(step))
        continue;
    leave_completed(step);
}

/* The slices inside the one that ends are closed and begun again, so that all keep their time. */
static void end_named(const struct step *step, uint32_t method)
{
    struct tp_slice_stack *stack = step->stack;
    const struct tp_slice_method *methods = step->slices->methods.items;
    uint32_t name = methods[method - 1].name;

    for (size_t inner = 0; inner < TP_MIN(stack->open.count, TP_MAX_END_SEARCH); inner++) {
        struct open_slice *slice = &TP_LAST(&stack->open) - inner;

        if (slice->end != UNTIL_ITS_END_EVENT || methods[slice->method - 1].name != name)
            continue;
        for (size_t i = 0; i <= inner; i++)
            put_call(step, TP_CALL_EXIT, 0);
        for (size_t i = 0; i < inner; i++) {
            slice[i] = slice[i + 1];
            put_call(step, TP_CALL_ENTER, slice[i].method);
        }
        stack->open.count--;
        stack->awaiting_end--;
        tp_lose(step->slices->losses, &split, inner);
        leave_completed(step);
        return;
    }
    tp_lose(step->slices->losses, &misplaced_end, 1);
}

static void apply(const struct step *step, const struct tp_slice_event *slice, bool is_on_thread)
{
    leave_completed(step);

    /* On any other track, CPU time is that of whichever thread wrote the event. */
    if (is_on_thread)
        step->stack->cpu_time = TP_MAX(step->stack->cpu_time, slice->cpu_time);

    switch (slice->action) {
    case TP_SLICE_BEGIN:
        enter(step, slice->method, UNTIL_ITS_END_EVENT, 0);
        break;
    case TP_SLICE_END:
        if (slice->method != 0)
            end_named(step, slice->method);
        else
            end_innermost(step);
        break;
    case TP_SLICE_INSTANT:
        put_call(step, TP_CALL_ENTER, slice->method);
        put_call(step, TP_CALL_EXIT, 0);
        break;
    case TP_SLICE_COMPLETE:
        enter(step, slice->method, tp_sum(step->ts, slice->duration),
              slice->has_cpu_time && is_on_thread ? tp_sum(slice->cpu_time, slice->cpu_duration)
                                                  : 0);
        break;
    default:
        break;
    }
}

static uint32_t borrow_track(struct tp_slices *slices, uint32_t lender)
{
    uint32_t track = slices->stacks.items[lender].next_idle;

    if (track != 0) {
        slices->stacks.items[lender].next_idle = slices->stacks.items[track].next_idle;
        return track;
    }

    const struct tp_track *model = tp_track_at(slices->threads, lender);

    track = tp_add_track(slices->threads,
                         (struct tp_track){.parent = model->parent, .name = model->name});
    TP_EXTEND(&slices->stacks, (size_t)track + 1);
    slices->stacks.items[track].lender = lender;
    return track;
}

static void return_track(struct tp_slices *slices, uint32_t track)
{
    struct tp_slice_stack *lender = &slices->stacks.items[slices->stacks.items[track].lender];

    slices->stacks.items[track].next_idle = lender->next_idle;
    lender->next_idle = track;
}

/* Returns 0 for an end whose cookie is not open. */
static uint32_t track_of(struct tp_slices *slices, const struct tp_slice_event *slice)
{
    if (slice->cookie == 0)
        return tp_real_track(slices->threads, slice->track);

    uint32_t track = (uint32_t)tp_map_get(&slices->cookies, slice->cookie);
    if (track != 0 || slice->action == TP_SLICE_END)
        return track;
    return borrow_track(slices, slice->track);
}

void tp_apply_slice(struct tp_slices *slices, int64_t ts, const struct tp_slice_event *slice,
                    struct tp_writer *out)
{
    uint32_t track = track_of(slices, slice);
    if (track == 0) {
        tp_lose(slices->losses, &misplaced_end, 1);
        return;
    }

    struct step step = {&slices->stacks.items[track], ts, tp_track_row(slices->threads, track, out),
                        out, slices};

    apply(&step, slice, is_thread(slices, track));
    if (slice->cookie != 0) {
        bool open = step.stack->open.count > 0;

        step.stack->cookie = slice->cookie;
        tp_map_set(&slices->cookies, slice->cookie, open ? track : 0);
        if (!open)
            return_track(slices, track);
    }
}

static void move_off_thread(struct tp_slices *slices, uint32_t thread, struct tp_slice_event *slice)
{
    slices->moved_slices++;
    slice->cookie = tp_slice_cookie(&slices->moved_slices, sizeof slices->moved_slices);
    slice->track = tp_named_track(slices->threads, thread, "overlapping slices");
    TP_EXTEND(&slices->stacks, slices->threads->tracks.count);
    tp_lose(slices->losses, &moved, 1);
}

void tp_fit_slice(struct tp_slices *slices, int64_t ts, struct tp_slice_event *slice)
{
    uint32_t thread = tp_real_track(slices->threads, slice->track);
    struct tp_slice_stack *stack = &slices->stacks.items[thread];
    int64_t end = tp_sum(ts, slice->duration);

    for (size_t depth = stack->open.count; depth-- > 0;) {
        struct open_slice *around = &stack->open.items[depth];
        int64_t shared = around->end - ts;

        if (around->end == UNTIL_ITS_END_EVENT || end <= around->end)
            return;

        int64_t excess = end - around->end;

        if (TP_MIN(shared, excess) > ROUNDING) {
            move_off_thread(slices, thread, slice);
            return;
        }
        tp_lose(slices->losses, &overlap, shared > 0);
        if (excess <= shared) {
            slice->duration = shared;
            return;
        }
        around->end = ts; /* It was not the parent, but an earlier sibling. */
    }
}

/* Slices that never end */

static uint32_t writer_of(const struct tp_slices *slices, uint32_t track)
{
    uint32_t lender = slices->stacks.items[track].lender;

    return slices->stacks.items[lender != 0 ? lender : track].writer;
}

static void cut_off(struct tp_slices *slices, uint32_t track, int64_t ts, struct tp_writer *out)
{
    struct tp_slice_stack *stack = &slices->stacks.items[track];

    if (stack->awaiting_end == 0 ||
        (!is_thread(slices, track) && writer_of(slices, track) != TP_ATRACE_WRITER))
        return;

    struct step step = {stack, ts, tp_track_row(slices->threads, track, out), out, slices};

    leave_completed(&step);
    put_call(&step, TP_CALL_CUT_OFF, 0);
    stack->open.count = stack->awaiting_end = 0;
    if (stack->lender != 0) {
        tp_map_set(&slices->cookies, stack->cookie, 0);
        return_track(slices, track);
    }
}

/* A stack's key is its cookie, which is odd, or else twice its track. */
static void follow_depth(struct tp_slices *slices, struct tp_map *depths, struct tp_sorted item)
{
    struct tp_slice_event slice = {0};

    memcpy(&slice, item.bytes, item.size);

    uint64_t track = tp_real_track(slices->threads, slice.track);
    uint64_t key = slice.cookie != 0 ? slice.cookie : 2 * track;
    uint64_t depth = tp_map_get(depths, key);

    if (slice.action == TP_SLICE_BEGIN) {
        tp_map_set(depths, key, depth + 1);
        if (depth == 0)
            tp_map_set(&slices->never_closed, key, (uint64_t)tp_time_of_key(item.key) + 1);
    } else if (slice.action == TP_SLICE_END && depth > 0) {
        tp_map_set(depths, key, depth - 1);
        if (depth == 1)
            tp_map_set(&slices->never_closed, key, 0);
    }
}

bool tp_find_open_slices(struct tp_slices *slices, struct tp_error *err)
{
    struct tp_sorter *items = slices->timeline->items;
    struct tp_map depths = {0};

    /* A sorter can be read only once, so the items move to a new one. */
    slices->timeline->items = tp_sorter_create(TP_SORTER_MEMORY);
    for (struct tp_sorted item; tp_sorter_next(items, &item);) {
        tp_sorter_add(slices->timeline->items, item.key, item.bytes, item.size);
        if (item.bytes[0] == TP_ITEM_SLICE)
            follow_depth(slices, &depths, item);
    }

    bool ok = tp_sorter_check(items, err);

    tp_sorter_destroy(items);
    tp_map_deinit(&depths);
    return ok;
}

static void cut_at_loss(struct tp_slices *slices, uint32_t writer, int64_t ts,
                        struct tp_writer *out)
{
    const struct tp_map_entry *stack;

    for (size_t position = 0; (stack = tp_map_next(&slices->never_closed, &position)) != NULL;) {
        bool is_cookie = stack->key % 2 == 1;
        uint32_t track =
            (uint32_t)(is_cookie ? tp_map_get(&slices->cookies, stack->key) : stack->key / 2);

        if ((int64_t)(stack->value - 1) <= ts && writer_of(slices, track) == writer)
            cut_off(slices, track, ts, out);
    }
}

/* Asynchronous slices belong to a process, which ends with its main thread. */
void tp_write_thread_exit(struct tp_slices *slices, int64_t ts, int32_t tid, struct tp_writer *out)
{
    uint32_t process = (uint32_t)tp_map_get(&slices->threads->by_pid, (uint32_t)tid);

    TP_EXTEND(&slices->stacks, slices->threads->tracks.count);
    cut_off(slices, (uint32_t)tp_map_get(&slices->threads->by_tid, (uint32_t)tid), ts, out);
    for (uint32_t track = 1; process != 0 && track < slices->stacks.count; track++) {
        if (slices->stacks.items[track].lender != 0 &&
            tp_track_at(slices->threads, track)->parent == process)
            cut_off(slices, track, ts, out);
    }
}

void tp_write_stop(struct tp_slices *slices, int64_t ts, struct tp_cursor item,
                   struct tp_writer *out)
{
    struct stop stop;

    memcpy(&stop, item.next, sizeof stop);
    if (stop.writer != 0)
        cut_at_loss(slices, stop.writer, ts, out);
    else
        tp_write_thread_exit(slices, ts, stop.tid, out);
}

void tp_finish_slices(struct tp_slices *slices, struct tp_writer *out)
{
    for (uint32_t track = 1; track < slices->stacks.count; track++)
        cut_off(slices, track, slices->timeline->recording_end, out);
}

void tp_slices_deinit(struct tp_slices *slices)
{
    for (size_t i = 0; i < slices->stacks.count; i++)
        free(slices->stacks.items[i].open.items);
    free(slices->stacks.items);
    free(slices->ends.items);
    free(slices->tied.items);
    tp_map_deinit(&slices->never_closed);
    tp_interner_deinit(&slices->names);
    free(slices->methods.items);
    tp_map_deinit(&slices->method_ids);
    tp_map_deinit(&slices->cookies);
}
