/* Writes the capture that each AUX record delimits, and accounts for all of the trace's bytes:
 * each is written once, is padding, or is counted as lost. recording.h has the format. */
#ifndef TP_SOURCES_ETM_EXTENTS_H
#define TP_SOURCES_ETM_EXTENTS_H

#include "sources/etm/units.h"
#include "sources/perf/aux.h"
#include "stream/input.h"

/* Set the three pointers, which it borrows, and zero the rest. */
struct tp_etm_extents {
    struct tp_input *input;
    struct tp_perf_aux *aux;
    struct tp_etm_units *units;
    uint64_t unclaimed; /* stored bytes not yet accounted for; start it at tp_perf_aux_finish() */

    /* The rest is private. */
    struct tp_map positions; /* from a buffer to the end of its latest capture */
    bool overwrites;
    TP_VEC(struct tp_etm_chunk) templates; /* one for each unit that the current capture can hold */
};

/* Takes AUX records in time order. Fails if the trace cannot be read or the stream written. */
TP_MUST_USE bool tp_etm_write_extent(struct tp_etm_extents *extents,
                                     const struct tp_perf_record *record, struct tp_error *err);

/* After the last record: counts the bytes that no record describes. */
TP_MUST_USE bool tp_etm_extents_finish(struct tp_etm_extents *extents, struct tp_error *err);

void tp_etm_extents_deinit(struct tp_etm_extents *extents);

#endif
