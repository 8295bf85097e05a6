/* The sum of any number of streams: a call tree, and the self weight at its nodes. Every sink that
 * has no timeline works from one, as does `record-merge --aggregate`. profile/summing.h fills it.
 *
 * After tp_profile_finish() every array is in an order that depends on content alone, so a sink's
 * output is the same however its input was interleaved. Names are valid UTF-8 with no control
 * characters, and equal ones are one string. Ids are indexes. */
#ifndef TP_PROFILE_PROFILE_H
#define TP_PROFILE_PROFILE_H

#include "model/state_sums.h"
#include "profile/index.h"
#include "profile/time_axis.h"

struct tp_amounts {
    int64_t count;    /* samples or calls */
    int64_t weight;   /* period, wall time or instructions */
    int64_t cpu_time; /* of calls */
};

struct tp_profile_event {
    struct tp_event about; /* its id is not used, and its period is the longest of any input */
    struct tp_amounts sum;
    int64_t filtered;             /* the samples or calls that filters removed */
    size_t inputs_without_weight; /* counted among the inputs that have the event */
    size_t inputs_without_cpu;
    bool leads; /* it triggered samples in some input, and was not just read with another event */
};

/* Threads of different inputs stay apart, unless by_thread_name. */
struct tp_profile_thread {
    const char *name; /* "" only where the source has no threads */
    const char *process;
    const char *input;
    const char *labels; /* the header's and the thread's KEY=VALUE, each followed by a newline */
    int32_t pid;
    int32_t tid;
    bool is_main;
};

/* Inlined functions are functions too. Two functions may share a name. */
struct tp_function {
    const char *name;
    const char *binary; /* the mapping's name, or "" */
    const char *file;
    const char *scope; /* the source file of a static function; see profile/namesakes.h */
    uint32_t line;     /* 0 unless by_line */
    enum tp_frame_type type;
    bool is_copy; /* it is a clone or is inlined, so its scope is only where that happened */
};

/* Node 0 is the root, which stands for no code. */
struct tp_node {
    uint32_t parent;
    union {
        uint32_t function;
        uint32_t location; /* if the profile has `locations` */
    };
};

_Static_assert(sizeof(struct tp_node) == sizeof(struct tp_edge), "the index reads nodes as edges");

/* Self weight. A sample with no frames is at a node named [unknown], unless as_recorded. */
struct tp_cell {
    uint32_t event;
    uint32_t thread;
    uint32_t node;
    uint16_t bucket; /* 0 unless by_time; then a bucket of `axis`, or TP_NO_BUCKET */
    struct tp_amounts self;
};

/* The type of the event that holds thread states; see profile/states.h. No stream has it. */
#define TP_EVENT_STATES (TP_EVENT_INSTRUCTIONS + 1)

static inline bool tp_is_states_event(const struct tp_event *event)
{
    return (int)event->type == TP_EVENT_STATES;
}

#define TP_NO_WAKER UINT32_MAX

/* The time that a thread spent in one state. */
struct tp_state_cell {
    uint32_t thread;
    uint32_t waker;  /* a thread if by_waker and it is known, else TP_NO_WAKER */
    uint32_t node;   /* 0 unless as_recorded */
    uint16_t bucket; /* as in a tp_cell */
    uint8_t state;   /* enum tp_state_total_state */
    int64_t instant; /* within the bucket, which stays right when buckets widen */
    int64_t count;   /* of waits */
    int64_t time;    /* nanoseconds */
};

/* A table of threads or locations, for a sink that must keep more of them than their names. The
 * sink describes each one as a key, which is a run of bytes. Those with equal keys are summed. */
struct tp_keys {
    /* Appends the key of one of the stream's threads or frames. NULL if the table is not used. */
    void (*make)(void *context, struct tp_buffer *key, const struct tp_stream *stream, uint32_t id);
    void *context;

    /* Orders two `const struct tp_interned **`. NULL orders them bytewise. */
    int (*compare)(const void *left, const void *right);

    struct tp_interner table;
};

/* Start it zeroed, then set the options. */
struct tp_profile {
    int wanted_weight;        /* the enum tp_weight that the user named, if any */
    const char *wanted_event; /* if it names one kind of core, the kinds stay apart */
    bool signatures;          /* names of Java methods end in their descriptor */
    bool by_thread_name;      /* threads keep only their name and process, which saves memory */
    bool by_function_name;    /* functions keep only their name, which saves memory */
    bool by_line;             /* each source line of a function is a function of its own */
    bool by_time;             /* each time bucket has its own cells */
    bool by_waker;            /* `states` tell wakers apart */
    bool joins_renames;       /* `states` have each thread under its last name */
    bool plain_names;         /* names lose ids and clone suffixes: see profile/plain_name.h */
    bool short_names;         /* names are those of model/short_name.h */
    bool unsorted_functions;  /* saves time for a sink that ranks them itself */
    bool cells_by_stack;      /* cells are ordered by thread and node first, and then by event */

