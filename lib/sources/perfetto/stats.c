#include "sources/perfetto/stats.h"

#include "base/limits.h"
#include "sources/perfetto/wire.h"

static const struct tp_cause unread_value = {
    .name = "perfetto_unread_statistic",
    .severity = TP_NOTE,
    .message = "{#polled value} {was|were} not read: only those of memory, CPU time and "
               "CPU frequency are read.",
};

/* The kernel's names for the lines of /proc/meminfo and /proc/vmstat, by Perfetto's numbers. */
/* clang-format off */
static const char *const meminfo[] = {
    NULL, "MemTotal", "MemFree", "MemAvailable", "Buffers", "Cached", "SwapCached", "Active",
    "Inactive", "Active(anon)", "Inactive(anon)", "Active(file)", "Inactive(file)", "Unevictable",
    "Mlocked", "SwapTotal", "SwapFree", "Dirty", "Writeback", "AnonPages", "Mapped", "Shmem",
    "Slab", "SReclaimable", "SUnreclaim", "KernelStack", "PageTables", "CommitLimit",
    "Committed_AS", "VmallocTotal", "VmallocUsed", "VmallocChunk", "CmaTotal", "CmaFree", "Gpu",
    "Zram", "Misc", "ION_heap", "ION_heap_pool",
};

static const char *const vmstat[] = {
    NULL, "nr_free_pages", "nr_alloc_batch", "nr_inactive_anon", "nr_active_anon",
    "nr_inactive_file", "nr_active_file", "nr_unevictable", "nr_mlock", "nr_anon_pages",
    "nr_mapped", "nr_file_pages", "nr_dirty", "nr_writeback", "nr_slab_reclaimable",
    "nr_slab_unreclaimable", "nr_page_table_pages", "nr_kernel_stack", "nr_overhead", "nr_unstable",
    "nr_bounce", "nr_vmscan_write", "nr_vmscan_immediate_reclaim", "nr_writeback_temp",
    "nr_isolated_anon", "nr_isolated_file", "nr_shmem", "nr_dirtied", "nr_written",
    "nr_pages_scanned", "workingset_refault", "workingset_activate", "workingset_nodereclaim",
    "nr_anon_transparent_hugepages", "nr_free_cma", "nr_swapcache", "nr_dirty_threshold",
    "nr_dirty_background_threshold", "pgpgin", "pgpgout", "pgpgoutclean", "pswpin", "pswpout",
    "pgalloc_dma", "pgalloc_normal", "pgalloc_movable", "pgfree", "pgactivate", "pgdeactivate",
    "pgfault", "pgmajfault", "pgrefill_dma", "pgrefill_normal", "pgrefill_movable",
    "pgsteal_kswapd_dma", "pgsteal_kswapd_normal", "pgsteal_kswapd_movable", "pgsteal_direct_dma",
    "pgsteal_direct_normal", "pgsteal_direct_movable", "pgscan_kswapd_dma", "pgscan_kswapd_normal",
    "pgscan_kswapd_movable", "pgscan_direct_dma", "pgscan_direct_normal", "pgscan_direct_movable",
    "pgscan_direct_throttle", "pginodesteal", "slabs_scanned", "kswapd_inodesteal",
    "kswapd_low_wmark_hit_quickly", "kswapd_high_wmark_hit_quickly", "pageoutrun", "allocstall",
    "pgrotated", "drop_pagecache", "drop_slab", "pgmigrate_success", "pgmigrate_fail",
    "compact_migrate_scanned", "compact_free_scanned", "compact_isolated", "compact_stall",
    "compact_fail", "compact_success", "compact_daemon_wake", "unevictable_pgs_culled",
    "unevictable_pgs_scanned", "unevictable_pgs_rescued", "unevictable_pgs_mlocked",
    "unevictable_pgs_munlocked", "unevictable_pgs_cleared", "unevictable_pgs_stranded",
    "nr_zspages", "nr_ion_heap", "nr_gpu_heap", "allocstall_dma", "allocstall_movable",
    "allocstall_normal", "compact_daemon_free_scanned", "compact_daemon_migrate_scanned",
    "nr_fastrpc", "nr_indirectly_reclaimable", "nr_ion_heap_pool", "nr_kernel_misc_reclaimable",
    "nr_shadow_call_stack_bytes", "nr_shmem_hugepages", "nr_shmem_pmdmapped",
    "nr_unreclaimable_pages", "nr_zone_active_anon", "nr_zone_active_file", "nr_zone_inactive_anon",
    "nr_zone_inactive_file", "nr_zone_unevictable", "nr_zone_write_pending", "oom_kill",
    "pglazyfree", "pglazyfreed", "pgrefill", "pgscan_direct", "pgscan_kswapd", "pgskip_dma",
    "pgskip_movable", "pgskip_normal", "pgsteal_direct", "pgsteal_kswapd", "swap_ra", "swap_ra_hit",
    "workingset_restore", "allocstall_device", "allocstall_dma32", "balloon_deflate",
    "balloon_inflate", "balloon_migrate", "cma_alloc_fail", "cma_alloc_success",
    "nr_file_hugepages", "nr_file_pmdmapped", "nr_foll_pin_acquired", "nr_foll_pin_released",
    "nr_sec_page_table_pages", "nr_shadow_call_stack", "nr_swapcached", "nr_throttled_written",
    "pgalloc_device", "pgalloc_dma32", "pgdemote_direct", "pgdemote_kswapd", "pgreuse",
    "pgscan_anon", "pgscan_file", "pgskip_device", "pgskip_dma32", "pgsteal_anon", "pgsteal_file",
    "thp_collapse_alloc", "thp_collapse_alloc_failed", "thp_deferred_split_page", "thp_fault_alloc",
    "thp_fault_fallback", "thp_fault_fallback_charge", "thp_file_alloc", "thp_file_fallback",
    "thp_file_fallback_charge", "thp_file_mapped", "thp_migration_fail", "thp_migration_split",
    "thp_migration_success", "thp_scan_exceed_none_pte", "thp_scan_exceed_share_pte",
    "thp_scan_exceed_swap_pte", "thp_split_page", "thp_split_page_failed", "thp_split_pmd",
    "thp_swpout", "thp_swpout_fallback", "thp_zero_page_alloc", "thp_zero_page_alloc_failed",
    "vma_lock_abort", "vma_lock_miss", "vma_lock_retry", "vma_lock_success",
    "workingset_activate_anon", "workingset_activate_file", "workingset_nodes",
    "workingset_refault_anon", "workingset_refault_file", "workingset_restore_anon",
    "workingset_restore_file",
};
/* clang-format on */

