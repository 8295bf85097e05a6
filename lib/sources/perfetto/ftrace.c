#include "sources/perfetto/ftrace.h"

#include "base/text.h"
#include "sources/perfetto/packets.h"
#include "sources/perfetto/wire.h"

/* Fields of FtraceEventBundle and of FtraceEvent. */
enum {
    CPU = 1,
    EVENT = 2,
    LOST_EVENTS = 3,
    COMPACT_SCHED = 4,
    CLOCK = 5,
    CLOCK_NOW = 6,
    BOOTTIME_NOW = 7
};
enum { TIMESTAMP = 1, PRINT = 3, SCHED_SWITCH = 4, PROCESS_EXIT = 238, PROCESS_FREE = 240 };

/* The bits of a switch's prev_state for X and Z, which are the same in every kernel. */
enum { DEAD_STATES = 0x30 };

/* FtraceEventBundle.ftrace_clock */
enum { FTRACE_BOOTTIME = 0, FTRACE_MONOTONIC_RAW = 4 };

/* Stands for a kernel clock that nothing relates to the others. */
#define UNRELATED_CLOCK UINT32_MAX

static const struct tp_cause unread_event = {
    .name = "perfetto_unread_ftrace_event",
    .severity = TP_NOTE,
    .message = "ftrace events that are not atrace slices",
};

static const struct tp_cause bad_marker = {
    .name = "systrace_parse_failure",
    .severity = TP_WARNING,
    .message = "malformed atrace markers skipped",
};

static const struct tp_cause data_loss = {
    .name = "ftrace_cpu_has_data_loss",
    .severity = TP_WARNING,
    .message = "places where the kernel lost ftrace events",
};

struct bundle {
    struct tp_perfetto_ftrace *ftrace;
    struct tp_perfetto_slices *slices;
    struct tp_arena *arena;
    uint32_t clock_id;
    uint64_t offset; /* from the events' clock to that one */
    uint64_t cpu;
    bool follows_loss;
    uint64_t first_timestamp;
    uint64_t last_timestamp; /* 0 if it has no events */
};

static struct tp_perfetto_time time_at(const struct bundle *bundle, uint64_t timestamp)
{
    return tp_perfetto_read_clock(&bundle->slices->timeline->clocks, 0, bundle->clock_id,
                                  timestamp + bundle->offset);
}

static void note_timestamp(struct bundle *bundle, uint64_t timestamp)
{
    bundle->first_timestamp = TP_MIN(bundle->first_timestamp, timestamp);
    bundle->last_timestamp = TP_MAX(bundle->last_timestamp, timestamp);
}

/* Markers */

/* Cuts off and returns what precedes the next bar, or all that is left. */
static char *next_part(char **rest)
{
    static char nothing[] = "";

    return *rest != NULL ? strsep(rest, "|") : nothing;
}

/* Cuts off and returns what follows the last bar, or NULL. Names may hold bars; cookies do not. */
static char *last_part(char *text)
{
    char *bar = text != NULL ? strrchr(text, '|') : NULL;

    if (bar == NULL)
        return NULL;
    *bar = '\0';
    return bar + 1;
}

static bool place_on_track(struct tp_perfetto_slices *slices, char phase, int32_t pid, char **rest,
                           struct tp_perfetto_slice *slice)
{
    const char *cookie = phase == 'N' ? "" : last_part(*rest);

    if (cookie == NULL || *rest == NULL)
        return false;

    const char *track_name = phase == 'S' || phase == 'F' ? *rest : next_part(rest);
    slice->track = tp_perfetto_track_by_name(slices->owners,
                                             tp_perfetto_process(slices->owners, pid), track_name);

    const uint64_t key[] = {slice->track, tp_perfetto_cookie(cookie, strlen(cookie))};
    slice->cookie = tp_perfetto_cookie(key, sizeof key);
    return true;
}

static enum tp_perfetto_slice_action action_of(char phase)
{
    if (strchr("BSG", phase) != NULL)
        return TP_PERFETTO_BEGIN;
    return strchr("EFH", phase) != NULL ? TP_PERFETTO_END : TP_PERFETTO_MOMENT;
}

/* Returns false if the marker is malformed. `rest` is what follows its phase, or NULL. */
static bool parse_marker(struct tp_perfetto_slices *slices, char phase, char *rest, int32_t tid,
                         struct tp_perfetto_slice *slice)
{
    uint64_t pid = 0;

