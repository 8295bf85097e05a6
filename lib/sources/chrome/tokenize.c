#include "sources/chrome/tokenize.h"

#include <inttypes.h>

#include "catalog/recognise.h"
#include "sources/chrome/walk.h"

static const struct tp_cause shifted_times = {
    .name = "json_shifted_times",
    .severity = TP_NOTE,
    .message = "the trace starts at a negative time, so {detail} ns were added to every time.",
    .uncounted = true,
};

static bool write_timeline(struct tp_chrome_events *events, struct tp_input *input,
                           const char *source, struct tp_error *err)
{
    struct tp_kit *kit = events->kit;
    const int64_t zero = (int64_t)TP_CHROME_ZERO_TIME;
    struct tp_header header = {.source = source, .clock = "unknown", .order = TP_ORDER_GLOBAL};

    kit->time_offset = TP_MIN(kit->timeline.start, zero);
    if (kit->time_offset < zero)
        tp_lose_because(&input->losses, &shifted_times, 1, "%" PRId64, zero - kit->time_offset);
    return tp_kit_write(kit, tp_v8_write_sample, &events->samples, tp_input_begin(input, header),
                        err);
}

static bool read_json(struct tp_chrome_events *events, struct tp_input *input, bool is_profile,
                      struct tp_error *err)
{
    struct tp_kit *kit = events->kit;
    struct tp_v8_samples *samples = &events->samples;

    if (!tp_chrome_walk(input->source, events, err))
        return false;
    if (is_profile) { /* A profile does not name its thread. */
        uint32_t thread = tp_thread_track(&kit->threads, 0, 0);

        tp_track_at(&kit->threads, thread)->is_main = true;
        tp_v8_end_chunk(samples, 0, thread, false);
    }
    tp_chrome_finish_events(events);
    if (!tp_v8_finish_samples(samples, err) || !tp_kit_end_input(kit, err))
        return false;

    if (kit->timeline.count > 0)
        return write_timeline(events, input, is_profile ? "v8" : "chrome", err);
    if (!is_profile)
        return tp_kit_fail_as_empty(kit, "the trace has no slices, samples or counters", err);
    if (!samples->tree.has_sizes)
        return tp_kit_fail_as_empty(kit, "the profile has no samples", err);
    tp_v8_write_heap(&samples->tree, tp_input_begin(input, (struct tp_header){.source = "v8"}));
    return true;
}

bool tp_chrome_tokenize(struct tp_input *input, const char *slice_arg, struct tp_error *err)
{
    bool is_profile = tp_format_of(input->source) == &tp_v8_profile_format;

    if (!is_profile && !tp_expect_format(input->source, &tp_json_trace_format, err))
        return false;

    struct tp_kit kit;
    struct tp_chrome_events events = {.kit = &kit, .samples.kit = &kit, .slice_arg = slice_arg};

    tp_kit_init(&kit, TP_SORTER_MEMORY, &input->losses);
    kit.slices.children_come_first = true;

    bool ok = read_json(&events, input, is_profile, err);

    tp_chrome_events_deinit(&events);
    tp_kit_deinit(&kit);
    return ok;
}
