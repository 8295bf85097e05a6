#include "sources/systrace/events.h"

#include "base/text.h"
#include "sources/common/atrace.h"
#include "sources/common/trace_text.h"
#include "sources/systrace/line.h"

#define MARKER "tracing_mark_write"

static const struct tp_cause unread_event = {
    .name = "systrace_unread_event",
    .severity = TP_NOTE,
    .message = "{#ftrace event} {was|were} not read: only markers, scheduler events and counters "
               "are read.",
};

static const struct tp_cause bad_event = {
    .name = "systrace_bad_event",
    .severity = TP_WARNING,
    .message = "{#ftrace event} {is|are} malformed, and {was|were} skipped; the first is {detail}.",
};

static const struct tp_cause data_loss = {
    .name = "ftrace_cpu_has_data_loss",
    .severity = TP_WARNING,
    .message = "the trace has {#gap} where the kernel lost ftrace events. Record with "
               "a larger buffer (atrace -b).",
};

static const struct tp_cause overwritten = {
    .name = "systrace_buffer_overwritten",
    .severity = TP_NOTE,
    .message =
        "the oldest events are missing: the buffer filled and overwrote them. Thread states start "
        "once every CPU has events.",
    .uncounted = true,
};

struct event {
    struct tp_kit *kit;
    struct tp_tally *unread;
    struct tp_time time;
    int32_t tid;
    int32_t cpu;
    const char *name;
    char *payload;
};

/* Each of these returns false if the payload is malformed. */

static bool read_marker(const struct event *event)
{
    char *text = event->payload;

    /* trace-cmd calls the event `print`, and names the kernel function that printed. */
    if (tp_starts_with(text, MARKER ":"))
        text += strlen(MARKER ":");
    if (!tp_read_atrace_marker(event->kit, event->time, event->tid, text))
        tp_tally_add(event->unread, MARKER, 1);
    return true;
}

static bool read_switch(const struct event *event)
{
    struct tp_switch change = {.cpu = event->cpu};

    if (!tp_parse_switch(event->payload, &change))
        return false;
    tp_add_switch(&event->kit->sched, event->time, change);
    return true;
}

static bool read_wake(const struct event *event)
{
    bool is_wakeup = tp_equal(event->name, "sched_wakeup");
    struct tp_wake wake = {.cpu = event->cpu, .waker = event->tid, .is_wakeup = is_wakeup};

    if (!tp_parse_wake(event->payload, &wake))
        return false;
    tp_add_wake(&event->kit->sched, event->time, wake);
    return true;
}

/* `pid=4 iowait=0 caller=msleep+0x18/0x24`. Without symbols, the caller is a bare address. */
static bool read_blocked_reason(const struct event *event)
{
    char *caller = strstr(event->payload, " caller=");
    char *function = caller != NULL ? caller + strlen(" caller=") : NULL;
    int64_t io_wait = 0;
    int32_t tid;

    if (function != NULL && strchr(function, '+') != NULL)
        function = strsep(&function, "+");
    else
        function = NULL;
    if (!tp_field_number(event->payload, "wait=", &io_wait) ||
        !tp_starts_with(event->payload, "pid=") ||
        !tp_scan_id(event->payload + strlen("pid="), &tid))
        return false;
    tp_add_blocked_reason(&event->kit->sched, event->time, tid, io_wait != 0, function);
    return true;
}

/* Returns the text between two keys, ending it at the second, or NULL. */
static const char *cut_between(char *payload, const char *key, const char *next_key)
{
    char *start = strstr(payload, key);
    char *end = start != NULL ? strstr(start + strlen(key), next_key) : NULL;

    if (end == NULL)
        return NULL;
    *end = '\0';
    return start + strlen(key);
}

