/* Counts the samples that lack a name because a binary is missing or is another build, so that the
 * warning can say how much of the profile that is, and which files matter most. */
#ifndef TP_FILTERS_SYMBOLIZE_MISSING_H
#define TP_FILTERS_SYMBOLIZE_MISSING_H

#include "binary/finder.h"

/* The binaries that are missing for one reason. Zeroed is empty. */
struct tp_missing {
    struct tp_interner names;
    TP_VEC(struct tp_missing_binary) binaries; /* by the id of the name, less one */
    TP_VEC(uint32_t) by_frame;                 /* such an id, or 0 */
    TP_VEC(uint32_t) by_callsite;              /* that of the innermost frame that has one */
    uint64_t frames;
    uint64_t all_samples;
    bool has_kernel;
};

/* Records that a frame has no name because the binary `name` is missing. */
void tp_missing_add_frame(struct tp_missing *missing, const struct tp_frame *frame,
                          const char *name);

/* Takes a batch of call sites, samples or totals. */
void tp_missing_add_rows(struct tp_missing *missing, const struct tp_batch *batch);

/* Call this once, at the end, with TP_NOT_FOUND or TP_OTHER_BUILD. It replaces the warning that an
 * earlier run left in a saved stream. The stream must keep events. */
void tp_missing_report(struct tp_missing *missing, enum tp_finding reason,
                       struct tp_stream *stream);

void tp_missing_deinit(struct tp_missing *missing);

#endif
