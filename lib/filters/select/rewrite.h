/* What the options on stacks make of each frame and call site.
 *
 * As in pprof, --focus and --ignore see a stack before anything is hidden, and an expression is
 * tried on each function, inlined or not, on its source file and on its binary. Then ART's frames
 * go, then those of --hide, and then each function that is its own caller. */
#ifndef TP_FILTERS_SELECT_REWRITE_H
#define TP_FILTERS_SELECT_REWRITE_H

#include "filters/select/criteria.h"
#include "model/callsites.h"

/* What becomes of the weight at one call site. */
struct tp_stack_result {
    uint32_t callsite; /* in the output */
    uint32_t removed;  /* how many frames its stack loses */
    bool wanted;
    bool hidden; /* its own frame is one of them, so `callsite` is a caller's or 0 */
};

/* Zeroed, with the first two fields set, is ready for tp_rewrite_start(). The stream keeps
 * mappings, and renumbers frames and call sites if the criteria remove frames. */
struct tp_rewrite {
    struct tp_criteria *criteria;
    struct tp_stream *stream;
    TP_VEC(struct tp_stack_result) results; /* by call site */

    TP_VEC(struct tp_frame_marks) frames;
    TP_VEC(struct tp_site_marks) sites;
    struct tp_callsites written;
    struct tp_interner functions;
    struct tp_buffer name;
    struct tp_arena scratch;
};

void tp_rewrite_start(struct tp_rewrite *rewrite);
void tp_rewrite_deinit(struct tp_rewrite *rewrite);

/* These pass on a batch of `frame` rows and of `callsite` rows. */
TP_MUST_USE bool tp_rewrite_frames(struct tp_rewrite *rewrite, const struct tp_batch *batch,
                                   struct tp_error *err);
TP_MUST_USE bool tp_rewrite_callsites(struct tp_rewrite *rewrite, const struct tp_batch *batch,
                                      struct tp_error *err);

#endif
