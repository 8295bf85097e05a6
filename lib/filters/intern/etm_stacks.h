/* Rebuilds call stacks from the ranges of an instruction trace, and sums their instructions.
 *
 * A taken call or an exception opens a caller, which remembers where it is to resume. The leaf is
 * always the range itself, so a tail call replaces it and opens nothing. After a return or a gap,
 * the next address closes everything down to the latest caller that resumes there. If none does:
 *
 *   after a return     the callers since the last exception or gap were wrong, and are dropped
 *   after a gap        stacks start from the root again, and the old callers wait for their return
 *
 * After damage or an overflow no caller is trusted. */
#ifndef TP_FILTERS_INTERN_ETM_STACKS_H
#define TP_FILTERS_INTERN_ETM_STACKS_H

#include "model/stacks.h"

/* Zeroed is empty. The stream keeps events, threads, mappings, and ETM chunks and blocks. */
struct tp_etm_stacks {
    uint32_t event_id;
    bool is_resolved; /* an earlier frame-intern has counted these ranges */

    TP_VEC(struct tp_etm_stacks_frames) frames; /* by block */
    TP_VEC(struct tp_etm_stacks_unit) units;    /* by configuration */
    struct tp_map numbers; /* from an owner to its index in `threads`, plus 1 */
    TP_VEC(struct tp_etm_stacks_thread) threads;
};

/* Applies an `etm_element` batch. */
void tp_etm_stacks_apply(struct tp_etm_stacks *etm, struct tp_stacks *stacks,
                         const struct tp_batch *batch);
void tp_etm_stacks_deinit(struct tp_etm_stacks *etm);

#endif
