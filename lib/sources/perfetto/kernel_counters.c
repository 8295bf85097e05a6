#include "sources/perfetto/kernel_counters.h"

static const struct tp_cause unknown_owner = {
    .name = "rss_stat_unknown_thread_for_mm_id",
    .severity = TP_NOTE,
    .message = "{#RSS event} {was|were} left out: the trace does not show whose memory changed.",
};

/* An item of the timeline. */
struct rss {
    uint8_t item;
    bool is_own; /* the thread changed its own address space */
    uint32_t thread;
    uint32_t mm_id;
    int32_t member;
    int64_t size;
};

static void add_cpu_state(struct tp_kit *kit, struct tp_time time, const char *name,
                          const char *unit, const Perfetto__CpuStateFtraceEvent *event)
{
    struct tp_counter_key key = {
        .name = name, .unit = unit, .of_cpu = true, .cpu = (int32_t)event->cpu_id};

    tp_add_counter(&kit->counters, time, tp_counter_id(&kit->counters, key), event->state);
}

static void add_rss(struct tp_kit *kit, struct tp_time time, uint32_t tid, struct rss rss)
{
    rss.item = TP_ITEM_RSS;
    rss.thread = tp_tid_track(&kit->threads, (int32_t)tid, 0);
    tp_timeline_add(&kit->timeline, time, &rss, sizeof rss);
}

void tp_perfetto_read_kernel_counter(struct tp_perfetto_kernel_counters *counters,
                                     struct tp_time time, const Perfetto__FtraceEvent *event)
{
    const Perfetto__RssStatFtraceEvent *plain = event->rss_stat;
    const Perfetto__RssStatThrottledFtraceEvent *throttled = event->rss_stat_throttled;

    if (event->cpu_frequency != NULL)
        add_cpu_state(counters->kit, time, "cpufreq", "kHz", event->cpu_frequency);
    else if (event->cpu_idle != NULL)
        add_cpu_state(counters->kit, time, "cpuidle", NULL, event->cpu_idle);
    else if (plain != NULL)
        add_rss(counters->kit, time, event->pid,
                (struct rss){.is_own = !plain->has_curr || plain->curr != 0,
                             .mm_id = plain->mm_id,
                             .member = plain->member,
                             .size = plain->size});
    else if (throttled != NULL)
        add_rss(counters->kit, time, event->pid,
                (struct rss){.is_own = throttled->curr != 0,
                             .mm_id = throttled->mm_id,
                             .member = throttled->member,
                             .size = throttled->size});
}

void tp_perfetto_write_rss(struct tp_perfetto_kernel_counters *counters, int64_t ts,
                           struct tp_cursor item, struct tp_writer *out)
{
    static const char *const names[] = {"mem.rss.file", "mem.rss.anon", "mem.swap", "mem.rss.shmem",
                                        "mem.unreclaimable"};
    struct tp_kit *kit = counters->kit;
    struct rss rss;

    memcpy(&rss, item.next, sizeof rss);
    if (rss.is_own)
        tp_map_set(&counters->owners, rss.mm_id, rss.thread);

    struct tp_counter_key key = {
        .name = (uint32_t)rss.member < TP_COUNT_OF(names) ? names[rss.member] : "mem.unknown",
        .unit = "bytes",
        .owner = (uint32_t)tp_map_get(&counters->owners, rss.mm_id),
        .of_process = true,
    };

    /* A new process may get the address space of one that has ended. */
    if (key.owner == 0 || (!rss.is_own && tp_thread_has_ended(&kit->sched, key.owner)))
        tp_lose(kit->slices.losses, &unknown_owner, 1);
    else
        tp_put_counter_now(&kit->counters, ts, tp_counter_id(&kit->counters, key), rss.size, out);
}

void tp_perfetto_kernel_counters_deinit(struct tp_perfetto_kernel_counters *counters)
{
    tp_map_deinit(&counters->owners);
}
