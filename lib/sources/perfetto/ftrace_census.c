#include "sources/perfetto/ftrace_census.h"

#include <stdio.h>

/* An event that Perfetto has no message for is a GenericFtraceEvent, which holds its name. */
enum { GENERIC = 327, EVENT_NAME = 1, LONGEST_NAME = 64 };

static const struct tp_cause unread_event = {
    .name = "perfetto_unread_ftrace_event",
    .severity = TP_NOTE,
    .message = "{#ftrace event} {was|were} not read: {detail}.",
};

/* The events that Android's atrace categories and common configurations turn on, by their field in
 * FtraceEvent. */
static const char *const names[TP_PERFETTO_FTRACE_KINDS + 1] = {
    [0] = "with no content",
    [3] = "print",
    [12] = "cpu_frequency_limits",
    [14] = "clock_enable",
    [15] = "clock_disable",
    [16] = "clock_set_rate",
    [19] = "sched_cpu_hotplug",
    [21] = "ipi_entry",
    [22] = "ipi_exit",
    [23] = "ipi_raise",
    [24] = "softirq_entry",
    [25] = "softirq_exit",
    [26] = "softirq_raise",
    [35] = "lowmemory_kill",
    [36] = "irq_handler_entry",
    [37] = "irq_handler_exit",
    [41] = "ext4_da_write_begin",
    [42] = "ext4_da_write_end",
    [43] = "ext4_sync_file_enter",
    [44] = "ext4_sync_file_exit",
    [45] = "block_rq_issue",
    [46] = "mm_vmscan_direct_reclaim_begin",
    [47] = "mm_vmscan_direct_reclaim_end",
    [48] = "mm_vmscan_kswapd_wake",
    [49] = "mm_vmscan_kswapd_sleep",
    [50] = "binder_transaction",
    [51] = "binder_transaction_received",
    [52] = "binder_set_priority",
    [53] = "binder_lock",
    [54] = "binder_locked",
    [55] = "binder_unlock",
    [56] = "workqueue_activate_work",
    [57] = "workqueue_execute_end",
    [58] = "workqueue_execute_start",
    [59] = "workqueue_queue_work",
    [67] = "cgroup_attach_task",
    [80] = "tracing_mark_write",
    [97] = "mm_filemap_add_to_page_cache",
    [98] = "mm_filemap_delete_from_page_cache",
    [99] = "mm_compaction_begin",
    [103] = "mm_compaction_end",
    [113] = "suspend_resume",
    [125] = "block_rq_complete",
    [126] = "block_rq_insert",
    [237] = "sched_process_exec",
    [239] = "sched_process_fork",
    [241] = "sched_process_hang",
    [242] = "sched_process_wait",
    [255] = "f2fs_sync_file_enter",
    [256] = "f2fs_sync_file_exit",
    [271] = "f2fs_write_begin",
    [273] = "f2fs_write_end",
    [314] = "ion_heap_shrink",
    [315] = "ion_heap_grow",
    [316] = "fence_init",
    [317] = "fence_destroy",
    [318] = "fence_enable_signal",
    [319] = "fence_signaled",
    [320] = "clk_enable",
    [321] = "clk_disable",
    [322] = "clk_set_rate",
    [323] = "binder_transaction_alloc_buf",
    [324] = "signal_deliver",
    [325] = "signal_generate",
    [326] = "oom_score_adj_update",
    [328] = "mm_event_record",
    [329] = "sys_enter",
    [330] = "sys_exit",
    [331] = "systrace/0",
    [332] = "gpu_frequency",
    [333] = "sde_tracing_mark_write",
    [334] = "mark_victim",
    [335] = "ion_stat",
    [340] = "gpu_mem_total",
    [341] = "thermal_temperature",
    [342] = "cdev_update",
    [343] = "cpuhp_exit",
    [345] = "cpuhp_enter",
    [348] = "dpu_tracing_mark_write",
    [350] = "mali_tracing_mark_write",
    [351] = "dma_heap_stat",
    [353] = "sched_pi_setprio",
    [360] = "netif_receive_skb",
    [361] = "net_dev_xmit",
    [362] = "inet_sock_set_state",
    [404] = "wakeup_source_activate",
    [405] = "wakeup_source_deactivate",
    [406] = "ufshcd_command",
    [414] = "dma_fence_init",
    [415] = "dma_fence_emit",
    [416] = "dma_fence_signaled",
    [417] = "dma_fence_wait_start",
    [418] = "dma_fence_wait_end",
    [431] = "android_fs_dataread_end",
    [432] = "android_fs_dataread_start",
    [433] = "android_fs_datawrite_end",
    [434] = "android_fs_datawrite_start",
    [435] = "android_fs_fsync_end",
    [436] = "android_fs_fsync_start",
    [437] = "funcgraph_entry",
    [438] = "funcgraph_exit",
    [481] = "suspend_resume_minimal",
    [485] = "binder_command",
    [486] = "binder_return",
    [488] = "gpu_work_period",
    [491] = "sched_migrate_task",
    [541] = "devfreq_frequency",
    [542] = "kprobe_event",
    [TP_PERFETTO_FTRACE_KINDS] = "of other kinds",
};

void tp_perfetto_count_unread_event(struct tp_perfetto_ftrace_census *census,
                                    const struct tp_proto_field *payload)
{
    struct tp_cursor fields = payload->bytes;
    struct tp_proto_field field;

    if (payload->number == GENERIC && tp_proto_next_field(&fields, &field) &&
        field.number == EVENT_NAME && field.bytes.left > 0) {
        char name[LONGEST_NAME + 1] = "";

        memcpy(name, field.bytes.next, TP_MIN(field.bytes.left, LONGEST_NAME));
        tp_tally_add(&census->named, name, 1);
    } else {
        census->counts[TP_MIN(payload->number, TP_PERFETTO_FTRACE_KINDS)]++;
    }
}

void tp_perfetto_note_unread_events(struct tp_perfetto_ftrace_census *census,
                                    struct tp_losses *losses)
{
    for (int kind = 0; kind <= TP_PERFETTO_FTRACE_KINDS; kind++) {
        char number[LONGEST_NAME];

        if (census->counts[kind] == 0)
            continue;
        snprintf(number, sizeof number, "of field %d", kind);
        tp_tally_add(&census->named, names[kind] != NULL ? names[kind] : number,
                     census->counts[kind]);
    }
    tp_tally_report(&census->named, &unread_event, losses);
}

void tp_perfetto_ftrace_census_deinit(struct tp_perfetto_ftrace_census *census)
{
    tp_tally_deinit(&census->named);
}
