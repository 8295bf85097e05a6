/* Counts from ETM traces. AutoFDO's text has each block as the decoder found it, as simpleperf's
 * does. BOLT's has the flow from one taken branch to the next. */
#ifndef TP_SINKS_AUTOFDO_TRACES_H
#define TP_SINKS_AUTOFDO_TRACES_H

#include "sinks/autofdo/export.h"
#include "sinks/autofdo/flow.h"

/* Set the first three and zero the rest. */
struct tp_fdo_traces {
    struct tp_fdo_export *export;
    const struct tp_stream *stream;
    struct tp_fdo_counts *counts;
    TP_VEC(uint64_t) runs;           /* by block, for AutoFDO */
    struct tp_fdo_flow flow;         /* for BOLT */
    TP_VEC(struct tp_fdo_code) code; /* by mapping */
    struct tp_map starts;            /* a block, by its mapping and the low half of its start */
};

void tp_fdo_add_element(struct tp_fdo_traces *traces, const struct tp_etm_element *element);

/* Fills `counts`, once the stream has ended. */
void tp_fdo_count_traces(struct tp_fdo_traces *traces);
void tp_fdo_traces_deinit(struct tp_fdo_traces *traces);

#endif
