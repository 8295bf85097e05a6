#include "sources/perfetto/ftrace.h"

#include "base/text.h"
#include "sources/common/atrace.h"
#include "sources/perfetto/wire.h"

/* Fields of FtraceEventBundle and of FtraceEvent. */
enum {
    CPU = 1,
    EVENT = 2,
    LOST_EVENTS = 3,
    COMPACT_SCHED = 4,
    CLOCK = 5,
    CLOCK_NOW = 6,
    BOOTTIME_NOW = 7,
    LAST_READ_EVENT = 9, /* the older form of the next */
    PREVIOUS_BUNDLE_END = 10,
};
enum { TIMESTAMP = 1 };

/* FtraceEventBundle.ftrace_clock */
enum { FTRACE_BOOTTIME = 0, FTRACE_MONOTONIC_RAW = 4 };

/* Stands for a kernel clock that cannot be converted to any other. */
#define UNRELATED_CLOCK UINT32_MAX

static const struct tp_cause stale_event = {
    .name = "ftrace_packet_before_tracing_start",
    .severity = TP_NOTE,
    .message = "{#ftrace event} from before tracing started {was|were} left out.",
};

static const struct tp_cause data_loss = {
    .name = "ftrace_cpu_has_data_loss",
    .severity = TP_WARNING,
    .message = "the trace has {#gap} where the kernel lost ftrace events. Record "
               "with a larger buffer_size_kb or a shorter drain_period_ms.",
};

static const struct tp_cause unknown_owner = {
    .name = "rss_stat_unknown_thread_for_mm_id",
    .severity = TP_NOTE,
    .message = "{#RSS event} {was|were} left out: the trace does not show whose memory changed.",
};

/* An item of the timeline. An RSS event is about an address space, which is not always that of the
 * thread that records it. It belongs to the last thread that changed it as its own, so these events
 * must be followed in time order. */
struct rss {
    uint8_t item;
    bool is_own; /* the thread changed its own address space */
    uint32_t thread;
    uint32_t mm_id;
    int32_t member;
    int64_t size;
};

struct bundle {
    struct tp_perfetto_ftrace *ftrace;
    struct tp_kit *kit;
    const struct tp_perfetto_sequence *sequence;
    struct tp_arena *arena;
    uint32_t clock_id;
    uint64_t offset; /* from the events' clock to that one */
    int32_t cpu;
    bool follows_loss;
    uint64_t first_timestamp;
    uint64_t last_timestamp; /* 0 if it has no events */
};

static struct tp_time time_at(const struct bundle *bundle, uint64_t timestamp)
{
    return tp_perfetto_read_clock(bundle->ftrace->clocks, 0, bundle->clock_id,
                                  timestamp + bundle->offset);
}

static void note_timestamp(struct bundle *bundle, uint64_t timestamp)
{
    bundle->first_timestamp = TP_MIN(bundle->first_timestamp, timestamp);
    bundle->last_timestamp = TP_MAX(bundle->last_timestamp, timestamp);
}

/* Returns 0 if the time cannot be converted yet. */
static uint64_t trace_time(const struct tp_perfetto_ftrace *ftrace, struct tp_time time)
{
    uint64_t ts;

    return tp_trace_time(&ftrace->kit->timeline, time, &ts) ? ts : 0;
}

/* Tells whether an event was left in the buffer from before this recording, and counts it. */
static bool is_stale(const struct bundle *bundle, struct tp_time time)
{
    const struct tp_perfetto_ftrace *ftrace = bundle->ftrace;
    uint64_t ts = trace_time(ftrace, time);

    if (ftrace->keeps_old_events || ts == 0 || ts >= ftrace->tracing_started)
        return false;
    tp_lose(bundle->kit->losses, &stale_event, 1);
    return true;
}

/* Returns NULL unless the recorder looked the address up. */
static const char *kernel_symbol(const struct bundle *bundle, uint64_t iid)
{
    const Perfetto__InternedString *symbol =
        tp_perfetto_find_message(bundle->sequence, TP_PERFETTO_KERNEL_SYMBOLS, iid);
    if (symbol == NULL || symbol->iid != iid || symbol->str.len == 0)
        return NULL;

    char *name = tp_arena_alloc(bundle->arena, symbol->str.len + 1);

    memcpy(name, symbol->str.data, symbol->str.len);
    name[symbol->str.len] = '\0';
    return name;
}

