/* Sums one stream's weights by its own ids until it ends: only then are its names final, and only
 * then is it known to be good. */
#ifndef TP_PROFILE_GATHER_H
#define TP_PROFILE_GATHER_H

#include "model/callsites.h"
#include "model/coverage.h"

struct tp_gathering {
    struct tp_stream *stream; /* it keeps what the stage's `keeps` names */
    struct tp_totals totals;
    struct tp_coverage coverage;
    TP_VEC(int64_t) filtered; /* by event id: the samples or calls that filters removed */
};

/* A stage to build on: a copy of it gets an `end` that calls this one's, and then takes the sums.
 * It keeps events, threads, mappings, frames and call sites. */
extern const struct tp_stage tp_gathering_stage;

/* Asks for huge pages once the stream proves large. For handlers that fill tables. */
void tp_prefer_huge_pages_for(const struct tp_stream *stream);

/* Tells by id which call sites have weight at or below them. The caller frees it. */
bool *tp_weighted_callsites(const struct tp_gathering *gathering);

static inline void tp_add_filtered(int64_t *sum, const struct tp_gathering *gathering,
                                   uint32_t event_id)
{
    if (event_id < gathering->filtered.count)
        *sum = tp_sum(*sum, gathering->filtered.items[event_id]);
}

/* Returns a zero for each id of a kind, and for id 0. The caller frees it. */
static inline uint32_t *tp_table_by_id(const struct tp_stream *stream, enum tp_kind kind)
{
    return tp_alloc((size_t)stream->defined[kind] + 1, sizeof(uint32_t));
}

#endif
