/* Executes one unit's committed elements: keeps the context, which says whose code runs, moves the
 * walk on, and reports the rest. */
#ifndef TP_SOURCES_ETM_ELEMENTS_H
#define TP_SOURCES_ETM_ELEMENTS_H

#include "sources/etm/walk.h"

/* The walk borrows `rows` and `features`, and owns nothing. */
void tp_etm_walk_init(struct tp_etm_walk *walk, struct tp_etm_rows *rows,
                      const struct tp_etm_features *features, const struct tp_etm_chunk *chunk);

/* Forgets the address, the context and the return stack, as when the trace is interrupted. */
void tp_etm_walk_reset(struct tp_etm_walk *walk);

void tp_etm_walk_element(struct tp_etm_walk *walk, const struct tp_etm_packet *element);

#endif
