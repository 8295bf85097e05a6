#include "filters/unwind/rule.h"

#include "base/compiler.h"

enum {
    /* The caller's frame pointer, then the return address. */
    FRAME_RECORD_BYTES = 2 * TP_WORD_BYTES,
    USUAL_STACK_LIMIT = 8 << 20,
};

/* A step by frame pointer leaves arm64's stack pointer unknown, since a frame record can lie
 * anywhere in its frame. But the rule says where this function keeps its own record. */
static enum tp_step find_cfa_from_record(const struct tp_rule *rule,
                                         const struct tp_machine *machine,
                                         const struct tp_registers *registers, uint64_t *cfa)
{
    if (!tp_register_is_known(registers, machine->frame_pointer))
        return TP_STEP_FAILED;
    for (size_t i = 0; i < rule->saved_count; i++) {
        const struct tp_saved_register *saved = &rule->saved[i];

        if (saved->number == machine->frame_pointer && saved->expression == NULL) {
            *cfa = registers->values[machine->frame_pointer] - saved->offset;
            return TP_STEP_DONE;
        }
    }
    return TP_STEP_FAILED;
}

static enum tp_step find_cfa(const struct tp_rule *rule, const struct tp_machine *machine,
                             const struct tp_stack_copy *stack,
                             const struct tp_registers *registers, uint64_t *cfa)
{
    if (rule->cfa_expression != NULL)
        return tp_evaluate(rule->cfa_expression, stack, registers, 0, cfa);
    if (tp_register_is_known(registers, rule->cfa_register)) {
        *cfa = registers->values[rule->cfa_register] + rule->cfa_offset;
        return TP_STEP_DONE;
    }
    if (rule->cfa_register == machine->stack_pointer)
        return find_cfa_from_record(rule, machine, registers, cfa);
    return TP_STEP_FAILED;
}

static enum tp_step restore(const struct tp_saved_register *saved,
                            const struct tp_stack_copy *stack, const struct tp_registers *callee,
                            uint64_t cfa, uint64_t *value)
{
    uint64_t slot = cfa + saved->offset;

    if (saved->expression != NULL) {
        enum tp_step step = tp_evaluate(saved->expression, stack, callee, cfa, &slot);

        *value = slot;
        if (step != TP_STEP_DONE || !tp_gives_address(saved->expression))
            return step;
    }
    if (tp_read_stack(stack, slot, value))
        return TP_STEP_DONE;
    if (slot >= stack->address)
        return TP_STEP_PAST_COPY;

    /* Compilers leave a slot in the rule after an epilogue has popped it. It then lies below the
     * stack pointer, and the register has its value back. */
    *value = callee->values[saved->number];
    return tp_register_is_known(callee, saved->number) ? TP_STEP_DONE : TP_STEP_FAILED;
}

enum tp_step tp_step_by_rule(const struct tp_rule *rule, const struct tp_machine *machine,
                             const struct tp_stack_copy *stack, struct tp_registers *registers)
{
    uint64_t values[TP_MAX_REGISTERS];
    enum tp_step steps[TP_MAX_REGISTERS];
    uint64_t cfa;
    enum tp_step step;

    if (rule->is_outermost)
        return TP_STEP_OUTERMOST;
    step = find_cfa(rule, machine, stack, registers, &cfa);
    if (step != TP_STEP_DONE)
        return step;

    /* Every expression sees the callee's registers, so none changes until all are found. */
    for (size_t i = 0; i < rule->saved_count; i++)
        steps[i] = restore(&rule->saved[i], stack, registers, cfa, &values[i]);
    tp_set_register(registers, machine->stack_pointer, cfa);
    for (size_t i = 0; i < rule->saved_count; i++) {
        if (steps[i] == TP_STEP_DONE)
            tp_set_register(registers, rule->saved[i].number, values[i]);
        else if (rule->saved[i].number == rule->return_register)
            return steps[i];
        else
            tp_forget_register(registers, rule->saved[i].number);
    }
    if (!tp_register_is_known(registers, rule->return_register))
        return TP_STEP_FAILED;
    tp_set_register(registers, machine->pc, registers->values[rule->return_register]);
    return TP_STEP_DONE;
}

