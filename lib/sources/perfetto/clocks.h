/* A trace's clocks, and the conversion of their times to the trace's own clock.
 *
 * A snapshot reads several clocks at one instant. A time is converted with the last snapshot at or
 * before it, or else with the first. Where no snapshot has both clocks, the conversion goes through
 * as few other clocks as possible. */
#ifndef TP_SOURCES_PERFETTO_CLOCKS_H
#define TP_SOURCES_PERFETTO_CLOCKS_H

#include "base/map.h"
#include "base/memory.h"
#include "schemas/perfetto.pb-c.h"
#include "sources/common/timeline.h"

/* It must not move. */
struct tp_perfetto_clocks {
    struct tp_source_timeline *timeline;
    TP_VEC(struct tp_perfetto_clock) list;
    struct tp_map indexes; /* by sequence (0 for a global clock) and id */
    TP_VEC(struct tp_perfetto_clock_link) links;
    struct tp_map link_indexes; /* by the two clocks */
    uint64_t latest_key;        /* the sequence and clock id of the latest reading */
    uint32_t latest_index;
    uint32_t trace_clock;
    bool is_fixed; /* the trace has named its clock, or a time has been converted to it */
};

/* From now on the timeline converts times with these clocks. */
void tp_perfetto_clocks_init(struct tp_perfetto_clocks *clocks,
                             struct tp_source_timeline *timeline);
void tp_perfetto_clocks_deinit(struct tp_perfetto_clocks *clocks);

/* `sequence` is any number but 0 that stands for the packet's sequence. Returns false, and
 * changes nothing, if the snapshot is over TP_MAX_SNAPSHOT_CLOCKS. */
bool tp_perfetto_add_snapshot(struct tp_perfetto_clocks *clocks, uint32_t sequence,
                              const Perfetto__ClockSnapshot *snapshot);

/* Takes a timestamp in the units of clock `id`, where 0 is the trace's own clock. On an incremental
 * clock each timestamp is a delta, so call this for every packet that has one. */
struct tp_time tp_perfetto_read_clock(struct tp_perfetto_clocks *clocks, uint32_t sequence,
                                      uint32_t id, uint64_t timestamp);

/* After the last packet: adds the events that came before the snapshot that they needed. */
TP_MUST_USE bool tp_perfetto_add_unconverted(struct tp_perfetto_clocks *clocks,
                                             struct tp_error *err);

/* For a stream's header. */
const char *tp_perfetto_trace_clock_name(const struct tp_perfetto_clocks *clocks);

#endif
