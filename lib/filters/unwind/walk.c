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

struct walk {
    struct tp_walker *walker;
    struct tp_registers *registers;
    struct tp_stack_copy stack;
    struct position position;
    size_t most_frames;

    /* The frames of an earlier walk that this one has not passed yet. */
    const struct tp_walked_frame *earlier;
    size_t earlier_count;

    /* A quick walk restores only the pc, the stack pointer and the frame pointer where it can. */
    bool is_quick;
    bool lacks_registers;
    bool needs_registers; /* it has stopped at a rule that may need the others */
};

static void note_registers(struct walk *walk)
{
    const struct tp_machine *machine = walk->walker->machine;
    struct tp_walked_frame *frame = &walk->position.frame;

    frame->stack_pointer = walk->registers->values[machine->stack_pointer];
    frame->frame_pointer = walk->registers->values[machine->frame_pointer];
    frame->is_repeatable = frame->follows_call && !walk->position.site.must_be_asked &&
                           tp_register_is_known(walk->registers, machine->stack_pointer) &&
                           tp_register_is_known(walk->registers, machine->frame_pointer);
}

static bool holds(const struct tp_stack_copy *stack, uint64_t slot, uint64_t expected)
{
    uint64_t value;

    return tp_read_stack(stack, slot, &value) && value == expected;
}

/* Tells whether the step from an earlier frame to the one after it would go the same way now. */
static bool step_repeats(const struct tp_stack_copy *stack, const struct tp_walked_frame *callee)
{
    const struct tp_walked_frame *caller = callee + 1;

    return caller->is_repeatable && callee->slots.pc != 0 &&
           holds(stack, callee->slots.pc, caller->pc) &&
           (callee->slots.frame_pointer == 0 ||
            holds(stack, callee->slots.frame_pointer, caller->frame_pointer));
}

/* Returns how many steps of the earlier walk, from the current frame on, still hold. */
static size_t count_repeated_steps(struct walk *walk)
{
    const struct tp_walked_frame *frame = &walk->position.frame;
    size_t count = 0;

    while (walk->earlier_count > 0 && walk->earlier->stack_pointer < frame->stack_pointer) {
        walk->earlier++;
        walk->earlier_count--;
    }
    if (walk->earlier_count == 0 || !frame->is_repeatable || !walk->earlier->is_repeatable ||
        walk->earlier->stack_pointer != frame->stack_pointer || walk->earlier->pc != frame->pc ||
        walk->earlier->frame_pointer != frame->frame_pointer)
        return 0;

    size_t most = TP_MIN(walk->earlier_count, walk->most_frames - walk->walker->frames.count) - 1;

    while (count < most && step_repeats(&walk->stack, &walk->earlier[count]))
        count++;
    return count;
}

static void keep_only(struct walk *walk, uint64_t pc, uint64_t stack_pointer,
                      uint64_t frame_pointer)
{
    const struct tp_machine *machine = walk->walker->machine;

    walk->registers->known = 0;
    tp_set_register(walk->registers, machine->pc, pc);
    tp_set_register(walk->registers, machine->stack_pointer, stack_pointer);
    tp_set_register(walk->registers, machine->frame_pointer, frame_pointer);
    walk->lacks_registers = true;
}

static void reuse_steps(struct walk *walk, size_t count)
{
    tp_walked_frames *frames = &walk->walker->frames;
    struct tp_walked_frame reached = walk->earlier[count];

    TP_RESERVE(frames, frames->count + count);
    memcpy(frames->items + frames->count, walk->earlier, count * sizeof *frames->items);
    frames->count += count;
    walk->earlier += count;
    walk->earlier_count -= count;

    walk->position = (struct position){.frame = reached, .site = find_frame(walk->walker, reached)};
    keep_only(walk, reached.pc, reached.stack_pointer, reached.frame_pointer);
}

/* Steps to the caller by reading just its pc and frame pointer from the stack. Returns false, and
 * changes nothing, if that is not enough. */
static bool step_by_slots(struct walk *walk, const struct tp_rule *rule,
                          struct tp_caller_slots slots)
{
    const struct tp_machine *machine = walk->walker->machine;
    struct tp_registers *registers = walk->registers;
    uint64_t frame_pointer = registers->values[machine->frame_pointer];
    uint64_t pc;

