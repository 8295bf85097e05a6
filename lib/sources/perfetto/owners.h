/* The processes, threads and tracks that own a trace's events.
 *
 * Each is a `track` here, known by its index. Whatever has a stack of its own becomes a `thread`
 * row. Rows are written only after the last packet, so a name applies however late it comes. */
#ifndef TP_SOURCES_PERFETTO_OWNERS_H
#define TP_SOURCES_PERFETTO_OWNERS_H

#include "base/map.h"
#include "schemas/perfetto.pb-c.h"
#include "stream/records.h"

enum tp_perfetto_track_type {
    TP_PERFETTO_OTHER_TRACK,
    TP_PERFETTO_THREAD_TRACK,
    TP_PERFETTO_PROCESS_TRACK,
};

/* The `writer` of atrace markers, whichever sequence carries them. */
#define TP_PERFETTO_ATRACE UINT32_MAX

struct tp_perfetto_track {
    enum tp_perfetto_track_type type;
    uint32_t parent;  /* a thread's is its process; 0 if unknown */
    uint32_t same_as; /* the thread or process that a descriptor's uuid stands for, or 0 */
    uint32_t row;     /* 0 until it is written */
    const char *name; /* NULL if unknown */

    /* For a thread or a process. */
    int32_t id;
    bool described;       /* a descriptor has claimed it, so another one means a reused id */
    bool parent_is_guess; /* it comes from an atrace marker, which may name any process */
    uint32_t reuse;
    int32_t uid;

    /* For a counter. */
    bool counts_thread_time;
    bool incremental;
    uint64_t multiplier;

    uint32_t writer;         /* the number of the sequence that last began a slice on it */
    const char *first_slice; /* names a track that has no name */
    bool has_cpu_time;
    int64_t least_cpu_time;
};

struct tp_perfetto_owners {
    TP_VEC(struct tp_perfetto_track) tracks; /* track 0 stands for none */
    struct tp_map by_uuid;
    struct tp_map by_pid;
    struct tp_map by_tid;
    struct tp_map by_pid_and_tid;
    struct tp_map by_parent_and_name;
    struct tp_map comms; /* by tid: the scheduler's name for it, as an id in `names` */
    struct tp_interner names;
};

void tp_perfetto_owners_init(struct tp_perfetto_owners *owners);
void tp_perfetto_owners_deinit(struct tp_perfetto_owners *owners);

/* Good until a track is added. */
static inline struct tp_perfetto_track *tp_perfetto_track(const struct tp_perfetto_owners *owners,
                                                          uint32_t track)
{
    return &owners->tracks.items[track];
}

/* Returns the thread or process that a track stands for, or else the track. */
static inline uint32_t tp_perfetto_real_track(const struct tp_perfetto_owners *owners,
                                              uint32_t track)
{
    uint32_t same_as = tp_perfetto_track(owners, track)->same_as;

    return same_as != 0 ? same_as : track;
}

/* These return a track, which they add if it is new. */
uint32_t tp_perfetto_process(struct tp_perfetto_owners *owners, int32_t pid);
uint32_t tp_perfetto_thread(struct tp_perfetto_owners *owners, int32_t pid, int32_t tid);
uint32_t tp_perfetto_thread_by_tid(struct tp_perfetto_owners *owners, int32_t tid,
                                   int32_t likely_pid);
uint32_t tp_perfetto_track_by_uuid(struct tp_perfetto_owners *owners, uint64_t uuid);
uint32_t tp_perfetto_track_by_name(struct tp_perfetto_owners *owners, uint32_t parent,
                                   const char *name);

/* Adds a track with the name and parent of another. */
uint32_t tp_perfetto_add_sibling(struct tp_perfetto_owners *owners, uint32_t track);

/* Returns the nearest track of `type` from `track` up, or 0. */
uint32_t tp_perfetto_owner(const struct tp_perfetto_owners *owners, uint32_t track,
                           enum tp_perfetto_track_type type);

void tp_perfetto_add_process_tree(struct tp_perfetto_owners *owners,
                                  const Perfetto__ProcessTree *tree);
void tp_perfetto_describe_process(struct tp_perfetto_owners *owners,
                                  const Perfetto__ProcessDescriptor *process);
void tp_perfetto_describe_thread(struct tp_perfetto_owners *owners,
                                 const Perfetto__ThreadDescriptor *thread);
void tp_perfetto_describe_track(struct tp_perfetto_owners *owners,
                                const Perfetto__TrackDescriptor *descriptor);

/* Gives the name that a thread has if nothing else names it. */
void tp_perfetto_set_comm(struct tp_perfetto_owners *owners, int32_t tid, const char *comm);

/* Returns the id of the track's `thread` row, writing it the first time. */
uint32_t tp_perfetto_thread_row(struct tp_perfetto_owners *owners, uint32_t track,
                                struct tp_writer *out);

#endif