/* One packet, and the process or CPU whose values are being read. */
struct poll {
    struct tp_kit *kit;
    struct tp_time time;
    struct tp_counter_key key;
};

static void count_unread(const struct poll *poll, uint64_t count)
{
    tp_lose(poll->kit->losses, &unread_value, count);
}

static void add(const struct poll *poll, const char *name, const char *unit, uint64_t value)
{
    struct tp_counter_key key = poll->key;

    key.name = name;
    key.unit = unit;
    if (name != NULL)
        tp_add_counter(&poll->kit->counters, poll->time, key, (int64_t)value);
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
        add_kib(&poll, TP_PERFETTO_NAME(meminfo, stats->meminfo[i]->key, NULL), true,
                stats->meminfo[i]->value);
    for (size_t i = 0; i < stats->n_vmstat; i++)
        add(&poll, TP_PERFETTO_NAME(vmstat, stats->vmstat[i]->key, NULL), NULL,
            stats->vmstat[i]->value);
    for (size_t i = 0; i < stats->n_cpu_stat; i++)
        read_cpu_times(poll, stats->cpu_stat[i]);
    if (stats->has_num_forks)
        add(&poll, "num_forks", NULL, stats->num_forks);
    for (size_t cpu = 0; cpu < stats->n_cpufreq_khz; cpu++) {
        poll.key = (struct tp_counter_key){.of_cpu = true, .cpu = (int32_t)cpu};
        if (stats->cpufreq_khz[cpu] != 0) /* the CPU is offline */
            add(&poll, "cpufreq", "kHz", stats->cpufreq_khz[cpu]);
    }
    count_unread(&poll, stats->base.n_unknown_fields);
}
