/* Stacks whose frames the input has already named, or placed in a binary.
 *
 * While parsing, turn each mapping, frame and stack into an id, which is small enough for an item
 * of the timeline. Their rows are written when a sample first uses them, once for each process. */
#ifndef TP_SOURCES_COMMON_NAMED_STACKS_H
#define TP_SOURCES_COMMON_NAMED_STACKS_H

#include "sources/common/threads.h"

/* These two are hashed as bytes, so they have no padding. Their strings must come from
 * tp_stack_string(). */
struct tp_named_mapping {
    const char *name;
    const char *build_id;
    uint64_t start;
    uint64_t end;
    uint64_t exact_offset;
    uint64_t start_offset;
    uint64_t load_bias;
    uint64_t in_kernel; /* 0 or 1 */
};

struct tp_named_frame {
    const char *name;
    const char *file;
    uint64_t rel_pc;
    uint64_t mapping; /* 0 if none */
    uint32_t line;
    enum tp_frame_type type;
};

/* Set `threads` and zero the rest. */
struct tp_named_stacks {
    const struct tp_threads *threads;

    /* Optional, for symbols that come after the samples: edits a frame just before it is written.
     */
    void (*rename)(void *context, struct tp_frame *frame, const struct tp_mapping *mapping,
                   uint32_t process);
    void *context;

    struct tp_interner strings;
    struct tp_interner mappings;
    struct tp_interner frames;
    struct tp_interner stacks;
    struct tp_map written_indexes; /* by process and frame */
    TP_VEC(struct tp_written_frame) written;
    TP_VEC(uint64_t) pcs;
    TP_VEC(uint64_t) frame_rows;
};

const char *tp_stack_string(struct tp_named_stacks *stacks, const char *text);

/* These return ids from 1, equal for equal arguments. A stack's frames go leaf first. */
uint32_t tp_add_named_mapping(struct tp_named_stacks *stacks, struct tp_named_mapping mapping);
uint32_t tp_add_named_frame(struct tp_named_stacks *stacks, struct tp_named_frame frame);
uint32_t tp_add_named_stack(struct tp_named_stacks *stacks, const uint32_t *frames, size_t depth);

/* Writes the frames that are new to the track `process`, and gives the sample its addresses and
 * frames, which are good until the next call. */
void tp_set_sample_stack(struct tp_named_stacks *stacks, uint32_t stack, uint32_t process,
                         struct tp_raw_sample *sample, struct tp_writer *out);

/* The same, for a source that writes each sample at once and so need not keep its stack. */
void tp_set_sample_frames(struct tp_named_stacks *stacks, const uint32_t *frames, size_t depth,
                          uint32_t process, struct tp_raw_sample *sample, struct tp_writer *out);

void tp_named_stacks_deinit(struct tp_named_stacks *stacks);

#endif
