/* Reads the samples of traced_perf (PerfSample) and of Chrome (StreamingProfilePacket).
 *
 * A PerfSample has no period. It has the running count of its event on its CPU, the "timebase",
 * and the counts of any "followers" that were read at the same time. */
#ifndef TP_SOURCES_PERFETTO_STACK_SAMPLES_H
#define TP_SOURCES_PERFETTO_STACK_SAMPLES_H

#include "sources/common/kit.h"
#include "sources/perfetto/callstacks.h"
#include "sources/perfetto/weights.h"

/* Set the first four fields and zero the rest. */
struct tp_perfetto_samples {
    struct tp_kit *kit;
    struct tp_perfetto_clocks *clocks;
    struct tp_perfetto_callstacks *callstacks;
    bool followers; /* write each sample again for each follower */

    uint64_t count; /* of samples, including those that were skipped */
    struct tp_interner event_names;
    TP_VEC(struct tp_event) events; /* by the id of their name, minus 1 */
    struct tp_interner counters;
    struct tp_perfetto_weights weights;
    struct tp_map gapless; /* the sequences that record even the samples outside their scope */
    struct tp_perfetto_weight leader; /* of the latest timebase sample, for its followers */
};

/* `time` is the packet's. */
void tp_perfetto_read_perf_sample(struct tp_perfetto_samples *samples,
                                  const struct tp_perfetto_sequence *sequence, struct tp_time time,
                                  const Perfetto__PerfSample *sample);
void tp_perfetto_read_streaming_profile(struct tp_perfetto_samples *samples,
                                        struct tp_perfetto_sequence *sequence,
                                        const Perfetto__StreamingProfilePacket *profile);

/* After the last packet: writes one item of the timeline. */
void tp_perfetto_write_sample(struct tp_perfetto_samples *samples, int64_t ts,
                              struct tp_cursor item, struct tp_writer *out);

void tp_perfetto_samples_deinit(struct tp_perfetto_samples *samples);

#endif
