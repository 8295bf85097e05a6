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

/* Set the first two fields and zero the rest. */
struct tp_perfetto_callstacks {
    const struct tp_perfetto_owners *owners;
    struct tp_losses *losses;

    struct tp_perfetto_late_names late_names;
    struct tp_interner strings;
    struct tp_interner mappings;
    struct tp_interner frames;
    struct tp_interner stacks; /* each is a list of ids in `frames`, leaf first */
    struct tp_buffer text;
    TP_VEC(uint32_t) frame_ids;

    struct tp_map written_numbers; /* by process and frame: an index in `written`, plus 1 */
    TP_VEC(struct tp_named_frame) written;
    struct tp_named_stack named_stack;
};

/* Returns a stack, or 0 with a loss counted if it is empty or any part of it is missing. */
uint32_t tp_perfetto_resolve_callstack(struct tp_perfetto_callstacks *callstacks,
                                       const struct tp_perfetto_sequence *sequence, uint64_t iid);

/* After the last packet: gives a sample its stack, which may be 0, and writes the frames that are
 * new to the track `process`. */
void tp_perfetto_set_stack(struct tp_perfetto_callstacks *callstacks, uint32_t stack,
                           uint32_t process, struct tp_raw_sample *sample, struct tp_writer *out);

void tp_perfetto_callstacks_deinit(struct tp_perfetto_callstacks *callstacks);

#endif
