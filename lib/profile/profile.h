/* The sum of any number of streams, by name: what the sinks that aggregate work from.
 *
 * After tp_profile_finish() every array is in an order that depends on content alone, so a sink's
 * output is the same however its input was interleaved. Names are valid UTF-8 with no control
 * characters, and equal ones are one string. Ids are indexes. */
#ifndef TP_PROFILE_PROFILE_H
#define TP_PROFILE_PROFILE_H

#include "model/callsites.h"

struct tp_amounts {
    int64_t count;    /* samples or calls */
    int64_t weight;   /* period, wall time or instructions */
    int64_t cpu_time; /* of calls */
};

struct tp_profile_event {
    struct tp_event about; /* its id means nothing */
    struct tp_amounts sum;
    int64_t filtered;             /* the samples or calls that filters removed */
    size_t inputs_without_weight; /* of those that have the event */
    size_t inputs_without_cpu;
    bool leads; /* in some input it is no follower */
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
    const char *scope; /* as a frame's; see profile/namesakes.h */
    uint32_t line;     /* 0 unless by_line */
    enum tp_frame_type type;
    bool is_copy; /* its scope is only the file that it was cloned or inlined in */
};

/* Node 0 is the root, which stands for no function. */
struct tp_node {
    uint32_t parent;
    uint32_t function;
};

/* Self weight. A sample with no frames is at a node named [unknown], never at the root. */
struct tp_cell {
    uint32_t event;
    uint32_t thread;
    uint32_t node;
    struct tp_amounts self;
};

/* Start it zeroed, then set the options. */
struct tp_profile {
    int wanted_weight;        /* the enum tp_weight that the user named, if any */
    const char *wanted_event; /* if it names one kind of core, the kinds stay apart */
    bool signatures;          /* names of Java methods end in their descriptor */
    bool by_thread_name;      /* threads keep only their name and process, which saves memory */
    bool by_function_name;    /* functions keep only their name, likewise */
    bool by_line;             /* each source line of a function is a function of its own */
    bool plain_names;         /* names lose ids and clone suffixes: see profile/plain_name.h */
    bool unsorted_functions;  /* saves time for a sink that ranks them itself */

    TP_VEC(struct tp_profile_event) events;   /* by name */
    TP_VEC(struct tp_profile_thread) threads; /* by name, then the other fields */
    TP_VEC(struct tp_function) functions;     /* likewise, or as first seen if unsorted_functions */
    TP_VEC(struct tp_node) nodes;             /* depth first, siblings in the same order */
    TP_VEC(struct tp_cell) cells;             /* by event, thread and node; one for each */
    TP_VEC(const char *) inputs;              /* sorted; one for each stream */

    /* What the streams were made from, which differs only if some were merged. */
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

/* A row whose event has no weight holds a stand-in, such as CPU time for wall time. It must not
 * be added to the true weights of other inputs. */
static inline struct tp_amounts tp_amounts_of(const struct tp_total *total,
                                              const struct tp_event *event)
{
    bool stands_in = event->type != TP_EVENT_INSTRUCTIONS && !event->has_weight;

    return (struct tp_amounts){total->count, stands_in ? 0 : total->weight, total->cpu_time};
}

/* Takes in what one more input says of an event. */
static inline void tp_note_event(struct tp_profile_event *known, const struct tp_event *row)
{
    known->about.has_weight |= row->has_weight;
    known->about.has_cpu |= row->has_cpu;
    known->about.appearances |= row->appearances;
    known->about.preferred |= row->preferred;
    known->leads |= !row->follower;
    known->inputs_without_weight += !row->has_weight;
    known->inputs_without_cpu += !row->has_cpu;
}

/* A stage that adds each good stream to `profile`. One that fails leaves nothing in the finished
 * profile. */
struct tp_stage tp_profile_stage(struct tp_profile *profile);

/* Puts the arrays in order. Nothing can be added afterwards. */
void tp_profile_finish(struct tp_profile *profile);
void tp_profile_deinit(struct tp_profile *profile);

#endif
