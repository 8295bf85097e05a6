#include "filters/unwind/walk.h"

/* One frame, and what the walk knows of it. */
struct position {
    struct tp_walked_frame frame;
    struct tp_code_site site;
    bool is_arm64_trampoline;
};

static struct tp_code_site find_frame(const struct tp_walker *walker, struct tp_walked_frame frame)
{
    return walker->find_code(walker->context, frame.pc - frame.follows_call);
}

/* arm64's pointer authentication signs a return address in the bits above the address space. No
 * recording says how wide that is, so this tries the widths that Linux offers until it finds code.
 */
static void strip_signature(const struct tp_walker *walker, struct position *caller)
{
    static const unsigned address_widths[] = {52, 48, 47, 42, 39, 36};

    for (size_t i = 0; i < TP_COUNT_OF(address_widths) && !caller->site.is_mapped; i++) {
        caller->frame.pc &= ((uint64_t)1 << address_widths[i]) - 1;
        caller->site = find_frame(walker, caller->frame);
    }
}

static bool is_signal_frame(const struct position *position)
{
    return position->is_arm64_trampoline ||
           (position->site.rule != NULL && position->site.rule->is_signal_frame);
}

static void move_to_caller(const struct tp_walker *walker, struct position *position, uint64_t pc)
{
    bool callee_is_vdso = position->site.is_vdso;

    position->frame.pc = pc;
    position->frame.follows_call = !is_signal_frame(position);
    position->site = find_frame(walker, position->frame);
    position->is_arm64_trampoline = false;
    if (walker->machine == &tp_arm64 && position->frame.follows_call) {
        strip_signature(walker, position);

        /* The kernel's signal trampoline has no rule. It is the only way to return into the vdso
         * from outside, as the vdso calls nothing else. */
        position->is_arm64_trampoline = position->site.is_vdso && !callee_is_vdso;
    }
    /* A handler returns to the first instruction of a trampoline, which never called it. */
    if (is_signal_frame(position))
        position->frame.follows_call = false;
}

static enum tp_step step_out(const struct tp_machine *machine, const struct position *position,
                             const struct tp_stack_copy *stack, struct tp_registers *registers)
{
    if (position->is_arm64_trampoline && tp_register_is_known(registers, machine->stack_pointer))
        return tp_step_over_arm64_signal(stack, registers);
    if (position->site.rule != NULL)
        return tp_step_by_rule(position->site.rule, machine, stack, registers);
    return tp_step_by_frame_pointer(machine, stack, registers);
}

/* A caller's frame lies above its callee's. But a function that was interrupted may have no frame
 * yet, and a signal handler may have a stack of its own. */
static bool moved_outward(const struct position *callee, uint64_t callee_sp, uint64_t caller_sp)
{
    return caller_sp > callee_sp || is_signal_frame(callee) ||
           (caller_sp == callee_sp && !callee->frame.follows_call);
}

enum tp_walk_end tp_walk_stack(struct tp_walker *walker, struct tp_registers *registers,
                               const uint8_t *stack_bytes, size_t stack_size)
{
    const struct tp_machine *machine = walker->machine;
    const uint64_t *pc = &registers->values[machine->pc];
    const uint64_t *sp = &registers->values[machine->stack_pointer];
    struct tp_stack_copy stack = {.address = *sp, .bytes = stack_bytes, .size = stack_size};
    struct position position = {.frame.pc = *pc};

    /* Each frame needs a word of the copied stack, unless its return address is in a register. */
    size_t most_frames = stack_size / TP_WORD_BYTES + 2;

    position.site = find_frame(walker, position.frame);
    walker->frames.count = 0;
    for (;;) {
        enum tp_walk_end failure = position.site.rule ? TP_WALK_BAD_RULE : TP_WALK_NO_RULE;
        uint64_t callee_sp = *sp;
        enum tp_step step = step_out(machine, &position, &stack, registers);

        TP_PUSH(&walker->frames, position.frame);
        if (step == TP_STEP_OUTERMOST || (step == TP_STEP_DONE && *pc == 0))
            return TP_WALK_COMPLETE;
        if (step == TP_STEP_PAST_COPY)
            return TP_WALK_PAST_COPY;
        if (step == TP_STEP_FAILED || !moved_outward(&position, callee_sp, *sp) ||
            walker->frames.count == most_frames)
            return failure;
        move_to_caller(walker, &position, *pc);
        if (!position.site.is_mapped)
            return failure;
    }
}
