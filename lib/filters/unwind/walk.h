/* Walks one sample's user stack from its registers to the outermost frame. */
#ifndef TP_FILTERS_UNWIND_WALK_H
#define TP_FILTERS_UNWIND_WALK_H

#include "base/memory.h"
#include "filters/unwind/rule.h"

/* What is known of the code at an address. */
struct tp_code_site {
    bool is_mapped;
    bool is_vdso;
    const struct tp_rule *rule; /* NULL if there is none: the frame pointer is tried */
};

struct tp_walked_frame {
    uint64_t pc;
    bool follows_call; /* `pc` is a return address, so the call is just before it */
};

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
    TP_VEC(struct tp_walked_frame) frames; /* of the latest walk, leaf first; at least one */
};

/* `registers` must hold the pc and the stack pointer, and are used up. */
enum tp_walk_end tp_walk_stack(struct tp_walker *walker, struct tp_registers *registers,
                               const uint8_t *stack_bytes, size_t stack_size);

#endif
