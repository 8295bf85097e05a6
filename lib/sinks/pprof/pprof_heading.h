/* When a profile began and how often it was sampled, from the facts of its inputs. */
#ifndef TP_SINKS_PPROF_PPROF_HEADING_H
#define TP_SINKS_PPROF_PPROF_HEADING_H

#include "profile/gather.h"

struct tp_pprof_period {
    const char *type; /* NULL if unknown */
    const char *unit;
    int64_t value;
};

/* What one stream's facts say. Zeroed is nothing. */
struct tp_pprof_facts {
    struct tp_pprof_period period; /* of a stream that was read from a pprof profile */
    bool is_uncounted;
    int64_t wall_time;  /* nanoseconds since 1970... */
    int64_t clock_time; /* ...at this reading of the stream's clock */
};

/* Zeroed is empty. */
struct tp_pprof_heading {
    int64_t start;    /* nanoseconds since 1970; 0 if no input tells */
    int64_t duration; /* summed over the streams */
    size_t streams;
    struct tp_pprof_period period; /* unknown unless all the streams have one type */
    bool is_uncounted;             /* every stream is */
};

/* Takes a batch of `fact` rows. Texts are kept in `strings`. */
void tp_pprof_note_facts(struct tp_pprof_facts *facts, const struct tp_batch *batch,
                         struct tp_interner *strings);

void tp_pprof_add_to_heading(struct tp_pprof_heading *heading, const struct tp_gathering *gathering,
                             const struct tp_pprof_facts *facts);

#endif
