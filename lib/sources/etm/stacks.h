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
#ifndef TP_SOURCES_ETM_STACKS_H
#define TP_SOURCES_ETM_STACKS_H

#include "model/stacks.h"

extern const struct tp_stack_builder tp_etm_stack_builder;

#endif
