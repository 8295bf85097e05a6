/* Builds the stack of a sample whose frames the input has already named, or placed in a binary. */
#ifndef TP_SOURCES_COMMON_NAMED_STACKS_H
#define TP_SOURCES_COMMON_NAMED_STACKS_H

#include "base/children.h"
#include "stream/records.h"

struct tp_named_frame {
    uint64_t pc;
    uint32_t row; /* the id of its `frame` row */
    bool in_kernel;
};

/* Holds the lists of one sample at a time. Zeroed is empty. */
struct tp_named_stack {
    TP_VEC(uint64_t) pcs;
    TP_VEC(uint64_t) rows;
};

/* Gives the sample a stack of `depth` frames. Then set each of them in turn, from the leaf on. */
static inline void tp_begin_named_stack(struct tp_named_stack *stack, struct tp_raw_sample *sample,
                                        size_t depth)
{
    TP_RESERVE(&stack->pcs, depth);
    TP_RESERVE(&stack->rows, depth);
    sample->pcs = (struct tp_numbers){stack->pcs.items, depth};
    sample->frames = (struct tp_numbers){stack->rows.items, depth};
}

static inline void tp_set_named_frame(struct tp_named_stack *stack, struct tp_raw_sample *sample,
                                      size_t index, struct tp_named_frame frame)
{
    stack->pcs.items[index] = frame.pc;
    stack->rows.items[index] = frame.row;
    sample->kernel_pcs += frame.in_kernel && sample->kernel_pcs == index;
}

static inline void tp_named_stack_deinit(struct tp_named_stack *stack)
{
    free(stack->pcs.items);
    free(stack->rows.items);
}

/* Returns the call site of `frame` below `parent`, writing it if it is new. This is for summed
 * profiles, where stacks seldom repeat and the cache of model/callsites.h would only cost time. */
static inline uint32_t tp_callsite_below(struct tp_children *callsites, uint32_t parent,
                                         uint32_t frame, struct tp_writer *out)
{
    uint32_t newest = callsites->newest;
    uint32_t callsite = tp_child(callsites, parent, frame);

    if (callsite > newest)
        tp_define_callsite(out, &(struct tp_callsite){.parent = parent, .frame = frame});
    return callsite;
}

#endif
