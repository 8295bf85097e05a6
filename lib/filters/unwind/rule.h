/* A rule turns the registers at one address into those of the caller.
 *
 * It is one row of DWARF's call frame information, less the registers that do not change. The
 * canonical frame address (CFA) is the caller's stack pointer, and most registers that a function
 * has saved lie at a fixed offset from it. */
#ifndef TP_FILTERS_UNWIND_RULE_H
#define TP_FILTERS_UNWIND_RULE_H

#include "filters/unwind/expression.h"

/* Where the caller's value of a register is: at CFA + offset, unless there is an expression. */
struct tp_saved_register {
    uint32_t number;
    int32_t offset;
    const struct tp_expression *expression;
};

struct tp_rule {
    const struct tp_expression *cfa_expression; /* NULL if the CFA is a register plus an offset */
    int32_t cfa_offset;
    uint8_t cfa_register;
    uint8_t return_register; /* holds the caller's pc, once the saved registers are restored */
    bool is_outermost;       /* the function has no caller */
    bool is_signal_frame;    /* the caller did not call: it was interrupted */

    /* Nearly every rule finds the CFA from the stack pointer or the frame pointer, and has the
     * caller's pc and frame pointer at offsets from it. Such a step needs no other register. */
    int32_t pc_offset;            /* 0 if this is not such a rule */
    int32_t frame_pointer_offset; /* 0 if the caller has the same */

    size_t saved_count;
    const struct tp_saved_register *saved;
};

/* These replace *registers with the caller's. After any other result than TP_STEP_DONE they hold
 * nothing of use. */
enum tp_step tp_step_by_rule(const struct tp_rule *rule, const struct tp_machine *machine,
                             const struct tp_stack_copy *stack, struct tp_registers *registers);
enum tp_step tp_step_by_frame_pointer(const struct tp_machine *machine,
                                      const struct tp_stack_copy *stack,
                                      struct tp_registers *registers);

/* The addresses on the stack from which a step takes the caller's pc and frame pointer. */
struct tp_caller_slots {
    uint64_t pc;            /* 0 if the step depends on more than these two words */
    uint64_t frame_pointer; /* 0 if the caller has the same */
};

/* Gives the slots of a step that needs no registers but the stack pointer and the frame pointer.
 * With no `rule`, it is a step by frame pointer. */
static inline struct tp_caller_slots tp_caller_slots(const struct tp_rule *rule,
                                                     const struct tp_machine *machine,
                                                     const struct tp_registers *registers)
{
    if (rule == NULL) {
        uint64_t record = registers->values[machine->frame_pointer];

        return (struct tp_caller_slots){.pc = record + TP_WORD_BYTES, .frame_pointer = record};
    }
    if (rule->pc_offset == 0)
        return (struct tp_caller_slots){0};

    uint64_t cfa = registers->values[rule->cfa_register] + rule->cfa_offset;

    return (struct tp_caller_slots){
        .pc = cfa + rule->pc_offset,
        .frame_pointer = rule->frame_pointer_offset != 0 ? cfa + rule->frame_pointer_offset : 0};
}

/* Sets the two offsets of a rule that has the rest. */
void tp_find_plain_offsets(struct tp_rule *rule, const struct tp_machine *machine);

/* The rule at a function's first instruction, and so in a stub that only jumps. */
const struct tp_rule *tp_entry_rule(const struct tp_machine *machine);

/* The step over the frame that arm64 Linux builds for a signal handler. */
enum tp_step tp_step_over_arm64_signal(const struct tp_stack_copy *stack,
                                       struct tp_registers *registers);

#endif