    if (!tp_parse_u64(next_part(&rest), 10, &pid) && phase != 'E')
        return false;

    slice->action = action_of(phase);
    if (strchr("BEI", phase) != NULL)
        slice->track = tp_perfetto_thread_by_tid(slices->owners, tid, (int32_t)pid);
    else if (!place_on_track(slices, phase, (int32_t)pid, &rest, slice))
        return false;

    if (slice->action != TP_PERFETTO_END)
        slice->method =
            tp_perfetto_method(slices, tp_perfetto_slice_name(slices, rest != NULL ? rest : ""), 0);
    return true;
}

/* Returns false if the text is not about a slice: anything may be written to the buffer. */
static bool read_marker(const struct bundle *bundle, const Perfetto__FtraceEvent *event)
{
    struct tp_perfetto_slices *slices = bundle->slices;
    char *rest = tp_trim(event->print->buf);
    const char *phase = next_part(&rest);
    struct tp_perfetto_slice slice = {0};

    if (strlen(phase) != 1 || strchr("BEISFGHN", phase[0]) == NULL)
        return false;
    if (parse_marker(slices, phase[0], rest, (int32_t)event->pid, &slice))
        tp_perfetto_add_slice(slices, time_at(bundle, event->timestamp), TP_PERFETTO_ATRACE, slice);
    else
        tp_lose(slices->losses, &bad_marker, 1);
    return true;
}

/* Events */

/* Most events are of other kinds, and a look at their tags costs far less than unpacking them. */
static bool is_wanted(struct bundle *bundle, struct tp_cursor event)
{
    struct tp_proto_field field;
    bool wanted = false;

    while (tp_proto_next_field(&event, &field)) {
        if (field.number == TIMESTAMP)
            note_timestamp(bundle, field.value);
        wanted |= field.number == PRINT || field.number == SCHED_SWITCH ||
                  field.number == PROCESS_EXIT || field.number == PROCESS_FREE;
    }
    return wanted || event.overrun;
}

/* Returns the thread whose end the event shows, or 0. */
static int32_t exited_thread(const Perfetto__FtraceEvent *event)
{
    if (event->sched_process_exit != NULL)
        return event->sched_process_exit->pid;
    if (event->sched_process_free != NULL)
        return event->sched_process_free->pid;
    if (event->sched_switch != NULL && (event->sched_switch->prev_state & DEAD_STATES) != 0)
        return event->sched_switch->prev_pid;
    return 0;
}

/* Returns whether the event was a marker, or was counted as malformed. */
static bool read_event(struct bundle *bundle, struct tp_cursor bytes)
{
    if (!is_wanted(bundle, bytes))
        return false;

    const Perfetto__FtraceEvent *event =
        tp_proto_unpack(&perfetto__ftrace_event__descriptor, bytes, bundle->arena);
    if (event == NULL) {
        tp_lose(bundle->slices->losses, &tp_perfetto_malformed, 1);
        return true;
    }
    if (event->sched_switch != NULL)
        tp_perfetto_set_comm(bundle->slices->owners, event->sched_switch->next_pid,
                             event->sched_switch->next_comm);
    if (exited_thread(event) != 0)
        tp_perfetto_add_exit(bundle->slices, time_at(bundle, event->timestamp),
                             exited_thread(event));
    return event->print != NULL && event->print->buf != NULL && read_marker(bundle, event);
}

/* Each time is a step from the one before, and the outgoing thread is the one that last came in. */
static void follow_switches(struct bundle *bundle, const Perfetto__CompactSched *sched)
{
    int32_t running = (int32_t)tp_map_get(&bundle->ftrace->running, bundle->cpu);
    uint64_t timestamp = 0;

    for (size_t i = 0; i < sched->n_switch_timestamp && i < sched->n_switch_next_pid; i++) {
        timestamp += sched->switch_timestamp[i];
        note_timestamp(bundle, timestamp);
        if (running != 0 && i < sched->n_switch_prev_state &&
            (sched->switch_prev_state[i] & DEAD_STATES) != 0)
            tp_perfetto_add_exit(bundle->slices, time_at(bundle, timestamp), running);
        running = sched->switch_next_pid[i];
    }
    tp_map_set(&bundle->ftrace->running, bundle->cpu, (uint32_t)running);
}

