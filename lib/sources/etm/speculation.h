/* The elements that a speculating unit has reported but has not yet committed or cancelled. */
#ifndef TP_SOURCES_ETM_SPECULATION_H
#define TP_SOURCES_ETM_SPECULATION_H

#include "sources/etm/walk.h"

/* Set the first two and zero the rest. Free `queue.items` after use. */
struct tp_etm_speculation {
    uint32_t max_depth;
    struct tp_etm_walk *walk; /* executes what is committed */

    /* The queue starts at `oldest`, and always with a P0 element: nothing can cancel what comes
     * before the first, so that is executed at once. */
    TP_VEC(struct tp_etm_packet) queue;
    size_t oldest;
    uint64_t depth; /* P0 elements in the queue */
};

/* Queues the packet's element, then commits, cancels and mispredicts as it says. Returns false if
 * that needs more elements than there are, or the queue outgrows its limit. */
TP_MUST_USE bool tp_etm_speculate(struct tp_etm_speculation *speculation,
                                  const struct tp_etm_packet *packet);

bool tp_etm_speculation_is_full(const struct tp_etm_speculation *speculation);

/* Empties the queue. Of what it held, only what no cancel would remove is executed. */
void tp_etm_speculation_abandon(struct tp_etm_speculation *speculation);

#endif
