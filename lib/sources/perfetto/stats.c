#include "sources/perfetto/stats.h"

#include "base/limits.h"
#include "sources/perfetto/stat_names.h"

static const struct tp_cause unread_value = {
    .name = "perfetto_unread_statistic",
    .severity = TP_NOTE,
    .message = "{#polled value} {was|were} not read: only those of memory, processor time and "
               "processor frequency are.",
};

/* One packet, and the owner of the values that are being read. */
struct poll {
    struct tp_kit *kit;
    struct tp_time time;
    struct tp_counter_key key;
};

static void count_unread(const struct poll *poll, uint64_t count)
{
    tp_lose(poll->kit->slices.losses, &unread_value, count);
}

static void add(const struct poll *poll, const char *name, const char *unit, uint64_t value)
{
    struct tp_counters *counters = &poll->kit->counters;
    struct tp_counter_key key = poll->key;

    key.name = name;
    key.unit = unit;
    if (name != NULL)
        tp_add_counter(counters, poll->time, tp_counter_id(counters, key), (int64_t)value);
    else
        count_unread(poll, 1);
}

/* A value that is absent has not changed. */
static void add_kib(const struct poll *poll, const char *name, bool is_present, uint64_t kib)
{
    if (is_present)
        add(poll, name, "bytes", kib * TP_KIB);
}

void tp_perfetto_read_process_stats(struct tp_kit *kit, struct tp_time time,
                                    const Perfetto__ProcessStats *stats)
{
    for (size_t i = 0; i < stats->n_processes; i++) {
        const Perfetto__ProcessMemory *process = stats->processes[i];
        const struct poll poll = {
            kit, time, {.owner = tp_process_track(&kit->threads, process->pid)}};

        add_kib(&poll, "mem.virt", process->has_vm_size_kb, process->vm_size_kb);
        add_kib(&poll, "mem.rss", process->has_vm_rss_kb, process->vm_rss_kb);
        add_kib(&poll, "mem.rss.anon", process->has_rss_anon_kb, process->rss_anon_kb);
        add_kib(&poll, "mem.rss.file", process->has_rss_file_kb, process->rss_file_kb);
        add_kib(&poll, "mem.rss.shmem", process->has_rss_shmem_kb, process->rss_shmem_kb);
        add_kib(&poll, "mem.swap", process->has_vm_swap_kb, process->vm_swap_kb);
        add_kib(&poll, "mem.locked", process->has_vm_locked_kb, process->vm_locked_kb);
        add_kib(&poll, "mem.rss.watermark", process->has_vm_hwm_kb, process->vm_hwm_kb);
        if (process->has_oom_score_adj)
            add(&poll, "oom_score_adj", NULL, (uint64_t)process->oom_score_adj);
        count_unread(&poll, process->base.n_unknown_fields);
    }
}

static void read_cpu_times(struct poll poll, const Perfetto__CpuTimes *times)
{
    poll.key = (struct tp_counter_key){.of_cpu = true, .cpu = (int32_t)times->cpu_id};
    add(&poll, "cpu.times.user_ns", "ns", times->user_ns);
    add(&poll, "cpu.times.user_nice_ns", "ns", times->user_nice_ns);
    add(&poll, "cpu.times.system_mode_ns", "ns", times->system_mode_ns);
    add(&poll, "cpu.times.idle_ns", "ns", times->idle_ns);
    add(&poll, "cpu.times.io_wait_ns", "ns", times->io_wait_ns);
    add(&poll, "cpu.times.irq_ns", "ns", times->irq_ns);
    add(&poll, "cpu.times.softirq_ns", "ns", times->softirq_ns);
    if (times->has_steal_ns)
        add(&poll, "cpu.times.steal_ns", "ns", times->steal_ns);
}

void tp_perfetto_read_sys_stats(struct tp_kit *kit, struct tp_time time,
                                const Perfetto__SysStats *stats)
{
    struct poll poll = {.kit = kit, .time = time};

    for (size_t i = 0; i < stats->n_meminfo; i++)
        add_kib(&poll, tp_perfetto_meminfo_name(stats->meminfo[i]->key), true,
                stats->meminfo[i]->value);
    for (size_t i = 0; i < stats->n_vmstat; i++)
        add(&poll, tp_perfetto_vmstat_name(stats->vmstat[i]->key), NULL, stats->vmstat[i]->value);
    for (size_t i = 0; i < stats->n_cpu_stat; i++)
        read_cpu_times(poll, stats->cpu_stat[i]);
    if (stats->has_num_forks)
        add(&poll, "num_forks", NULL, stats->num_forks);
    for (size_t cpu = 0; cpu < stats->n_cpufreq_khz; cpu++) {
        poll.key = (struct tp_counter_key){.of_cpu = true, .cpu = (int32_t)cpu};
        if (stats->cpufreq_khz[cpu] != 0) /* the processor is offline */
            add(&poll, "cpufreq", "kHz", stats->cpufreq_khz[cpu]);
    }
    count_unread(&poll, stats->base.n_unknown_fields);
}