/* `pid=2 comm=a clone_flags=3d0f00 oom_score_adj=0` */
static bool read_new_task(const struct event *event)
{
    const char *flags = cut_between(event->payload, " clone_flags=", " ");
    struct tp_new_task task = {.parent = event->tid};

    if (flags == NULL || !tp_parse_u64(flags, 16, &task.clone_flags))
        return false;
    task.comm = cut_between(event->payload, " comm=", " clone_flags=");
    if (!tp_starts_with(event->payload, "pid=") ||
        !tp_scan_id(event->payload + strlen("pid="), &task.tid))
        return false;
    tp_add_new_task(&event->kit->sched, event->time, task);
    return true;
}

/* `pid=2 oldcomm=a newcomm=b oom_score_adj=0`. Some kernels leave out the pid. */
static bool read_rename(const struct event *event)
{
    const char *name = cut_between(event->payload, " newcomm=", " oom_score_adj=");
    int32_t tid = event->tid;

    if (tp_starts_with(event->payload, "pid="))
        tp_scan_id(event->payload + strlen("pid="), &tid);
    tp_add_task_rename(&event->kit->sched, event->time, tid, name);
    return name != NULL;
}

static bool read_exit(const struct event *event)
{
    tp_add_thread_exit(&event->kit->slices, event->time, event->tid);
    return true;
}

static bool read_free(const struct event *event)
{
    int32_t tid;

    if (!tp_cut_field_id(event->payload, " pid=", &tid))
        return false;
    tp_add_task_free(&event->kit->sched, event->time, tid);
    return true;
}

/* `state=300000 cpu_id=2` */
static bool read_cpu_counter(const struct event *event)
{
    bool is_idle = tp_equal(event->name, "cpu_idle");
    struct tp_counter_key key = {
        .name = is_idle ? "cpuidle" : "cpufreq", .unit = is_idle ? NULL : "kHz", .of_cpu = true};
    int64_t state;

    if (!tp_cut_field_id(event->payload, " cpu_id=", &key.cpu) ||
        !tp_field_number(event->payload, "state=", &state))
        return false;
    tp_add_counter(&event->kit->counters, event->time, key, state);
    return true;
}

/* `bimc_clk state=100000000 cpu_id=0` */
static bool read_clock_rate(const struct event *event)
{
    char *fields = event->payload;
    const char *clock = strsep(&fields, " ");
    int64_t rate;

    if (fields == NULL || !tp_field_number(fields, "state=", &rate))
        return false;

    char *name = tp_format("%s Frequency", clock);

    tp_add_counter(&event->kit->counters, event->time, (struct tp_counter_key){.name = name}, rate);
    free(name);
    return true;
}

static const struct {
    const char *name;
    bool (*read)(const struct event *event);
} readers[] = {
    {"sched_switch", read_switch},
    {MARKER, read_marker},
    {"sched_waking", read_wake},
    {"sched_wakeup", read_wake},
    {"cpu_idle", read_cpu_counter},
    {"cpu_frequency", read_cpu_counter},
    {"sched_blocked_reason", read_blocked_reason},
    {"clock_set_rate", read_clock_rate},
    {"task_newtask", read_new_task},
    {"task_rename", read_rename},
    {"sched_process_exit", read_exit},
    {"sched_process_free", read_free},
    {"print", read_marker},
    {"0", read_marker}, /* from a kernel that cannot name its own function */
};

static void read_event(struct event event, char *text)
{
    const char *name = strsep(&text, ":");

    for (size_t i = 0; text != NULL && i < TP_COUNT_OF(readers); i++) {
        if (tp_equal(name, readers[i].name)) {
            event.name = name;
            event.payload = tp_trim(text);
            if (!readers[i].read(&event))
                tp_lose_because(event.kit->losses, &bad_event, 1, "%s", name);
            return;
        }
    }

    /* A line for a traced function or system call has no event name, so those are counted
     * together. */
    bool is_name = text != NULL && strpbrk(name, " (") == NULL;

    tp_tally_add(event.unread, is_name ? name : "other", 1);
}

/* A name in angle brackets, such as <...>, stands for one that the kernel had forgotten. */
static void note_task(struct tp_threads *threads, const struct tp_ftrace_line *line, char *text)
{
    char *name = text + tp_count_blanks(text);

    name[line->task.left] = '\0';
    if (line->tid != 0 && line->pid != 0)
        tp_thread_track(threads, line->pid, line->tid);
    if (name[0] != '<' || !tp_ends_with(name, ">"))
        tp_set_comm(threads, line->tid, name);
}