enum tp_step tp_step_by_frame_pointer(const struct tp_machine *machine,
                                      const struct tp_stack_copy *stack,
                                      struct tp_registers *registers)
{
    uint64_t record = registers->values[machine->frame_pointer];
    uint64_t floor = registers->values[machine->stack_pointer];
    uint64_t caller_record;
    uint64_t return_address;

    if (!tp_register_is_known(registers, machine->frame_pointer) || record < floor ||
        record - floor > USUAL_STACK_LIMIT || record % TP_WORD_BYTES != 0)
        return TP_STEP_FAILED;
    if (!tp_read_stack(stack, record, &caller_record) ||
        !tp_read_stack(stack, record + TP_WORD_BYTES, &return_address))
        return TP_STEP_PAST_COPY;

    tp_set_register(registers, machine->frame_pointer, caller_record);
    tp_set_register(registers, machine->pc, return_address);
    tp_set_register(registers, machine->stack_pointer, record + FRAME_RECORD_BYTES);
    if (machine->link_register != 0) {
        /* The value stays, as a lower bound. */
        tp_forget_register(registers, machine->stack_pointer);
        tp_forget_register(registers, machine->link_register);
    }
    return TP_STEP_DONE;
}

void tp_find_plain_offsets(struct tp_rule *rule, const struct tp_machine *machine)
{
    bool is_plain = !rule->is_outermost && rule->cfa_expression == NULL &&
                    (rule->cfa_register == machine->stack_pointer ||
                     rule->cfa_register == machine->frame_pointer);

    for (size_t i = 0; i < rule->saved_count; i++) {
        const struct tp_saved_register *saved = &rule->saved[i];

        if (saved->expression != NULL || saved->offset == 0 ||
            saved->number == machine->stack_pointer)
            is_plain = false;
        if (saved->number == rule->return_register)
            rule->pc_offset = saved->offset;
        if (saved->number == machine->frame_pointer)
            rule->frame_pointer_offset = saved->offset;
    }
    if (!is_plain)
        rule->pc_offset = 0;
}

const struct tp_rule *tp_entry_rule(const struct tp_machine *machine)
{
    static const struct tp_saved_register pushed_pc = {.number = TP_X86_64_RIP,
                                                       .offset = -TP_WORD_BYTES};
    static const struct tp_rule x86_64_rule = {.cfa_register = TP_X86_64_RSP,
                                               .cfa_offset = TP_WORD_BYTES,
                                               .return_register = TP_X86_64_RIP,
                                               .pc_offset = -TP_WORD_BYTES,
                                               .saved_count = 1,
                                               .saved = &pushed_pc};
    static const struct tp_rule arm64_rule = {.cfa_register = TP_ARM64_SP,
                                              .return_register = TP_ARM64_LR};

    return machine == &tp_arm64 ? &arm64_rule : &x86_64_rule;
}

enum tp_step tp_step_over_arm64_signal(const struct tp_stack_copy *stack,
                                       struct tp_registers *registers)
{
    /* The stack pointer points at a siginfo_t and a ucontext_t. The latter's machine context is a
     * fault address, then x0 to x30, sp and pc. */
    enum { SIGINFO_BYTES = 128, MACHINE_CONTEXT_OFFSET = 176, FAULT_ADDRESS_BYTES = 8 };
    uint64_t slot = registers->values[tp_arm64.stack_pointer] + SIGINFO_BYTES +
                    MACHINE_CONTEXT_OFFSET + FAULT_ADDRESS_BYTES;

    for (unsigned number = 0; number < tp_arm64.register_count; number++, slot += TP_WORD_BYTES) {
        uint64_t value;

        if (!tp_read_stack(stack, slot, &value))
            return TP_STEP_PAST_COPY;
        tp_set_register(registers, number, value);
    }
    return TP_STEP_DONE;
}