static void read_switch(const struct bundle *bundle, struct tp_time time,
                        const Perfetto__SchedSwitchFtraceEvent *event)
{
    tp_add_switch(&bundle->kit->sched, time,
                  (struct tp_switch){.cpu = bundle->cpu,
                                     .prev_tid = event->prev_pid,
                                     .prev_state_bits = (uint64_t)event->prev_state,
                                     .prev_comm = event->prev_comm,
                                     .next_tid = event->next_pid,
                                     .next_priority = event->next_prio,
                                     .next_comm = event->next_comm});
}

static void read_wake(const struct bundle *bundle, struct tp_time time,
                      const Perfetto__FtraceEvent *event)
{
    const Perfetto__SchedWakingFtraceEvent *woken = event->sched_waking;

    if (woken == NULL)
        woken = event->sched_wakeup != NULL ? event->sched_wakeup : event->sched_wakeup_new;
    tp_add_wake(&bundle->kit->sched, time,
                (struct tp_wake){.cpu = bundle->cpu,
                                 .waker = (int32_t)event->pid,
                                 .tid = woken->pid,
                                 .comm = woken->comm,
                                 .is_wakeup = event->sched_waking == NULL});
}

static void add_cpu_state(struct tp_kit *kit, struct tp_time time, const char *name,
                          const char *unit, const Perfetto__CpuStateFtraceEvent *event)
{
    struct tp_counter_key key = {
        .name = name, .unit = unit, .of_cpu = true, .cpu = (int32_t)event->cpu_id};

    tp_add_counter(&kit->counters, time, key, event->state);
}

static void add_rss(struct tp_kit *kit, struct tp_time time, uint32_t tid, struct rss rss)
{
    rss.item = TP_ITEM_RSS;
    rss.thread = tp_tid_track(&kit->threads, (int32_t)tid, 0);
    tp_timeline_add(&kit->timeline, time, &rss, sizeof rss);
}

static void read_counter(struct tp_kit *kit, struct tp_time time,
                         const Perfetto__FtraceEvent *event)
{
    const Perfetto__RssStatFtraceEvent *plain = event->rss_stat;
    const Perfetto__RssStatThrottledFtraceEvent *throttled = event->rss_stat_throttled;

    if (event->cpu_frequency != NULL)
        add_cpu_state(kit, time, "cpufreq", "kHz", event->cpu_frequency);
    else if (event->cpu_idle != NULL)
        add_cpu_state(kit, time, "cpuidle", NULL, event->cpu_idle);
    else if (plain != NULL)
        add_rss(kit, time, event->pid,
                (struct rss){.is_own = !plain->has_curr || plain->curr != 0,
                             .mm_id = plain->mm_id,
                             .member = plain->member,
                             .size = plain->size});
    else if (throttled != NULL)
        add_rss(kit, time, event->pid,
                (struct rss){.is_own = throttled->curr != 0,
                             .mm_id = throttled->mm_id,
                             .member = throttled->member,
                             .size = throttled->size});
}

static void read_kernel_event(const struct bundle *bundle, struct tp_time time,
                              const Perfetto__FtraceEvent *event)
{
    const Perfetto__SchedBlockedReasonFtraceEvent *reason = event->sched_blocked_reason;
    const Perfetto__TaskNewtaskFtraceEvent *task = event->task_newtask;
    const Perfetto__TaskRenameFtraceEvent *rename = event->task_rename;
    int32_t emitter = (int32_t)event->pid;
    struct tp_sched *sched = &bundle->kit->sched;

    if (event->sched_switch != NULL)
        read_switch(bundle, time, event->sched_switch);
    else if (event->sched_waking || event->sched_wakeup || event->sched_wakeup_new)
        read_wake(bundle, time, event);
    else if (reason != NULL)
        tp_add_blocked_reason(sched, time, reason->pid, reason->io_wait != 0,
                              kernel_symbol(bundle, reason->caller));
    else if (task != NULL)
        tp_add_new_task(sched, time,
                        (struct tp_new_task){emitter, task->pid, task->comm, task->clone_flags});
    else if (rename != NULL) /* some kernels leave out the pid */
        tp_add_task_rename(sched, time, rename->has_pid ? rename->pid : emitter, rename->newcomm);
    else if (event->sched_process_exit != NULL)
        tp_add_thread_exit(&bundle->kit->slices, time, event->sched_process_exit->pid);
    else if (event->sched_process_free != NULL)
        tp_add_task_free(sched, time, event->sched_process_free->pid);
    else
        read_counter(bundle->kit, time, event);
}

