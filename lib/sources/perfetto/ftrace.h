/* Reads ftrace events: the scheduler's, the kernel's counters, and the atrace markers that `print`
 * events hold. Others are counted by kind. Any event shows that the recording was still going on.
 *
 * The kernel's buffers can hold events from before tracing started, and those of one CPU can
 * reach further back than another's. Thread states begin where all CPUs are recorded. */
#ifndef TP_SOURCES_PERFETTO_FTRACE_H
#define TP_SOURCES_PERFETTO_FTRACE_H

#include "sources/common/kit.h"
#include "sources/perfetto/packet_counts.h"
#include "sources/perfetto/sequence.h"

/* Set the pointers and zero the rest. */
struct tp_perfetto_ftrace {
    struct tp_kit *kit;
    struct tp_perfetto_clocks *clocks;
    struct tp_perfetto_packet_counts *counts;
    struct tp_map memory_owners; /* by mm_id: the track of a thread */
    struct tp_map last_times;    /* by CPU: the timestamp of its latest event */
    struct tp_map seen_cpus;
    uint64_t tracing_started; /* in trace time; 0 if unknown */
    uint64_t all_recorded;    /* likewise, the latest time at which a CPU's events begin */
    bool keeps_old_events;    /* the recording asked for what the buffers already held */
};

/* Reads an encoded FtraceEventBundle, using `arena` for scratch. */
void tp_perfetto_read_ftrace(struct tp_perfetto_ftrace *ftrace,
                             const struct tp_perfetto_sequence *sequence, struct tp_cursor bundle,
                             bool follows_loss, struct tp_arena *arena);

/* These read other packets that affect how the events are read. */
void tp_perfetto_read_service_event(struct tp_perfetto_ftrace *ftrace, struct tp_time time,
                                    const Perfetto__TracingServiceEvent *event);
void tp_perfetto_read_system_info(struct tp_perfetto_ftrace *ftrace,
                                  const Perfetto__SystemInfo *info);

/* Call it at the end of the input. */
void tp_perfetto_ftrace_finish(struct tp_perfetto_ftrace *ftrace);

/* Writes an item of type TP_ITEM_RSS. */
void tp_perfetto_write_rss(struct tp_perfetto_ftrace *ftrace, int64_t ts, struct tp_cursor item,
                           struct tp_writer *out);

void tp_perfetto_ftrace_deinit(struct tp_perfetto_ftrace *ftrace);

#endif
