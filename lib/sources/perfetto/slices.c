#include "sources/perfetto/slices.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/weights.h"

enum { UNTIL_ITS_END_EVENT = -1 };

static const struct tp_cause misplaced_end = {
    .name = "misplaced_end_event",
    .severity = TP_NOTE, /* recording starts while slices are open */
    .message = "ends of slices that were not open",
};

static const struct tp_cause overlap = {
    .name = "perfetto_overlapping_slice",
    .severity = TP_NOTE,
    .message = "slices whose end was moved to make them nest",
};

struct method {
    uint32_t name;
    uint32_t category; /* 0 if none */
};

struct open_slice {
    int64_t end;
    int64_t cpu_end;
};

/* An item of the timeline: a writer's loss of events, or else a thread's exit. */
struct stop {
    uint8_t item;
    uint32_t writer;
    int32_t tid;
};

/* The stack of one track. */
struct tp_perfetto_lane {
    TP_VEC(struct open_slice) open;
    size_t awaiting_end; /* how many of them are UNTIL_ITS_END_EVENT */
    bool has_cpu_time;
    int64_t cpu_time;

    /* Cookies come and go, so their tracks are lent out again: memory follows how many are open
     * at once. The track that the slices name heads the list of its idle siblings. */
    uint32_t lender;
    uint32_t next_idle;
    uint64_t cookie; /* that has borrowed it */
};

uint32_t tp_perfetto_slice_name(struct tp_perfetto_slices *slices, const char *name)
{
    return tp_intern(&slices->names, name, strlen(name));
}

uint32_t tp_perfetto_method(struct tp_perfetto_slices *slices, uint32_t name, uint32_t category)
{
    return tp_intern(&slices->methods, &(struct method){name, category}, sizeof(struct method));
}

uint64_t tp_perfetto_cookie(const void *key, size_t size)
{
    return XXH3_64bits(key, size) | 1;
}

static struct tp_method method_row(const struct tp_perfetto_slices *slices, uint32_t id)
{
    const struct method *method = tp_interned(&slices->methods, id);

    return (struct tp_method){
        .name = tp_interned(&slices->names, method->name),
        .category = method->category != 0 ? tp_interned(&slices->names, method->category) : NULL,
    };
}

void tp_perfetto_add_slice(struct tp_perfetto_slices *slices, struct tp_perfetto_time time,
                           uint32_t writer, struct tp_perfetto_slice slice)
{
    struct tp_perfetto_track *track = tp_perfetto_track(slices->owners, slice.track);
    bool is_short = slice.cookie == 0 && slice.action != TP_PERFETTO_COMPLETE;
    size_t short_size = offsetof(struct tp_perfetto_slice, cookie);

    if (track->first_slice == NULL && slice.method != 0)
        track->first_slice = method_row(slices, slice.method).name;
    if (slice.has_cpu_time && (!track->has_cpu_time || slice.cpu_time < track->least_cpu_time))
        track->least_cpu_time = slice.cpu_time;
    track->has_cpu_time |= slice.has_cpu_time;
    if (slice.action == TP_PERFETTO_BEGIN)
        tp_perfetto_track(slices->owners, tp_perfetto_real_track(slices->owners, slice.track))
            ->writer = writer;

    slice.item = TP_PERFETTO_SLICE_ITEM;
    tp_perfetto_timeline_add(slices->timeline, time, &slice, is_short ? short_size : sizeof slice);
    if (slice.action == TP_PERFETTO_COMPLETE) {
        slice.action = TP_PERFETTO_COMPLETED;
        slice.cpu_time = 0;
        time.nanoseconds += (uint64_t)slice.duration;
        tp_perfetto_timeline_add(slices->timeline, time, &slice, short_size);
    }
}

void tp_perfetto_add_loss(struct tp_perfetto_slices *slices, struct tp_perfetto_time time,
                          uint32_t writer)
{
    struct stop stop = {.item = TP_PERFETTO_STOP_ITEM, .writer = writer};

    slices->has_losses = true;
    tp_perfetto_timeline_add(slices->timeline, time, &stop, sizeof stop);
}

void tp_perfetto_add_exit(struct tp_perfetto_slices *slices, struct tp_perfetto_time time,
                          int32_t tid)
{
    struct stop stop = {.item = TP_PERFETTO_STOP_ITEM, .tid = tid};

    tp_perfetto_timeline_add(slices->timeline, time, &stop, sizeof stop);
}

static bool is_thread(const struct tp_perfetto_slices *slices, uint32_t track)
{
    return tp_perfetto_track(slices->owners, track)->type == TP_PERFETTO_THREAD_TRACK;
}

/* A thread's CPU clock starts at its least reading. If it started at 0, a slice that begins with
 * no reading would be charged with all that the thread ever ran. */