    /* For a sink that writes a stream again. Events keep their names and add up only if they are
     * equal in every column, weight with no frames is at the root, and no inputs are listed. */
    bool as_recorded;

    struct tp_keys thread_keys; /* if used, it takes the place of `threads` */
    struct tp_keys locations;   /* if used, of `functions`; see profile/location.h */

    TP_VEC(struct tp_profile_event) events;   /* by name */
    TP_VEC(struct tp_profile_thread) threads; /* by name, then the other fields */
    TP_VEC(struct tp_function) functions;     /* likewise, or as first seen if unsorted_functions */
    TP_VEC(struct tp_node) nodes;             /* depth first, siblings in the same order */
    TP_VEC(struct tp_cell) cells;             /* by event, thread, node and bucket; one for each */
    TP_VEC(const char *) inputs;              /* sorted; one for each stream */
    struct tp_time_axis axis;                 /* empty unless by_time */

    TP_VEC(struct tp_state_cell) states; /* by thread, bucket, state, waker and node */
    size_t inputs_with_states;

    /* The recordings behind the streams. They differ from the inputs if a stream was merged. */
    TP_VEC(const char *) recordings; /* sorted; one name can stand for many */
    size_t recording_count;
    int64_t duration; /* nanoseconds, summed over the recordings */

    struct tp_profile_index *index;
};

static inline void tp_add_amounts(struct tp_amounts *sum, const struct tp_amounts *more)
{
    sum->count = tp_sum(sum->count, more->count);
    sum->weight = tp_sum(sum->weight, more->weight);
    sum->cpu_time = tp_sum(sum->cpu_time, more->cpu_time);
}

/* Returns the profile's own printable copy of a name. Call it only while streams are added. */
const char *tp_profile_name(struct tp_profile *profile, const char *name);

/* The same for the name that was built in `name`, which it empties. */
const char *tp_profile_take_name(struct tp_profile *profile, struct tp_buffer *name);

/* Sorts the arrays, and drops the nodes and functions that no cell needs. Add nothing afterwards.
 */
void tp_profile_finish(struct tp_profile *profile);
void tp_profile_deinit(struct tp_profile *profile);

/* The rest is for this folder, which fills the profile. */

/* Gives a profile its index and its root, unless it has them. */
void tp_profile_prepare(struct tp_profile *profile);

/* Returns a function's name as it is, or the profile's copy of its short name if `short_names`. */
const char *tp_profile_shown_name(struct tp_profile *profile, const char *name);

/* Makes a name printable, and returns its id in `strings`. */
uint32_t tp_profile_name_id(struct tp_profile_index *index, const char *name);

/* These return an item's index, adding it if it is new. A function's names must be interned. */
uint32_t tp_profile_add_event(struct tp_profile *profile, const struct tp_event *event);
uint32_t tp_profile_add_thread(struct tp_profile *profile, const struct tp_stream *stream,
                               uint32_t thread_id);
uint32_t tp_profile_add_location(struct tp_profile *profile, const struct tp_stream *stream,
                                 uint32_t frame_id);
uint32_t tp_profile_add_function(struct tp_profile *profile, struct tp_function function);

static inline uint32_t tp_profile_add_node(struct tp_profile *profile, uint32_t parent,
                                           uint32_t function)
{
    uint32_t node = tp_child_among(&profile->index->nodes, profile->nodes.items,
                                   profile->nodes.count, (struct tp_edge){parent, function});

    if (node == profile->nodes.count)
        TP_PUSH(&profile->nodes, (struct tp_node){.parent = parent, .function = function});
    return node;
}

/* Adds to the cell's weight and its event's. `first_cells` must reach to its node. */
void tp_profile_add_cell(struct tp_profile *profile, const struct tp_cell *cell);

/* Makes the profile's axis hold `other`, and moves the cells to their new buckets. */
void tp_profile_extend_axis(struct tp_profile *profile, const struct tp_time_axis *other);

/* Frees all of the index but its strings. */
void tp_profile_drop_lookups(struct tp_profile *profile);

#endif
