/* The table of the processes, threads and other tracks that own a source's events.
 *
 * Each is a track here, known by its index; 0 stands for none. A track gets its `thread` row when
 * an event on it is first written, so a name applies if it is known by then. A track that is not a
 * thread, such as one for asynchronous slices, gets a row with the label track=async. */
#ifndef TP_SOURCES_COMMON_THREADS_H
#define TP_SOURCES_COMMON_THREADS_H

#include "base/map.h"
#include "stream/records.h"

#define TP_IDLE_THREAD "swapper" /* the name of thread 0, which recordings leave out */

enum tp_track_type { TP_TRACK_OTHER, TP_TRACK_THREAD, TP_TRACK_PROCESS };

struct tp_track {
    enum tp_track_type type;
    uint32_t parent;         /* a thread's is its process; 0 if unknown */
    uint32_t same_as;        /* the thread or process that it is another name for, or 0 */
    uint32_t row;            /* the id of its `thread` row; 0 until that is written */
    const char *name;        /* NULL if unknown; the row then gets a default name */
    const char *first_slice; /* the default name of a track that is not a thread */

    /* For a thread or a process. */
    int32_t id;           /* its tid or pid */
    uint32_t pid_reuse;   /* how many earlier processes had this pid */
    bool is_main;         /* needed only where an equal pid and tid do not show it */
    bool is_replaced;     /* a later process has taken its pid */
    bool parent_is_guess; /* tp_thread_track() may still move it to another process */
};

/* Zeroed is empty. */
struct tp_threads {
    TP_VEC(struct tp_track) tracks;
    TP_VEC(uint32_t) removed; /* tracks whose index is free again */
    struct tp_map by_pid;
    struct tp_map by_tid;
    struct tp_map by_pid_and_tid;
    struct tp_map by_parent_and_name;
    struct tp_map comms; /* by tid: the scheduler's name for the thread, as an id in `names` */
    struct tp_interner names;
};

void tp_threads_deinit(struct tp_threads *threads);

/* The pointer is valid until a track is added. */
static inline struct tp_track *tp_track_at(const struct tp_threads *threads, uint32_t track)
{
    return &threads->tracks.items[track];
}

/* These find a track, and add it if it is new. */
uint32_t tp_process_track(struct tp_threads *threads, int32_t pid);
uint32_t tp_thread_track(struct tp_threads *threads, int32_t pid, int32_t tid);
uint32_t tp_named_track(struct tp_threads *threads, uint32_t parent, const char *name);

/* The same, for events that give only a tid. `likely_pid` may be 0. */
uint32_t tp_tid_track(struct tp_threads *threads, int32_t tid, int32_t likely_pid);

/* Adds a track that only the caller can find again. */
uint32_t tp_add_track(struct tp_threads *threads, struct tp_track track);

/* Removes a thread, or a process that has none left. A later track may get its index. */
void tp_remove_track(struct tp_threads *threads, uint32_t track);

/* Adds a new thread or process that takes over the id of this one. */
uint32_t tp_reuse_id(struct tp_threads *threads, uint32_t track);

/* Returns the thread or process that a track is another name for, or else the track. */
static inline uint32_t tp_real_track(const struct tp_threads *threads, uint32_t track)
{
    uint32_t same_as = tp_track_at(threads, track)->same_as;

    return same_as != 0 ? same_as : track;
}

/* Returns the nearest track of `type` from `track` up, or 0. */
uint32_t tp_track_owner(const struct tp_threads *threads, uint32_t track, enum tp_track_type type);

/* Copies the name. NULL changes nothing, and "" keeps the row from getting a default name. */
void tp_name_track(struct tp_threads *threads, uint32_t track, const char *name);

/* Sets the name that a thread gets if nothing else names it. */
void tp_set_comm(struct tp_threads *threads, int32_t tid, const char *comm);

/* Returns the row that the track would get now, for a source that has more to put in it. */
struct tp_thread tp_describe_track(const struct tp_threads *threads, uint32_t track);

/* Returns the id of the track's `thread` row, writing the row the first time. */
static inline uint32_t tp_track_row(struct tp_threads *threads, uint32_t track,
                                    struct tp_writer *out)
{
    struct tp_track *about = tp_track_at(threads, track);

    if (TP_UNLIKELY(about->row == 0)) {
        struct tp_thread row = tp_describe_track(threads, track);

        about->row = tp_define_thread(out, &row);
    }
    return about->row;
}

#endif