static bool start_cpu_clocks(struct tp_perfetto_slices *slices)
{
    bool any = false;

    for (uint32_t i = 1; i < slices->owners->tracks.count; i++) {
        int64_t least = tp_perfetto_track(slices->owners, i)->least_cpu_time;
        uint32_t track = tp_perfetto_real_track(slices->owners, i);
        struct tp_perfetto_lane *lane = &slices->lanes.items[track];

        if (!tp_perfetto_track(slices->owners, i)->has_cpu_time || !is_thread(slices, track))
            continue;
        if (!lane->has_cpu_time || least < lane->cpu_time)
            lane->cpu_time = least;
        lane->has_cpu_time = true;
        any = true;
    }
    return any;
}

void tp_perfetto_define_slices(struct tp_perfetto_slices *slices, struct tp_writer *out)
{
    TP_EXTEND(&slices->lanes, slices->owners->tracks.count);
    if (slices->methods.keys.count == 0)
        return;
    tp_define_event(out, &(struct tp_event){.name = "slices",
                                            .type = TP_EVENT_CALLS,
                                            .unit = "nanoseconds",
                                            .has_weight = true,
                                            .has_cpu = start_cpu_clocks(slices)});
    for (uint32_t id = 1; id <= slices->methods.keys.count; id++) {
        struct tp_method method = method_row(slices, id);

        tp_define_method(out, &method);
    }
}

/* One track at one instant. */
struct step {
    struct tp_perfetto_lane *lane;
    int64_t ts;
    uint32_t thread;
    struct tp_writer *out;
    struct tp_losses *losses;
};

static void put_call(const struct step *step, enum tp_call_action action, uint32_t method)
{
    tp_put_call(step->out, &(struct tp_call){.ts = step->ts,
                                             .cpu_ts = step->lane->cpu_time,
                                             .thread_id = step->thread,
                                             .method_id = method,
                                             .action = action});
}

static void enter(const struct step *step, uint32_t method, struct open_slice slice)
{
    TP_PUSH(&step->lane->open, slice);
    step->lane->awaiting_end += slice.end == UNTIL_ITS_END_EVENT;
    put_call(step, TP_CALL_ENTER, method);
}

/* Returns whether the slice was one that waited for its end event. */
static bool leave(const struct step *step)
{
    struct tp_perfetto_lane *lane = step->lane;
    struct open_slice slice = lane->open.items[--lane->open.count];
    bool awaited = slice.end == UNTIL_ITS_END_EVENT;

    if (awaited)
        lane->awaiting_end--;
    else if (slice.end == step->ts)
        lane->cpu_time = TP_MAX(lane->cpu_time, slice.cpu_end);
    else
        tp_lose(step->losses, &overlap, 1);
    put_call(step, TP_CALL_EXIT, 0);
    return awaited;
}

/* A slice that is over goes before one that begins at that instant, whatever the file's order. */
static void leave_completed(const struct step *step)
{
    const struct tp_perfetto_lane *lane = step->lane;

    while (lane->open.count > 0 && TP_LAST(&lane->open).end != UNTIL_ITS_END_EVENT &&
           TP_LAST(&lane->open).end <= step->ts)
        leave(step);
}

static void end_innermost(const struct step *step)
{
    if (step->lane->awaiting_end == 0) {
        tp_lose(step->losses, &misplaced_end, 1);
        return;
    }
    while (!leave(step))
        continue;
    leave_completed(step);
}

static void apply(const struct step *step, const struct tp_perfetto_slice *slice)
{
    leave_completed(step);
    step->lane->cpu_time = TP_MAX(step->lane->cpu_time, slice->cpu_time);

    switch (slice->action) {
    case TP_PERFETTO_BEGIN:
        enter(step, slice->method, (struct open_slice){.end = UNTIL_ITS_END_EVENT});
        break;
    case TP_PERFETTO_END:
        end_innermost(step);
        break;
    case TP_PERFETTO_MOMENT:
        put_call(step, TP_CALL_ENTER, slice->method);
        put_call(step, TP_CALL_EXIT, 0);
        break;
    case TP_PERFETTO_COMPLETE:
        enter(step, slice->method,
              (struct open_slice){
                  .end = tp_sum(step->ts, slice->duration),
                  .cpu_end = slice->has_cpu_time ? tp_sum(slice->cpu_time, slice->cpu_duration) : 0,
              });
        break;
    default:
        break;
    }
}

static uint32_t borrow_track(struct tp_perfetto_slices *slices, uint32_t lender)
{
    uint32_t track = slices->lanes.items[lender].next_idle;

    if (track != 0) {
        slices->lanes.items[lender].next_idle = slices->lanes.items[track].next_idle;
        return track;
    }
    track = tp_perfetto_add_sibling(slices->owners, lender);
    TP_EXTEND(&slices->lanes, (size_t)track + 1);
    slices->lanes.items[track].lender = lender;
    return track;
}

static void return_track(struct tp_perfetto_slices *slices, uint32_t track)
{
    struct tp_perfetto_lane *lender = &slices->lanes.items[slices->lanes.items[track].lender];

    slices->lanes.items[track].next_idle = lender->next_idle;
    lender->next_idle = track;
}

