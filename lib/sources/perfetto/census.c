#include "sources/perfetto/census.h"

#include <inttypes.h>

#include "sources/common/tally.h"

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

void tp_perfetto_note_unread(const struct tp_perfetto_census *census,
                             bool (*is_read)(uint32_t kind), struct tp_losses *losses)
{
    struct tp_tally unnamed = {0};

    for (uint32_t kind = 1; kind <= TP_PERFETTO_KINDS; kind++) {
        if (census->counts[kind] == 0 || is_read(kind))
            continue;
        if (kinds[kind].name != NULL) {
            tp_lose(losses, &kinds[kind].unread, census->counts[kind]);
            continue;
        }

        char *name = tp_format("of field %" PRIu32, kind);

        tp_tally_add(&unnamed, name, census->counts[kind]);
        free(name);
    }
    tp_tally_report(&unnamed, &kinds[TP_PERFETTO_KINDS].unread, losses);
    tp_tally_deinit(&unnamed);
}

void tp_perfetto_append_census(struct tp_buffer *text, const struct tp_perfetto_census *census)
{
    const char *separator = "";

    for (uint32_t kind = 1; kind <= TP_PERFETTO_KINDS; kind++) {
        if (census->counts[kind] == 0)
            continue;
        tp_append_format(text, "%s%" PRIu64 " ", separator, census->counts[kind]);
        if (kinds[kind].name != NULL)
            tp_append_string(text, kinds[kind].name);
        else
            tp_append_format(text, "of field %" PRIu32, kind);
        separator = ", ";
    }
    if (separator[0] == '\0')
        tp_append_format(text, "%" PRIu64 " with no payload", census->packets);
}
