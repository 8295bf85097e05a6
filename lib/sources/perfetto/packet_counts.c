#include "sources/perfetto/packet_counts.h"

#include <inttypes.h>

/* An event that Perfetto has no message for is a GenericFtraceEvent, which holds its name. */
enum { GENERIC = 327, EVENT_NAME = 1, LONGEST_NAME = 64 };

static const struct tp_cause unread_event = {
    .name = "perfetto_unread_ftrace_event",
    .severity = TP_NOTE,
    .message = "{#ftrace event} {was|were} not read: {detail}.",
};

#define KIND(number, field)                                                                        \
    [number] = {#field,                                                                            \
                {.name = "perfetto_unread_" #field,                                                \
                 .severity = TP_NOTE,                                                              \
                 .message = "{#" #field " packet} {was|were} not read."}}

/* The commoner payloads, by their field in TracePacket. */
static const struct {
    const char *name;
    struct tp_cause unread;
} kinds[TP_PERFETTO_KINDS + 1] = {
    KIND(1, ftrace_events),
    KIND(2, process_tree),
    KIND(4, inode_file_map),
    KIND(5, chrome_events),
    KIND(6, clock_snapshot),
    KIND(7, sys_stats),
    KIND(9, process_stats),
    KIND(11, track_event),
    KIND(33, trace_config),
    KIND(34, ftrace_stats),
    KIND(35, trace_stats),
    KIND(36, synchronization_marker),
    KIND(37, profile_packet),
    KIND(38, battery),
    KIND(39, android_log),
    KIND(40, power_rails),
    KIND(43, process_descriptor),
    KIND(44, thread_descriptor),
    KIND(45, system_info),
    KIND(46, trigger),
    KIND(47, packages_list),
    KIND(48, chrome_benchmark_metadata),
    KIND(49, perfetto_metatrace),
    KIND(51, chrome_metadata),
    KIND(52, gpu_counter_event),
    KIND(53, gpu_render_stage_event),
    KIND(54, streaming_profile_packet),
    KIND(56, heap_graph),
    KIND(57, graphics_frame_event),
    KIND(60, track_descriptor),
    KIND(61, module_symbols),
    KIND(62, vulkan_memory_event),
    KIND(63, gpu_log),
    KIND(64, deobfuscation_mapping),
    KIND(65, vulkan_api_event),
    KIND(66, perf_sample),
    KIND(67, cpu_info),
    KIND(68, smaps_packet),
    KIND(69, service_event),
    KIND(70, initial_display_state),
    KIND(71, gpu_mem_total_event),
    KIND(72, extension_descriptor),
    KIND(73, memory_tracker_snapshot),
    KIND(74, streaming_allocation),
    KIND(75, streaming_free),
    KIND(76, frame_timeline_event),
    KIND(77, android_energy_estimation_breakdown),
    KIND(78, ui_state),
    KIND(82, translation_table),
    KIND(83, android_game_intervention_list),
    KIND(84, statsd_atom),
    KIND(86, android_system_property),
    KIND(89, trace_uuid),
    KIND(90, track_event_range_of_interest),
    KIND(91, entity_state_residency),
    KIND(95, etw_events),
    KIND(99, v8_js_code),
    KIND(100, v8_internal_code),
    KIND(101, v8_wasm_code),
    KIND(102, v8_reg_exp_code),
    KIND(103, v8_code_move),
    KIND(107, remote_clock_sync),
    KIND(109, chrome_trigger),
    KIND(110, pixel_modem_events),
    KIND(111, pixel_modem_token_database),
    KIND(113, clone_snapshot_trigger),
    KIND(115, kernel_wakelock_data),
    KIND(117, generic_kernel_task_state_event),
    KIND(118, generic_kernel_cpu_freq_event),
    KIND(119, cpu_per_uid_data),
    KIND(120, generic_kernel_task_rename_event),
    KIND(122, generic_kernel_process_tree),
    KIND(123, user_list),
    KIND(124, trace_provenance),
    KIND(126, trace_attributes),
    KIND(127, android_aflags),
    KIND(128, gpu_info),
    KIND(129, generic_gpu_frequency_event),
    KIND(130, interrupt_info),
    KIND(131, art_process_metadata),
    KIND(132, journald_event),
    KIND(134, concurrent_session_event),
    KIND(135, stack_sample),
    KIND(TP_PERFETTO_KINDS, other),
};

/* The events that Android's atrace categories and common configurations turn on, by their field in
 * FtraceEvent. */
static const char *const event_names[TP_PERFETTO_FTRACE_KINDS + 1] = {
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

void tp_perfetto_count_unread_event(struct tp_perfetto_packet_counts *counts,
                                    const struct tp_proto_field *payload)
{
    struct tp_cursor fields = payload->bytes;
    struct tp_proto_field field;

    if (payload->number == GENERIC && tp_proto_next_field(&fields, &field) &&
        field.number == EVENT_NAME && field.bytes.left > 0) {
        char name[LONGEST_NAME + 1] = "";

        memcpy(name, field.bytes.next, TP_MIN(field.bytes.left, LONGEST_NAME));
        tp_tally_add(&counts->events, name, 1);
    } else {
        counts->event_counts[TP_MIN(payload->number, TP_PERFETTO_FTRACE_KINDS)]++;
    }
}

/* A kind with no name goes by its number. */
static void tally_kind(struct tp_tally *tally, const char *name, uint32_t kind, uint64_t count)
{
    if (count == 0)
        return;

    char *number = tp_format("of field %" PRIu32, kind);

    tp_tally_add(tally, name != NULL ? name : number, count);
    free(number);
}

void tp_perfetto_note_unread(struct tp_perfetto_packet_counts *counts,
                             bool (*is_read)(uint32_t kind), struct tp_losses *losses)
{
    struct tp_tally unnamed = {0};

    for (uint32_t kind = 0; kind <= TP_PERFETTO_FTRACE_KINDS; kind++)
        tally_kind(&counts->events, event_names[kind], kind, counts->event_counts[kind]);
    tp_tally_report(&counts->events, &unread_event, losses);

    for (uint32_t kind = 1; kind <= TP_PERFETTO_KINDS; kind++) {
        uint64_t count = is_read(kind) ? 0 : counts->payloads[kind];

        if (kinds[kind].name != NULL)
            tp_lose(losses, &kinds[kind].unread, count);
        else
            tally_kind(&unnamed, NULL, kind, count);
    }
    tp_tally_report(&unnamed, &kinds[TP_PERFETTO_KINDS].unread, losses);
    tp_tally_deinit(&unnamed);
}

void tp_perfetto_append_packet_counts(struct tp_buffer *text,
                                      const struct tp_perfetto_packet_counts *counts)
{
    struct tp_tally all = {0};

    for (uint32_t kind = 1; kind <= TP_PERFETTO_KINDS; kind++)
        tally_kind(&all, kinds[kind].name, kind, counts->payloads[kind]);
    if (tp_append_tally(text, &all) == 0)
        tp_append_format(text, "%" PRIu64 " with no payload", counts->packets);
    tp_tally_deinit(&all);
}