/* Returns 0 for an end whose cookie is not open. */
static uint32_t track_of(struct tp_perfetto_slices *slices, const struct tp_perfetto_slice *slice)
{
    if (slice->cookie == 0)
        return tp_perfetto_real_track(slices->owners, slice->track);

    uint32_t track = (uint32_t)tp_map_get(&slices->cookies, slice->cookie);
    if (track != 0 || slice->action == TP_PERFETTO_END)
        return track;
    return borrow_track(slices, slice->track);
}

void tp_perfetto_write_slice(struct tp_perfetto_slices *slices, int64_t ts, struct tp_cursor item,
                             struct tp_writer *out)
{
    struct tp_perfetto_slice slice = {0};

    memcpy(&slice, item.next, item.left);

    uint32_t track = track_of(slices, &slice);
    if (track == 0) {
        tp_lose(slices->losses, &misplaced_end, 1);
        return;
    }

    struct step step = {&slices->lanes.items[track], ts,
                        tp_perfetto_thread_row(slices->owners, track, out), out, slices->losses};

    /* On any other track, CPU time is that of whichever thread wrote the event. */
    if (!is_thread(slices, track))
        slice.cpu_time = 0;
    apply(&step, &slice);

    if (slice.cookie != 0) {
        bool open = step.lane->open.count > 0;

        step.lane->cookie = slice.cookie;
        tp_map_set(&slices->cookies, slice.cookie, open ? track : 0);
        if (!open)
            return_track(slices, track);
    }
}

/* Slices that never end */

static uint32_t writer_of(const struct tp_perfetto_slices *slices, uint32_t track)
{
    uint32_t lender = slices->lanes.items[track].lender;

    return tp_perfetto_track(slices->owners, lender != 0 ? lender : track)->writer;
}

static void cut_off(struct tp_perfetto_slices *slices, uint32_t track, int64_t ts,
                    struct tp_writer *out)
{
    struct tp_perfetto_lane *lane = &slices->lanes.items[track];

    if (lane->awaiting_end == 0 ||
        (!is_thread(slices, track) && writer_of(slices, track) != TP_PERFETTO_ATRACE))
        return;

    struct step step = {lane, ts, tp_perfetto_thread_row(slices->owners, track, out), out,
                        slices->losses};

    leave_completed(&step);
    put_call(&step, TP_CALL_CUT_OFF, 0);
    lane->open.count = lane->awaiting_end = 0;
    if (lane->lender != 0) {
        tp_map_set(&slices->cookies, lane->cookie, 0);
        return_track(slices, track);
    }
}

static void cut_at_loss(struct tp_perfetto_slices *slices, uint32_t writer, int64_t ts,
                        struct tp_writer *out)
{
    for (size_t i = 0; i < slices->never_closed.count; i++) {
        const struct tp_perfetto_open_stack *stack = &slices->never_closed.items[i];
        uint32_t track = stack->cookie != 0 ? (uint32_t)tp_map_get(&slices->cookies, stack->cookie)
                                            : stack->track;

        if (stack->since <= ts && writer_of(slices, track) == writer)
            cut_off(slices, track, ts, out);
    }
}

/* Asynchronous slices belong to a process, which ends with its main thread. */
static void cut_at_exit(struct tp_perfetto_slices *slices, int32_t tid, int64_t ts,
                        struct tp_writer *out)
{
    uint32_t process = (uint32_t)tp_map_get(&slices->owners->by_pid, (uint32_t)tid);

    cut_off(slices, (uint32_t)tp_map_get(&slices->owners->by_tid, (uint32_t)tid), ts, out);
    for (uint32_t track = 1; process != 0 && track < slices->lanes.count; track++) {
        if (slices->lanes.items[track].lender != 0 &&
            tp_perfetto_track(slices->owners, track)->parent == process)
            cut_off(slices, track, ts, out);
    }
}

void tp_perfetto_write_stop(struct tp_perfetto_slices *slices, int64_t ts, struct tp_cursor item,
                            struct tp_writer *out)
{
    struct stop stop;

    memcpy(&stop, item.next, sizeof stop);
    if (stop.writer != 0)
        cut_at_loss(slices, stop.writer, ts, out);
    else
        cut_at_exit(slices, stop.tid, ts, out);
}

void tp_perfetto_finish_slices(struct tp_perfetto_slices *slices, struct tp_writer *out)
{
    for (uint32_t track = 1; track < slices->lanes.count; track++)
        cut_off(slices, track, slices->timeline->recording_end, out);
}

void tp_perfetto_slices_deinit(struct tp_perfetto_slices *slices)
{
    for (size_t i = 0; i < slices->lanes.count; i++)
        free(slices->lanes.items[i].open.items);
    free(slices->lanes.items);
    free(slices->never_closed.items);
    tp_interner_deinit(&slices->names);
    tp_interner_deinit(&slices->methods);
    tp_map_deinit(&slices->cookies);
}
