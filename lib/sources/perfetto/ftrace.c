#include "sources/perfetto/ftrace.h"

#include "sources/common/atrace.h"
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
    .message = "{#ftrace event} {is|are} not shown: only atrace slices are.",
};

static const struct tp_cause data_loss = {
    .name = "ftrace_cpu_has_data_loss",
    .severity = TP_WARNING,
    .message = "{#gap} in the trace {shows|show} where the kernel lost ftrace events. Record "
               "with a larger buffer_size_kb or a shorter drain_period_ms.",
};

struct bundle {
    struct tp_perfetto_ftrace *ftrace;
    struct tp_slices *slices;
    struct tp_arena *arena;
    uint32_t clock_id;
    uint64_t offset; /* from the events' clock to that one */
    uint64_t cpu;
    bool follows_loss;
    uint64_t first_timestamp;
    uint64_t last_timestamp; /* 0 if it has no events */
};

static struct tp_time time_at(const struct bundle *bundle, uint64_t timestamp)
{
    return tp_perfetto_read_clock(&bundle->ftrace->timeline->clocks, 0, bundle->clock_id,
                                  timestamp + bundle->offset);
}

static void note_timestamp(struct bundle *bundle, uint64_t timestamp)
{
    bundle->first_timestamp = TP_MIN(bundle->first_timestamp, timestamp);
    bundle->last_timestamp = TP_MAX(bundle->last_timestamp, timestamp);
}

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
        tp_set_comm(bundle->slices->threads, event->sched_switch->next_pid,
                    event->sched_switch->next_comm);
    if (exited_thread(event) != 0)
        tp_add_thread_exit(bundle->slices, time_at(bundle, event->timestamp), exited_thread(event));
    return event->print != NULL && event->print->buf != NULL &&
           tp_read_atrace_marker(bundle->ftrace->kit, time_at(bundle, event->timestamp),
                                 (int32_t)event->pid, event->print->buf);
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
            tp_add_thread_exit(bundle->slices, time_at(bundle, timestamp), running);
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
            tp_set_comm(bundle->slices->threads, sched->switch_next_pid[i],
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
        tp_add_lost_events(bundle->slices, time_at(bundle, before), TP_ATRACE_WRITER);
    if (bundle->last_timestamp == 0)
        return;
    if (bundle->follows_loss)
        tp_add_lost_events(bundle->slices, time_at(bundle, TP_MAX(bundle->first_timestamp, 1) - 1),
                           TP_ATRACE_WRITER);
    tp_perfetto_timeline_extend(bundle->ftrace->timeline, time_at(bundle, bundle->last_timestamp));
    tp_map_set(&bundle->ftrace->last_times, bundle->cpu, bundle->last_timestamp);
}

void tp_perfetto_read_ftrace(struct tp_perfetto_ftrace *ftrace, struct tp_cursor bundle,
                             bool follows_loss, struct tp_arena *arena)
{
    struct tp_slices *slices = &ftrace->kit->slices;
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
