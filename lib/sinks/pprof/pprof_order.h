/* An order for the parts of a pprof profile that does not depend on when each input arrived. */
#ifndef TP_SINKS_PPROF_PPROF_ORDER_H
#define TP_SINKS_PPROF_PPROF_ORDER_H

#include "sinks/pprof/pprof.h"

struct tp_pprof_place {
    uint64_t position; /* equal for the cells of one sample: one stack with one set of labels */
    uint32_t cell;
};

struct tp_pprof_order {
    uint32_t *locations;      /* their ids, in order; the main binary's come first */
    uint32_t *location_ranks; /* from 1, by id */
    struct tp_pprof_place *cells;
};

void tp_pprof_order_init(struct tp_pprof_order *order, const struct tp_pprof_export *exporter);
void tp_pprof_order_deinit(struct tp_pprof_order *order);

#endif
