/* The call stacks of samples.
 *
 * Interned ids last only until their sequence is cleared, and symbols come at the end of the file.
 * So a stack is first copied into tables for the whole trace, one entry for each distinct mapping,
 * frame and stack, and its rows are written later. */
#ifndef TP_SOURCES_PERFETTO_CALLSTACKS_H
#define TP_SOURCES_PERFETTO_CALLSTACKS_H

#include "sources/perfetto/late_names.h"
#include "sources/perfetto/owners.h"
#include "sources/perfetto/sequence.h"

/* Set the two pointers and zero the rest. */
struct tp_perfetto_callstacks {
    const struct tp_perfetto_owners *owners;
    struct tp_losses *losses;

    struct tp_perfetto_late_names late_names;
    struct tp_interner strings;
    struct tp_interner mappings;
    struct tp_interner frames;
    struct tp_interner stacks;
    struct tp_map written_indexes; /* by process and frame */
    TP_VEC(struct tp_perfetto_written_frame) written;

    struct tp_buffer text;
    TP_VEC(uint32_t) stack;
    TP_VEC(uint64_t) pcs;
    TP_VEC(uint64_t) frame_rows;
};

/* Returns a stack, or 0 with a loss counted if it is empty or any part of it is missing. */
uint32_t tp_perfetto_resolve_callstack(struct tp_perfetto_callstacks *callstacks,
                                       const struct tp_perfetto_sequence *sequence, uint64_t iid);

/* After the last packet: writes the frames that are new, and gives a sample its addresses and
 * frames, good until the next call. */
void tp_perfetto_write_callstack(struct tp_perfetto_callstacks *callstacks, uint32_t stack,
                                 uint32_t process, struct tp_raw_sample *sample,
                                 struct tp_writer *out);

void tp_perfetto_callstacks_deinit(struct tp_perfetto_callstacks *callstacks);

#endif