/* A gap lasts from the CPU's last event before the loss to its first event after it. */
static void note_gap(struct tp_systrace_events *events, const struct tp_ftrace_line *line)
{
    struct tp_kit *kit = &events->kit;
    struct tp_time before = {.nanoseconds = tp_map_get(&events->last_times, (uint32_t)line->cpu)};
    struct tp_time after = {.nanoseconds = (uint64_t)TP_MAX(line->time, 1) - 1};

    if (events->follows_gap && before.nanoseconds != 0) {
        tp_add_lost_events(&kit->slices, before, TP_ATRACE_WRITER);
        tp_add_lost_sched(&kit->sched, before, line->cpu,
                          after.nanoseconds - TP_MIN(before.nanoseconds, after.nanoseconds));
    }
    if (events->follows_gap || events->starts_buffer)
        tp_add_lost_events(&kit->slices, after, TP_ATRACE_WRITER);
    if (events->starts_buffer)
        kit->sched.start = TP_MAX(kit->sched.start, line->time);
    events->follows_gap = events->starts_buffer = false;
    tp_map_set(&events->last_times, (uint32_t)line->cpu, (uint64_t)line->time);
}

static bool read_notice(struct tp_systrace_events *events, const char *text)
{
    struct tp_losses *losses = events->kit.losses;

    if (tp_starts_with(text, "CPU:") && strstr(text, " EVENTS") != NULL) {
        events->follows_gap = true;
        tp_lose(losses, &data_loss, 1);
        return true;
    }
    if (tp_starts_with(text, "##### CPU ")) {
        events->starts_buffer = true;
        tp_lose(losses, &overwritten, tp_loss_count(losses, &overwritten) == 0);
    }

    /* A line that starts with => is a frame of a kernel stack, and cpus= is trace-cmd's first
     * line. */
    return text[0] == '\0' || text[0] == '#' || tp_starts_with(text, "=> ") ||
           tp_starts_with(text, "cpus=");
}

/* Tells a whole line from one that was cut short. An event has a colon after its name, and a system
 * call or a traced function has a bracket or an arrow. */
static bool is_whole(const char *event)
{
    return strpbrk(event, ":(<") != NULL || strstr(event, " -> ") != NULL;
}

bool tp_read_ftrace_line(struct tp_systrace_events *events, char *text)
{
    struct tp_ftrace_line line;

    if (!tp_parse_ftrace_line(text, &line) || !is_whole(text + line.event))
        return read_notice(events, tp_trim(text));

    struct event event = {.kit = &events->kit,
                          .unread = &events->unread,
                          .time.nanoseconds = (uint64_t)line.time,
                          .tid = line.tid,
                          .cpu = line.cpu};

    note_task(&events->kit.threads, &line, text);
    note_gap(events, &line);
    events->count++;
    tp_timeline_extend(&events->kit.timeline, event.time);
    read_event(event, text + line.event);
    return true;
}

void tp_finish_systrace_events(struct tp_systrace_events *events)
{
    struct tp_threads *threads = &events->kit.threads;

    tp_tally_report(&events->unread, &unread_event, events->kit.losses);
    tp_set_loss_totals(events->kit.losses, "ftrace event", events->count);

    /* A process that no list names takes the name of its main thread. */
    for (uint32_t i = 1; i < threads->tracks.count; i++) {
        struct tp_track *track = tp_track_at(threads, i);
        uint32_t comm = (uint32_t)tp_map_get(&threads->comms, (uint32_t)track->id);

        if (track->type == TP_TRACK_PROCESS && track->name == NULL && comm != 0)
            track->name = tp_interned(&threads->names, comm);
    }
}

void tp_systrace_events_deinit(struct tp_systrace_events *events)
{
    tp_kit_deinit(&events->kit);
    tp_tally_deinit(&events->unread);
    tp_map_deinit(&events->last_times);
}
