/* The call stacks of samples.
 *
 * Interned ids are valid only until their sequence is cleared, and symbols come at the end of the
 * file. So each stack is copied when a sample uses it, and its frames are named when it is
 * written. */
#ifndef TP_SOURCES_PERFETTO_CALLSTACKS_H
#define TP_SOURCES_PERFETTO_CALLSTACKS_H

#include "sources/common/named_stacks.h"
#include "sources/perfetto/sequence.h"
#include "sources/perfetto/symbols.h"
#include "sources/perfetto/tracks.h"

/* Set the first two fields and zero the rest. */
struct tp_perfetto_callstacks {
    const struct tp_perfetto_tracks *tracks;
    struct tp_losses *losses;

    struct tp_perfetto_symbols symbols;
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

/* Returns the id of a stack. If the stack is empty or incomplete, returns 0 and counts a loss. */
uint32_t tp_perfetto_resolve_callstack(struct tp_perfetto_callstacks *callstacks,
                                       const struct tp_perfetto_sequence *sequence, uint64_t iid);

/* After the last packet: gives a sample its stack, which may be 0, and writes the frames that are
 * new to the track `process`. */
void tp_perfetto_set_stack(struct tp_perfetto_callstacks *callstacks, uint32_t stack,
                           uint32_t process, struct tp_raw_sample *sample, struct tp_writer *out);

void tp_perfetto_callstacks_deinit(struct tp_perfetto_callstacks *callstacks);

#endif