/* Returns the field that holds the event itself; its number is 0 if there is none. Scanning the
 * tags costs far less than unpacking an event that is not read. */
static struct tp_proto_field payload_of(struct bundle *bundle, struct tp_cursor *event)
{
    struct tp_proto_field field, payload = {0};

    while (tp_proto_next_field(event, &field)) {
        if (field.number == TIMESTAMP)
            note_timestamp(bundle, field.value);
        else if (field.wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            payload = field;
    }
    return payload;
}

static void read_event(struct bundle *bundle, struct tp_cursor bytes)
{
    const ProtobufCMessageDescriptor *known = &perfetto__ftrace_event__descriptor;
    struct tp_perfetto_ftrace *ftrace = bundle->ftrace;
    struct tp_cursor fields = bytes;
    struct tp_proto_field payload = payload_of(bundle, &fields);

    if (!fields.overrun && protobuf_c_message_descriptor_get_field(known, payload.number) == NULL) {
        tp_perfetto_count_unread_event(ftrace->counts, &payload);
        return;
    }

    const Perfetto__FtraceEvent *event = tp_proto_unpack(known, bytes, bundle->arena);
    if (event == NULL) {
        tp_lose(bundle->kit->losses, &tp_perfetto_malformed, 1);
        return;
    }

    struct tp_time time = time_at(bundle, event->timestamp);

    if (event->print == NULL) {
        if (!is_stale(bundle, time))
            read_kernel_event(bundle, time, event);
    } else if (event->print->buf == NULL ||
               !tp_read_atrace_marker(ftrace->kit, time, (int32_t)event->pid, event->print->buf)) {
        tp_perfetto_count_unread_event(ftrace->counts, &payload);
    }
}

/* Compact events are stored as columns, and each time is a delta from the previous one. */

static const char *comm_at(const Perfetto__CompactSched *sched, const uint32_t *indexes,
                           size_t count, size_t row)
{
    if (row >= count || indexes[row] >= sched->n_intern_table)
        return NULL;
    return sched->intern_table[indexes[row]];
}

static void read_compact_switches(struct bundle *bundle, const Perfetto__CompactSched *sched)
{
    uint64_t timestamp = 0;

    for (size_t i = 0; i < sched->n_switch_timestamp && i < sched->n_switch_next_pid; i++) {
        struct tp_switch event = {
            .cpu = bundle->cpu,
            .prev_tid = TP_CURRENT_THREAD,
            .prev_state_bits = i < sched->n_switch_prev_state
                                   ? (uint64_t)sched->switch_prev_state[i]
                                   : TP_UNKNOWN_STATE_BITS,
            .next_tid = sched->switch_next_pid[i],
            .next_priority = i < sched->n_switch_next_prio ? sched->switch_next_prio[i] : 0,
            .next_comm =
                comm_at(sched, sched->switch_next_comm_index, sched->n_switch_next_comm_index, i),
        };

        timestamp += sched->switch_timestamp[i];
        note_timestamp(bundle, timestamp);

        struct tp_time time = time_at(bundle, timestamp);
        if (!is_stale(bundle, time))
            tp_add_switch(&bundle->kit->sched, time, event);
    }
}

static void read_compact_wakings(struct bundle *bundle, const Perfetto__CompactSched *sched)
{
    uint64_t timestamp = 0;

    for (size_t i = 0; i < sched->n_waking_timestamp && i < sched->n_waking_pid; i++) {
        struct tp_wake event = {
            .cpu = bundle->cpu,
            .waker = TP_CURRENT_THREAD,
            .tid = sched->waking_pid[i],
            .comm = comm_at(sched, sched->waking_comm_index, sched->n_waking_comm_index, i),
        };

        timestamp += sched->waking_timestamp[i];
        note_timestamp(bundle, timestamp);

        struct tp_time time = time_at(bundle, timestamp);
        if (!is_stale(bundle, time))
            tp_add_wake(&bundle->kit->sched, time, event);
    }
}

static void read_compact_sched(struct bundle *bundle, struct tp_cursor bytes)
{
    const Perfetto__CompactSched *sched =
        tp_proto_unpack(&perfetto__compact_sched__descriptor, bytes, bundle->arena);

    if (sched == NULL) {
        tp_lose(bundle->kit->losses, &tp_perfetto_malformed, 1);
        return;
    }
    read_compact_switches(bundle, sched);
    read_compact_wakings(bundle, sched);
}

/* A CPU's first bundle gives the time from which none of its events are missing. */
static void note_first_bundle(const struct bundle *bundle, uint64_t timestamp)
{
    struct tp_perfetto_ftrace *ftrace = bundle->ftrace;

    if (tp_map_get(&ftrace->seen_cpus, (uint32_t)bundle->cpu) != 0)
        return;
    tp_map_set(&ftrace->seen_cpus, (uint32_t)bundle->cpu, true);

    uint64_t since = timestamp != 0 ? trace_time(ftrace, time_at(bundle, timestamp)) : 0;
    ftrace->all_recorded = TP_MAX(ftrace->all_recorded, since);
}

/* A bundle on a clock other than BOOTTIME gives readings of both clocks from the same instant. */
static void read_header(struct bundle *bundle, struct tp_cursor bytes)
{
    uint64_t values[PREVIOUS_BUNDLE_END + 1] = {0};
    struct tp_proto_field field;

    while (tp_proto_next_field(&bytes, &field))
        if (field.number < TP_COUNT_OF(values))
            values[field.number] = field.value;

    bundle->cpu = (int32_t)(values[CPU] & INT32_MAX);
    bundle->follows_loss |= values[LOST_EVENTS] != 0;
    bundle->clock_id = TP_PERFETTO_CLOCK_BOOTTIME;
    if (values[CLOCK] == FTRACE_MONOTONIC_RAW && values[BOOTTIME_NOW] == 0)
        bundle->clock_id = TP_PERFETTO_CLOCK_MONOTONIC_RAW;
    else if (values[CLOCK] != FTRACE_BOOTTIME && values[BOOTTIME_NOW] == 0)
        bundle->clock_id = UNRELATED_CLOCK;
    else if (values[CLOCK] != FTRACE_BOOTTIME)
        bundle->offset = values[BOOTTIME_NOW] - values[CLOCK_NOW];
    note_first_bundle(bundle, values[PREVIOUS_BUNDLE_END] != 0 ? values[PREVIOUS_BUNDLE_END]
                                                               : values[LAST_READ_EVENT]);
}

/* A gap lasts from the CPU's last event before the loss to its first event after it. Slices can
 * begin on other CPUs meanwhile, so open slices are cut at both ends. An end that is unknown is
 * 0. */
static void add_gap(const struct bundle *bundle, uint64_t start, uint64_t end)
{
    if (start != 0)
        tp_add_lost_events(&bundle->kit->slices, time_at(bundle, start), TP_ATRACE_WRITER);
    if (end != 0)
        tp_add_lost_events(&bundle->kit->slices, time_at(bundle, end), TP_ATRACE_WRITER);
    if (start == 0)
        start = end;
    if (start != 0)
        tp_add_lost_sched(&bundle->kit->sched, time_at(bundle, start), bundle->cpu,
                          end > start ? end - start : 0);
}

static void add_times(const struct bundle *bundle)
{
    bool has_events = bundle->last_timestamp != 0;

    if (bundle->follows_loss)
        add_gap(bundle, tp_map_get(&bundle->ftrace->last_times, (uint32_t)bundle->cpu),
                has_events ? TP_MAX(bundle->first_timestamp, 1) - 1 : 0);
    if (!has_events)
        return;
    tp_timeline_extend(&bundle->kit->timeline, time_at(bundle, bundle->last_timestamp));
    tp_map_set(&bundle->ftrace->last_times, (uint32_t)bundle->cpu, bundle->last_timestamp);
}

void tp_perfetto_read_ftrace(struct tp_perfetto_ftrace *ftrace,
                             const struct tp_perfetto_sequence *sequence, struct tp_cursor bundle,
                             bool follows_loss, struct tp_arena *arena)
{
    struct bundle about = {.ftrace = ftrace,
                           .kit = ftrace->kit,
                           .sequence = sequence,
                           .arena = arena,
                           .follows_loss = follows_loss,
                           .first_timestamp = UINT64_MAX};
    struct tp_proto_field field;

    read_header(&about, bundle);
    while (tp_proto_next_field(&bundle, &field)) {
        if (field.number == EVENT)
            read_event(&about, field.bytes);
        else if (field.number == COMPACT_SCHED)
            read_compact_sched(&about, field.bytes);
        else if (field.number == LOST_EVENTS)
            tp_lose(ftrace->kit->losses, &data_loss, field.value != 0);
    }
    add_times(&about);
    tp_lose(ftrace->kit->losses, &tp_perfetto_malformed, bundle.overrun);
}

void tp_perfetto_read_service_event(struct tp_perfetto_ftrace *ftrace, struct tp_time time,
                                    const Perfetto__TracingServiceEvent *event)
{
    if (event->tracing_started && ftrace->tracing_started == 0)
        ftrace->tracing_started = trace_time(ftrace, time);
    if (event->tracing_disabled)
        tp_timeline_extend(&ftrace->kit->timeline, time);
}

void tp_perfetto_read_system_info(struct tp_perfetto_ftrace *ftrace,
                                  const Perfetto__SystemInfo *info)
{
    const Perfetto__Utsname *kernel = info->utsname;

    if (kernel != NULL && kernel->release != NULL && kernel->sysname != NULL &&
        tp_equal(kernel->sysname, "Linux"))
        ftrace->kit->sched.state_layout = tp_state_layout_of(kernel->release);
}

void tp_perfetto_ftrace_finish(struct tp_perfetto_ftrace *ftrace)
{
    uint64_t started = ftrace->keeps_old_events ? 0 : ftrace->tracing_started;

    ftrace->kit->sched.start = (int64_t)TP_MAX(started, ftrace->all_recorded);
}

void tp_perfetto_write_rss(struct tp_perfetto_ftrace *ftrace, int64_t ts, struct tp_cursor item,
                           struct tp_writer *out)
{
    static const char *const names[] = {"mem.rss.file", "mem.rss.anon", "mem.swap", "mem.rss.shmem",
                                        "mem.unreclaimable"};
    struct tp_kit *kit = ftrace->kit;
    struct rss rss;

    memcpy(&rss, item.next, sizeof rss);
    if (rss.is_own)
        tp_map_set(&ftrace->memory_owners, rss.mm_id, rss.thread);

    struct tp_counter_key key = {
        .name = (uint32_t)rss.member < TP_COUNT_OF(names) ? names[rss.member] : "mem.unknown",
        .unit = "bytes",
        .owner = (uint32_t)tp_map_get(&ftrace->memory_owners, rss.mm_id),
        .of_process = true,
    };

    /* A new process may get the address space of one that has ended. */
    if (key.owner == 0 || (!rss.is_own && tp_thread_has_ended(&kit->sched, key.owner)))
        tp_lose(kit->losses, &unknown_owner, 1);
    else
        tp_put_counter_now(&kit->counters, ts, key, rss.size, out);
}

void tp_perfetto_ftrace_deinit(struct tp_perfetto_ftrace *ftrace)
{
    tp_map_deinit(&ftrace->last_times);
    tp_map_deinit(&ftrace->seen_cpus);
    tp_map_deinit(&ftrace->memory_owners);
}