/* Returns the number of switches. */
static size_t read_compact_sched(struct bundle *bundle, struct tp_cursor bytes)
{
    const Perfetto__CompactSched *sched =
        tp_proto_unpack(&perfetto__compact_sched__descriptor, bytes, bundle->arena);

    if (sched == NULL) {
        tp_lose(bundle->slices->losses, &tp_perfetto_malformed, 1);
        return 0;
    }
    for (size_t i = 0; i < sched->n_switch_next_pid && i < sched->n_switch_next_comm_index; i++)
        if (sched->switch_next_comm_index[i] < sched->n_intern_table)
            tp_perfetto_set_comm(bundle->slices->owners, sched->switch_next_pid[i],
                                 sched->intern_table[sched->switch_next_comm_index[i]]);
    follow_switches(bundle, sched);
    return sched->n_switch_next_pid;
}

/* A bundle on a clock other than BOOTTIME reads both at one instant. */
static void read_header(struct bundle *bundle, struct tp_cursor bytes)
{
    uint64_t values[BOOTTIME_NOW + 1] = {0};
    struct tp_proto_field field;

    while (tp_proto_next_field(&bytes, &field))
        if (field.number < TP_COUNT_OF(values))
            values[field.number] = field.value;

    bundle->cpu = values[CPU];
    bundle->follows_loss |= values[LOST_EVENTS] != 0;
    bundle->clock_id = TP_PERFETTO_CLOCK_BOOTTIME;
    if (values[CLOCK] == FTRACE_MONOTONIC_RAW && values[BOOTTIME_NOW] == 0)
        bundle->clock_id = TP_PERFETTO_CLOCK_MONOTONIC_RAW;
    else if (values[CLOCK] != FTRACE_BOOTTIME && values[BOOTTIME_NOW] == 0)
        bundle->clock_id = UNRELATED_CLOCK;
    else if (values[CLOCK] != FTRACE_BOOTTIME)
        bundle->offset = values[BOOTTIME_NOW] - values[CLOCK_NOW];
}

/* A gap reaches from the processor's last event before it to its first after it. Slices can begin
 * on other processors meanwhile, so both ends count. */
static void add_times(const struct bundle *bundle)
{
    uint64_t before = tp_map_get(&bundle->ftrace->last_times, bundle->cpu);

    if (bundle->follows_loss && before != 0)
        tp_perfetto_add_loss(bundle->slices, time_at(bundle, before), TP_PERFETTO_ATRACE);
    if (bundle->last_timestamp == 0)
        return;
    if (bundle->follows_loss)
        tp_perfetto_add_loss(bundle->slices,
                             time_at(bundle, TP_MAX(bundle->first_timestamp, 1) - 1),
                             TP_PERFETTO_ATRACE);
    tp_perfetto_timeline_extend(bundle->slices->timeline, time_at(bundle, bundle->last_timestamp));
    tp_map_set(&bundle->ftrace->last_times, bundle->cpu, bundle->last_timestamp);
}

void tp_perfetto_read_ftrace(struct tp_perfetto_ftrace *ftrace, struct tp_cursor bundle,
                             bool follows_loss, struct tp_arena *arena)
{
    struct tp_perfetto_slices *slices = ftrace->slices;
    struct bundle about = {.ftrace = ftrace,
                           .slices = slices,
                           .arena = arena,
                           .follows_loss = follows_loss,
                           .first_timestamp = UINT64_MAX};
    struct tp_proto_field field;
    uint64_t unread = 0;

    read_header(&about, bundle);
    if (about.follows_loss)
        tp_map_set(&ftrace->running, about.cpu, 0);
    while (tp_proto_next_field(&bundle, &field)) {
        if (field.number == EVENT)
            unread += !read_event(&about, field.bytes);
        else if (field.number == COMPACT_SCHED)
            unread += read_compact_sched(&about, field.bytes);
        else if (field.number == LOST_EVENTS)
            tp_lose(slices->losses, &data_loss, field.value != 0);
    }
    add_times(&about);
    tp_lose(slices->losses, &unread_event, unread);
    tp_lose(slices->losses, &tp_perfetto_malformed, bundle.overrun);
}

void tp_perfetto_ftrace_deinit(struct tp_perfetto_ftrace *ftrace)
{
    tp_map_deinit(&ftrace->last_times);
    tp_map_deinit(&ftrace->running);
}
