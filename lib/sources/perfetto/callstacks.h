/* The call stacks of samples.
 *
 * Interned ids last only until their sequence is cleared, and symbols come at the end of the file.
 * So each stack is copied into the kit's tables at once, and its frames are named when written. */
#ifndef TP_SOURCES_PERFETTO_CALLSTACKS_H
#define TP_SOURCES_PERFETTO_CALLSTACKS_H

#include "sources/common/named_stacks.h"
#include "sources/perfetto/late_names.h"
#include "sources/perfetto/owners.h"
#include "sources/perfetto/sequence.h"

/* It must not move. */
struct tp_perfetto_callstacks {
    const struct tp_perfetto_owners *owners;
    struct tp_losses *losses;

    struct tp_perfetto_late_names late_names;
    struct tp_named_stacks named;
    struct tp_buffer text;
    TP_VEC(uint32_t) stack;
};

void tp_perfetto_callstacks_init(struct tp_perfetto_callstacks *callstacks,
                                 const struct tp_perfetto_owners *owners, struct tp_losses *losses);

/* Returns a stack, or 0 with a loss counted if it is empty or any part of it is missing. */
uint32_t tp_perfetto_resolve_callstack(struct tp_perfetto_callstacks *callstacks,
                                       const struct tp_perfetto_sequence *sequence, uint64_t iid);

void tp_perfetto_callstacks_deinit(struct tp_perfetto_callstacks *callstacks);

#endif