    if (!tp_register_is_known(registers, machine->frame_pointer) ||
        !tp_register_is_known(registers, rule->cfa_register) || slots.pc == 0 ||
        !tp_read_stack(&walk->stack, slots.pc, &pc) ||
        (slots.frame_pointer != 0 &&
         !tp_read_stack(&walk->stack, slots.frame_pointer, &frame_pointer)))
        return false;
    keep_only(walk, pc, slots.pc - rule->pc_offset, frame_pointer);
    return true;
}

/* Adds the current frame to the walk, and gives the registers their values in its caller. */
static enum tp_step leave_frame(struct walk *walk)
{
    const struct tp_machine *machine = walk->walker->machine;
    const struct tp_rule *rule = walk->position.site.rule;
    struct tp_walked_frame *frame = &walk->position.frame;

    frame->slots = tp_caller_slots(rule, machine, walk->registers);
    TP_PUSH(&walk->walker->frames, *frame);
    if (walk->is_quick && rule != NULL && !walk->position.is_arm64_trampoline &&
        step_by_slots(walk, rule, frame->slots))
        return TP_STEP_DONE;
    if (walk->lacks_registers && rule != NULL && !rule->is_outermost && frame->slots.pc == 0) {
        walk->needs_registers = true;
        return TP_STEP_FAILED;
    }

    enum tp_step step = step_out(machine, &walk->position, &walk->stack, walk->registers);

    walk->needs_registers = walk->lacks_registers && rule != NULL && step == TP_STEP_FAILED;
    return step;
}

static enum tp_walk_end walk_outward(struct walk *walk, const uint8_t *stack_bytes,
                                     size_t stack_size)
{
    struct tp_walker *walker = walk->walker;
    struct position *position = &walk->position;
    const uint64_t *pc = &walk->registers->values[walker->machine->pc];
    const uint64_t *sp = &walk->registers->values[walker->machine->stack_pointer];

    /* Each frame needs a word of the copied stack, unless its return address is in a register. */
    walk->most_frames = stack_size / TP_WORD_BYTES + 2;
    walk->stack = (struct tp_stack_copy){.address = *sp, .bytes = stack_bytes, .size = stack_size};
    position->frame.pc = *pc;
    position->site = find_frame(walker, position->frame);
    walker->frames.count = 0;
    for (;;) {
        note_registers(walk);

        size_t repeated = count_repeated_steps(walk);

        if (repeated > 0)
            reuse_steps(walk, repeated);

        enum tp_walk_end failure = position->site.rule ? TP_WALK_BAD_RULE : TP_WALK_NO_RULE;
        enum tp_step step = leave_frame(walk);

        if (step == TP_STEP_OUTERMOST || (step == TP_STEP_DONE && *pc == 0))
            return TP_WALK_COMPLETE;
        if (step == TP_STEP_PAST_COPY)
            return TP_WALK_PAST_COPY;
        if (step == TP_STEP_FAILED ||
            !moved_outward(position, position->frame.stack_pointer, *sp) ||
            walker->frames.count == walk->most_frames)
            return failure;
        move_to_caller(walker, position, *pc);
        if (!position->site.is_mapped)
            return failure;
    }
}

enum tp_walk_end tp_walk_stack(struct tp_walker *walker, struct tp_registers *registers,
                               const uint8_t *stack_bytes, size_t stack_size)
{
    struct walk walk = {.walker = walker, .registers = registers};

    return walk_outward(&walk, stack_bytes, stack_size);
}

enum tp_walk_end tp_walk_stack_again(struct tp_walker *walker, const tp_walked_frames *earlier,
                                     const struct tp_registers *registers,
                                     const uint8_t *stack_bytes, size_t stack_size)
{
    struct tp_registers current = *registers;
    struct walk walk = {.walker = walker,
                        .registers = &current,
                        .earlier = earlier->items,
                        .earlier_count = earlier->count,
                        .is_quick = true};
    enum tp_walk_end end = walk_outward(&walk, stack_bytes, stack_size);

    if (!walk.needs_registers)
        return end;
    current = *registers;
    return tp_walk_stack(walker, &current, stack_bytes, stack_size);
}
