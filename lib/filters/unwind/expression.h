/* DWARF expressions, as libdw decodes those in call frame information. PLT stubs, signal
 * trampolines, functions that realign their stack and hand-written assembly have them. */
#ifndef TP_FILTERS_UNWIND_EXPRESSION_H
#define TP_FILTERS_UNWIND_EXPRESSION_H

#include <elfutils/libdw.h>
#include <string.h>

#include "filters/unwind/machine.h"

/* The bytes that were copied with a sample, from its stack pointer up. */
struct tp_stack_copy {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

/* Reads a word. Returns false if any of it lies outside the copy. */
static inline bool tp_read_stack(const struct tp_stack_copy *stack, uint64_t address,
                                 uint64_t *value)
{
    uint64_t offset = address - stack->address;

    if (offset > stack->size || stack->size - offset < sizeof *value)
        return false;
    memcpy(value, stack->bytes + offset, sizeof *value);
    return true;
}

struct tp_expression {
    const Dwarf_Op *ops;
    size_t count;
};

enum tp_step {
    TP_STEP_DONE,
    TP_STEP_OUTERMOST, /* there is no caller */
    TP_STEP_PAST_COPY, /* the caller's frame was not copied */
    TP_STEP_FAILED,    /* the rule needs what is not known, or makes no sense */
};

/* Gives the value that the expression leaves on top. It can read no memory but the stack's. */
enum tp_step tp_evaluate(const struct tp_expression *expression, const struct tp_stack_copy *stack,
                         const struct tp_registers *registers, uint64_t cfa, uint64_t *result);

/* Tells whether the result for a saved register is where its value lies, or the value itself. */
bool tp_gives_address(const struct tp_expression *expression);

#endif
