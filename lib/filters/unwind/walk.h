/* Walks one sample's user stack from its registers to the outermost frame. */
#ifndef TP_FILTERS_UNWIND_WALK_H
#define TP_FILTERS_UNWIND_WALK_H

#include "base/memory.h"
#include "filters/unwind/rule.h"

/* What is known of the code at an address. */
struct tp_code_site {
    bool is_mapped;
    bool is_vdso;
    bool must_be_asked;         /* not to be cached: it can change, or each use is counted */
    const struct tp_rule *rule; /* NULL if there is none: the frame pointer is tried */
};

struct tp_walked_frame {
    uint64_t pc;
    bool follows_call; /* `pc` is a return address, so the call is just before it */

    /* The rest lets a later walk reuse the step from this frame to its caller. */
    bool is_repeatable; /* the frame follows a call, and these registers and its site are certain */
    uint64_t stack_pointer;
    uint64_t frame_pointer;
    struct tp_caller_slots slots;
};

typedef TP_VEC(struct tp_walked_frame) tp_walked_frames;

enum tp_walk_end {
    TP_WALK_COMPLETE,
    TP_WALK_PAST_COPY, /* the stack goes on beyond the copied bytes */
    TP_WALK_NO_RULE,   /* there is neither a rule nor a usable frame pointer */
    TP_WALK_BAD_RULE,  /* a rule failed, or led to no code or to no outer frame */
};

/* Set the first three fields and zero the rest. The owner frees `frames.items`. */
struct tp_walker {
    const struct tp_machine *machine;
    struct tp_code_site (*find_code)(void *context, uint64_t address);
    void *context;
    tp_walked_frames frames; /* of the latest walk, leaf first; at least one */
};

/* `registers` must hold the pc and the stack pointer, and are used up. */
enum tp_walk_end tp_walk_stack(struct tp_walker *walker, struct tp_registers *registers,
                               const uint8_t *stack_bytes, size_t stack_size);

/* Gives the same result sooner. It restores only the registers that it needs, and takes frames from
 * an `earlier` walk wherever the words that gave them are still on the stack. That walk must have
 * had the same machine and the same code. */
enum tp_walk_end tp_walk_stack_again(struct tp_walker *walker, const tp_walked_frames *earlier,
                                     const struct tp_registers *registers,
                                     const uint8_t *stack_bytes, size_t stack_size);

#endif
