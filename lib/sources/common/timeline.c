#include "sources/common/timeline.h"

#include <string.h>

static const struct tp_cause negative_time = {
    .name = "sorter_negative_timestamp_dropped",
    .severity = TP_WARNING,
    .message = "{#event} {has|have} a negative time, and {was|were} skipped.",
};

void tp_timeline_add(struct tp_source_timeline *timeline, struct tp_time time, const void *item,
                     size_t size)
{
    uint8_t type = *(const uint8_t *)item;
    uint64_t ts;

    if (!tp_trace_time(timeline, time, &ts)) {
        uint8_t *bytes = tp_sorter_reserve(timeline->unconverted, 0, sizeof time + size);

        memcpy(bytes, &time, sizeof time);
        memcpy(bytes + sizeof time, item, size);
        return;
    }
    if (ts > INT64_MAX) {
        tp_lose(timeline->losses, &negative_time, 1);
        timeline->skipped_count++;
        return;
    }
    tp_sorter_add(timeline->items, ts << 1 | (type != TP_ITEM_CODE), item, size);
    if (type == TP_ITEM_FRAME) {
        timeline->count++;
        timeline->first_frame = TP_MIN(timeline->first_frame, (int64_t)ts);
        timeline->last_frame = TP_MAX(timeline->last_frame, (int64_t)ts);
        return;
    }
    timeline->recording_end = TP_MAX(timeline->recording_end, (int64_t)ts);
    if (!tp_item_is_event(type))
        return;
    timeline->count++;
    timeline->start = TP_MIN(timeline->start, (int64_t)ts);
    timeline->end = TP_MAX(timeline->end, (int64_t)ts);
}

void tp_timeline_extend(struct tp_source_timeline *timeline, struct tp_time time)
{
    uint64_t ts;

    if (tp_trace_time(timeline, time, &ts) && ts <= INT64_MAX)
        timeline->recording_end = TP_MAX(timeline->recording_end, (int64_t)ts);
}
