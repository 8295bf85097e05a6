/* Keeps account of what one stream's names lack, and of which missing binaries matter most. */
#ifndef TP_BINARY_GAPS_H
#define TP_BINARY_GAPS_H

#include "binary/finder.h"
#include "stream/records.h"

struct tp_gap {
    const char *name;
    enum tp_finding finding;
    bool is_kernel;
    uint64_t frames;
    uint64_t count; /* samples whose innermost frame in a missing binary is in this one */
};

/* Zeroed is empty. */
struct tp_gaps {
    struct tp_interner names;
    TP_VEC(struct tp_gap) missing;  /* by the id of the name, less one */
    TP_VEC(uint32_t) frame_gaps;    /* by frame: such an id, or 0 */
    TP_VEC(uint32_t) callsite_gaps; /* by call site: that of the innermost frame that has one */
    struct tp_interner unchecked;
    struct tp_interner unchecked_naming; /* those of them that gave a frame its name */
};

/* A frame stays unnamed because the binary `name` is TP_NOT_FOUND or TP_OTHER_BUILD. */
void tp_gaps_add_frame(struct tp_gaps *gaps, const struct tp_frame *frame, const char *name,
                       enum tp_finding finding);

/* The binary `name` was used with no build id to check it by. */
void tp_gaps_add_unchecked(struct tp_gaps *gaps, const char *name);

/* A frame in the binary `name` has just got its name. */
void tp_gaps_add_named(struct tp_gaps *gaps, const char *name);

void tp_gaps_add_callsites(struct tp_gaps *gaps, const struct tp_batch *batch);

/* Takes a batch of samples, totals or slices. */
void tp_gaps_add_weights(struct tp_gaps *gaps, const struct tp_batch *batch);

/* Call this once, at the end. It replaces what an earlier run found missing in a saved stream. */
void tp_gaps_report(struct tp_gaps *gaps, struct tp_stream *stream);
void tp_gaps_deinit(struct tp_gaps *gaps);

#endif
