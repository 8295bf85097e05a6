/* Reads what process trees and descriptors say about processes, threads and tracks. */
#ifndef TP_SOURCES_PERFETTO_TRACKS_H
#define TP_SOURCES_PERFETTO_TRACKS_H

#include "schemas/perfetto.pb-c.h"
#include "sources/common/counters.h"

/* What a descriptor says of a counter track. */
struct tp_perfetto_counter {
    bool is_cpu_time; /* it holds its thread's CPU time */
    bool incremental;
    uint64_t multiplier; /* 0 if no descriptor has made the track a counter */
    struct tp_counter_key key;
};

/* Set `threads` and zero the rest. */
struct tp_perfetto_tracks {
    struct tp_threads *threads;
    struct tp_map by_uuid;
    struct tp_map described; /* the threads and processes that a uuid stands for */
    struct tp_map uids;      /* by the track of a process */
    TP_VEC(struct tp_perfetto_counter) counters; /* by track */
};

void tp_perfetto_tracks_deinit(struct tp_perfetto_tracks *tracks);

/* Adds the track if it is new. */
uint32_t tp_perfetto_track_by_uuid(struct tp_perfetto_tracks *tracks, uint64_t uuid);

/* Returns NULL unless the track is a counter. */
static inline const struct tp_perfetto_counter *
tp_perfetto_counter_at(const struct tp_perfetto_tracks *tracks, uint64_t uuid)
{
    uint64_t track = tp_map_get(&tracks->by_uuid, uuid);

    if (track >= tracks->counters.count || tracks->counters.items[track].multiplier == 0)
        return NULL;
    return &tracks->counters.items[track];
}

void tp_perfetto_add_process_tree(struct tp_perfetto_tracks *tracks,
                                  const Perfetto__ProcessTree *tree);
void tp_perfetto_describe_process(struct tp_perfetto_tracks *tracks,
                                  const Perfetto__ProcessDescriptor *process);
void tp_perfetto_describe_thread(struct tp_perfetto_tracks *tracks,
                                 const Perfetto__ThreadDescriptor *thread);
void tp_perfetto_describe_track(struct tp_perfetto_tracks *tracks,
                                const Perfetto__TrackDescriptor *descriptor);

#endif
