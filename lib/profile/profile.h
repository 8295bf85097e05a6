/* The sum of any number of streams: a call tree, and the self weight at its nodes. Every sink that
 * has no timeline works from one, as does `record-merge --aggregate`. profile/summing.h fills it.
 *
 * Names are valid UTF-8 with no control characters, and equal ones are one string. Ids are indexes.
 */
#ifndef TP_PROFILE_PROFILE_H
#define TP_PROFILE_PROFILE_H

#include "base/buffer.h"
#include "model/state_sums.h"
#include "profile/cells.h"
#include "profile/tree.h"

#define TP_NANOSECONDS "nanoseconds"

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
    bool is_shared; /* it stands for several threads, and its tid is 0; so is its pid if theirs
                       differ */
};

/* Inlined functions are functions too. Two functions may share a name. */
struct tp_function {
    const char *name;
    const char *binary; /* the mapping's name, or "" */
    const char *file;
    const char *scope; /* the source file of a static function; see profile/namesakes.h */
    uint32_t line;     /* 0 unless by_line */
    enum tp_frame_type type;
    bool is_copy; /* a clone or an inlined copy, whose scope is just the file that it is in */
};

/* A profile has thread states twice. By stack, they are the cells of an event of this type, which
 * no stream has. Its weight is wall time, its CPU time is the time spent running, and its count is
 * that of the waits. So sinks show them like any event, and never add them to samples or slices. */
#define TP_EVENT_STATES (TP_EVENT_INSTRUCTIONS + 1)

static inline bool tp_is_states_event(const struct tp_event *event)
{
    return (int)event->type == TP_EVENT_STATES;
}

/* By state and waker, they are the profile's `states`, whose cells have this in place of an event.
 * `waker` is a thread's index + 1, or 0 if it is unknown. */
static inline uint32_t tp_state_key(uint32_t state, uint32_t waker)
{
    return waker * TP_STATE_COUNT + state;
}

static inline enum tp_state_total_state tp_state_of(const struct tp_cell *cell)
{
    return cell->event % TP_STATE_COUNT;
}

static inline uint32_t tp_waker_of(const struct tp_cell *cell)
{
    return cell->event / TP_STATE_COUNT;
}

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

    /* For a sink that writes a stream again. Events keep their names and add up only if they are
     * equal in every column, weight with no frames is at the root, and no inputs are listed. */
    bool as_recorded;

    struct tp_keys thread_keys; /* if used, it takes the place of `threads` */
    struct tp_keys locations;   /* if used, of `functions`; see profile/location.h */

    TP_VEC(struct tp_profile_event) events;
    TP_VEC(struct tp_profile_thread) threads;
    TP_VEC(struct tp_function) functions;
    struct tp_nodes nodes;
    struct tp_cells cells;       /* a sample with no frames is at [unknown], unless as_recorded */
    struct tp_cells states;      /* their node is 0, unless as_recorded */
    TP_VEC(const char *) inputs; /* one for each stream */
    size_t inputs_with_states;

    /* The recordings behind the streams. They differ from the inputs if a stream was merged. */
    TP_VEC(const char *) recordings; /* one name can stand for many */
    size_t recording_count;
    int64_t duration; /* nanoseconds, summed over the recordings */

    /* These give an item's index + 1 by its key. */
    struct tp_interner event_numbers;
    struct tp_interner thread_numbers;
    struct tp_interner function_numbers;

    struct tp_interner strings;
    const char *no_name;   /* the interned "" */
    struct tp_buffer text; /* anyone may build a name here, for tp_profile_take_name() */
    struct tp_buffer printable;
    struct tp_buffer key;
};

/* How much a sink needs sorted. Each order includes those above it. */
enum tp_profile_order {
    TP_UNORDERED,   /* only events, threads and inputs are sorted, by name */
    TP_DEPTH_FIRST, /* nodes are depth first, and those with no weight at or below them are gone */
    TP_BY_EVENT,    /* functions and sibling nodes are by name; cells by event, thread and node */
    TP_BY_STACK,    /* the same, but cells are by thread, node and event */
};

/* Returns the profile's own printable copy of a name. */
const char *tp_profile_name(struct tp_profile *profile, const char *name);

/* The same for the name that was built in the profile's `text`, which it empties. */
const char *tp_profile_take_name(struct tp_profile *profile);

/* Ends the summing. From TP_BY_EVENT on, every array's order depends on its content alone, so the
 * order of the inputs does not matter. */
void tp_profile_finish(struct tp_profile *profile, enum tp_profile_order order);
void tp_profile_deinit(struct tp_profile *profile);

/* The rest is for this folder, which fills the profile. */

/* Gives a profile its root, unless it has one. */
void tp_profile_prepare(struct tp_profile *profile);

/* Returns a function's name as it is, or the profile's copy of its short name if `short_names`. */
const char *tp_profile_shown_name(struct tp_profile *profile, const char *name);

/* These return an item's index, adding it if it is new. A function's names must be interned. */
uint32_t tp_profile_add_event(struct tp_profile *profile, const struct tp_event *event);
uint32_t tp_profile_add_thread(struct tp_profile *profile, const struct tp_stream *stream,
                               uint32_t thread_id);
uint32_t tp_profile_add_location(struct tp_profile *profile, const struct tp_stream *stream,
                                 uint32_t frame_id);
uint32_t tp_profile_add_function(struct tp_profile *profile, struct tp_function function);

#endif
