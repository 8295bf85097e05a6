/* What the sample types of a profile mean: the events, and where each finds its weights. */
#ifndef TP_SOURCES_PPROF_COLUMNS_H
#define TP_SOURCES_PPROF_COLUMNS_H

#include "sources/pprof/tables.h"
#include "stream/records.h"

/* One of a sample's values. Zeroed is none. */
struct tp_pprof_column {
    size_t index;
    int64_t scale; /* to nanoseconds or bytes */
};

struct tp_pprof_event {
    struct tp_event row;
    struct tp_pprof_column count; /* without one, each entry counts as one sample */
    struct tp_pprof_column weight;
    struct tp_pprof_column cpu_time;
};

struct tp_pprof_events {
    struct tp_pprof_event *items;
    size_t count;
    size_t capacity;

    /* The columns of thread states, in a profile from pprof-export. */
    struct tp_pprof_column wall;
    struct tp_pprof_column waiting;
};

/* Writes the events, and the facts about the period. The caller frees the items. */
struct tp_pprof_events tp_pprof_define_events(struct tp_pprof_tables *tables,
                                              struct tp_writer *out);

#endif
