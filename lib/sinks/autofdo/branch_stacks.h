/* Counts from the branch stacks of samples (LBR, BRBE). Each lists the latest taken branches, so
 * the code from one's target to the source of the next ran straight through. */
#ifndef TP_SINKS_AUTOFDO_BRANCH_STACKS_H
#define TP_SINKS_AUTOFDO_BRANCH_STACKS_H

#include "binary/table.h"
#include "model/spaces.h"
#include "sinks/autofdo/export.h"

/* Set the first three and zero the rest. The caller keeps `spaces` up to date. */
struct tp_fdo_branch_stacks {
    struct tp_fdo_export *export;
    struct tp_stream *stream;
    struct tp_fdo_counts *counts;
    struct tp_spaces spaces;
    TP_VEC(struct tp_fdo_mapped) mapped;      /* by row of `spaces` */
    TP_VEC(struct tp_symbol_table) functions; /* by binary; only BOLT's text needs them */
};

void tp_fdo_add_sample(struct tp_fdo_branch_stacks *stacks, const struct tp_raw_sample *sample);
void tp_fdo_branch_stacks_deinit(struct tp_fdo_branch_stacks *stacks);

#endif
