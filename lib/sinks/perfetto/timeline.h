/* Resolved streams as one Perfetto trace, written as they arrive.
 *
 * Each stream has a packet sequence for its tracks and slices, and one for each sampled event,
 * since a sequence has only one timebase. Times are nanoseconds, and name no clock. */
#ifndef TP_SINKS_PERFETTO_TIMELINE_H
#define TP_SINKS_PERFETTO_TIMELINE_H

#include "base/output.h"
#include "base/protobuf.h"
#include "model/weights.h"
#include "schemas/perfetto.pb-c.h"
#include "sinks/common/lifetimes.h"
#include "sinks/perfetto/nesting.h"
#include "stream/stream.h"

enum { TP_TIMELINE_CPUS = 1024 }; /* Perfetto takes no more */

/* Start it zeroed, then set the output and the options. */
struct tp_timeline {
    struct tp_output *output;
    bool signatures; /* names of Java methods end in their descriptor */
    bool short_names;

    uint64_t partial_inputs; /* streams that failed after some of their events were written */

    struct tp_buffer packets; /* not yet written */
    uint32_t last_sequence;
    uint64_t last_uuid;
    struct tp_map taken_ids; /* of processes and threads */
    int32_t spare_ids_tried;
    uint64_t busy_until[TP_TIMELINE_CPUS]; /* the end of each processor's latest running state */
};

struct tp_stage tp_timeline_stage(struct tp_timeline *timeline);
void tp_timeline_deinit(struct tp_timeline *timeline);

/* The rest is what this folder's files share. */

struct tp_process_track {
    uint64_t uuid;
    int32_t pid; /* as written */
    bool has_main_thread;
};

/* A thread, under all its names. */
struct tp_thread_track {
    uint64_t uuid;     /* 0 until its first event */
    uint64_t cpu_uuid; /* of its counter of CPU time; 0 until needed */
    int32_t tid;       /* as written */
    uint32_t process;  /* index into `processes` */
    uint32_t named_by; /* the latest thread row that was written */
    bool has_slices;
    bool is_async; /* it is written as a plain track, with no ids and no CPU time */
    struct tp_nesting nesting;
};

struct tp_timeline_input {
    struct tp_timeline *timeline;
    struct tp_stream *stream;
    uint32_t sequence;
    int64_t now; /* the time of the latest event */
    uint64_t timed_events;
    uint64_t untimed_events;
    bool ended_well;

    /* The duration of the outermost slices minus the self time of all slices. A viewer derives self
     * time from begins and ends, so it shows the right values only if this is 0. */
    uint64_t removed_time;
    uint64_t removed_cpu_time;

    struct tp_lifetimes lifetimes;
    TP_VEC(struct tp_process_track) processes; /* by process index */
    TP_VEC(struct tp_thread_track) tracks;     /* by thread index */

    TP_VEC(bool) named_frames;      /* by frame id: its name is interned for slices */
    TP_VEC(uint32_t) category_iids; /* by the iid of a name; 0 if it has no category */
    struct tp_interner categories;
    struct tp_edges ready;

    TP_VEC(struct tp_sample_sequence *) sample_sequences; /* by event id; 0 is for heaps */
    TP_VEC(uint64_t) counter_uuids; /* by the id of a `counter_track`; 0 until its first value */

    /* These are NULL until they are needed. */
    struct tp_timeline_heaps *heaps;
    struct tp_timeline_states *states;

    struct tp_buffer text;
    struct tp_buffer valid_text;
    struct tp_arena scratch; /* for the packets of one event */
};

/* timeline_input.c */
void tp_timeline_put(struct tp_timeline_input *input, uint32_t sequence,
                     Perfetto__TracePacket *packet);
void tp_timeline_put_interned(struct tp_timeline_input *input, uint32_t sequence,
                              Perfetto__InternedData *data);
void tp_timeline_put_ftrace(struct tp_timeline_input *input, int32_t cpu, int64_t ts, int32_t tid,
                            Perfetto__FtraceEvent *event);

/* Writes out the packets that have been put. */
TP_MUST_USE bool tp_timeline_write(struct tp_timeline *timeline, struct tp_error *err);

/* These return valid UTF-8 in `scratch`. */
char *tp_timeline_text(struct tp_timeline_input *input, const char *text);
char *tp_timeline_function_name(struct tp_timeline_input *input, const char *name);
char *tp_timeline_frame_name(struct tp_timeline_input *input, const struct tp_frame *frame);

static inline uint64_t tp_timeline_time(const struct tp_timeline_input *input, int64_t ts)
{
    return (uint64_t)tp_sum(input->stream->header.origin, ts);
}

/* timeline_tracks.c */
tp_handler tp_timeline_note_threads;

/* Returns a thread row's track, first writing its descriptors if they are new or have changed. */
struct tp_thread_track *tp_timeline_track(struct tp_timeline_input *input, uint32_t thread_id);
struct tp_thread_track *tp_timeline_slice_track(struct tp_timeline_input *input,
                                                uint32_t thread_id);
void tp_timeline_add_cpu_counter(struct tp_timeline_input *input, struct tp_thread_track *track);
void tp_timeline_describe(struct tp_timeline_input *input, Perfetto__TrackDescriptor *descriptor);

/* Returns the index of a thread row's process, first writing its descriptor if it is new. */
uint32_t tp_timeline_process(struct tp_timeline_input *input, uint32_t thread_id);

/* timeline_samples.c */
extern const struct tp_cause tp_timeline_wrong_weight;

void tp_timeline_put_sample(struct tp_timeline_input *input, const struct tp_sample *row);
void tp_sample_sequence_destroy(struct tp_sample_sequence *sequence);

/* Heap dumps share one sequence, in which a call site's id is the iid of its stack. */
uint32_t tp_timeline_heap_sequence(struct tp_timeline_input *input);
void tp_timeline_intern_heap_stack(struct tp_timeline_input *input, uint32_t callsite);

/* timeline_heaps.c. Taking a sample returns false if it is not a heap profile's. */
bool tp_timeline_take_heap_sample(struct tp_timeline_input *input, const struct tp_sample *row);
void tp_timeline_end_heap_dump(struct tp_timeline_input *input);
void tp_timeline_heaps_destroy(struct tp_timeline_heaps *heaps);

/* timeline_states.c. The states are put once all have been taken. */
void tp_timeline_take_state(struct tp_timeline_input *input, const struct tp_thread_state *row);
TP_MUST_USE bool tp_timeline_put_states(struct tp_timeline_input *input, struct tp_error *err);
void tp_timeline_states_destroy(struct tp_timeline_states *states);

/* timeline_counters.c */
void tp_timeline_put_counter(struct tp_timeline_input *input, const struct tp_counter *row);

#endif
