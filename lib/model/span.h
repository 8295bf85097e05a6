/* The time that a stream covers: from the earliest start to the latest end of its `span` rows. */
#ifndef TP_MODEL_SPAN_H
#define TP_MODEL_SPAN_H

#include "stream/records.h"

/* Zeroed is unknown. */
struct tp_hull {
    bool known;
    int64_t start;
    int64_t end;
};

static inline void tp_hull_add_spans(struct tp_hull *hull, const struct tp_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_span span = tp_span_at(batch, row);

        hull->start = hull->known ? TP_MIN(hull->start, span.start) : span.start;
        hull->end = hull->known ? TP_MAX(hull->end, span.end) : span.end;
        hull->known = true;
    }
}

#endif
