#include "filters/unwind/expression.h"

#include <dwarf.h>

#include "base/compiler.h"
#include "base/limits.h"

enum {
    WORD_BITS = 64,
    BRANCH_BYTES = 3, /* a branch counts from its own end */
};

struct evaluation {
    const struct tp_expression *expression;
    const struct tp_stack_copy *stack;
    const struct tp_registers *registers;
    uint64_t cfa;

    size_t next; /* the index of the next operation */
    uint64_t operands[TP_MAX_UNWIND_OPERANDS];
    size_t depth;
    enum tp_step outcome; /* any fault sticks here, so it is checked once for each operation */
};

static void push(struct evaluation *state, uint64_t value)
{
    if (state->depth < TP_COUNT_OF(state->operands))
        state->operands[state->depth++] = value;
    else
        state->outcome = TP_STEP_FAILED;
}

static uint64_t peek(struct evaluation *state, uint64_t below_top)
{
    if (below_top < state->depth)
        return state->operands[state->depth - 1 - below_top];
    state->outcome = TP_STEP_FAILED;
    return 0;
}

static uint64_t pop(struct evaluation *state)
{
    uint64_t value = peek(state, 0);

    state->depth -= state->depth > 0;
    return value;
}

static void push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
    if (tp_register_is_known(state->registers, number))
        push(state, state->registers->values[number] + offset);
    else
        state->outcome = TP_STEP_FAILED;
}

static void dereference(struct evaluation *state, uint64_t size)
{
    uint64_t address = pop(state);
    uint64_t value;

    if (!tp_read_stack(state->stack, address, &value))
        state->outcome = address < state->stack->address ? TP_STEP_FAILED : TP_STEP_PAST_COPY;
    else
        push(state, size < TP_WORD_BYTES ? value & (((uint64_t)1 << size * 8) - 1) : value);
}

/* Moves the top operand below the `count` - 1 under it. */
static void rotate(struct evaluation *state, size_t count)
{
    uint64_t top = peek(state, 0);

    if (state->depth < count) {
        state->outcome = TP_STEP_FAILED;
        return;
    }
    for (size_t i = 1; i < count; i++)
        state->operands[state->depth - i] = state->operands[state->depth - i - 1];
    state->operands[state->depth - count] = top;
}

/* A target that starts no operation is the expression's end. */
static void branch(struct evaluation *state, const Dwarf_Op *op)
{
    uint64_t target = op->offset + BRANCH_BYTES + (int16_t)op->number;

    state->next = 0;
    while (state->next < state->expression->count &&
           state->expression->ops[state->next].offset != target)
        state->next++;
}

static uint64_t combine(struct evaluation *state, uint8_t atom, uint64_t a, uint64_t b)
{
    switch (atom) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < WORD_BITS ? a << b : 0;
    case DW_OP_shr:
        return b < WORD_BITS ? a >> b : 0;
    case DW_OP_shra:
        return (int64_t)a >> TP_MIN(b, WORD_BITS - 1);
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_lt:
        return (int64_t)a < (int64_t)b;
    case DW_OP_le:
        return (int64_t)a <= (int64_t)b;
    case DW_OP_gt:
        return (int64_t)a > (int64_t)b;
    case DW_OP_ge:
        return (int64_t)a >= (int64_t)b;
    default:
        state->outcome = TP_STEP_FAILED;
        return 0;
    }
}

/* Runs the operations that carry their operand in their code, and those that take two. */
static void execute_other(struct evaluation *state, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        push(state, op->atom - DW_OP_lit0);
    } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        push(state, op->number);
    } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        push_register(state, op->atom - DW_OP_breg0, op->number);
    } else {
        uint64_t right = pop(state);
        uint64_t left = pop(state);

        push(state, combine(state, op->atom, left, right));
    }
}

static void execute(struct evaluation *state, const Dwarf_Op *op)
{
    switch (op->atom) {
    case DW_OP_call_frame_cfa:
        push(state, state->cfa);
        break;
    case DW_OP_regx:
        push_register(state, op->number, 0);
        break;
    case DW_OP_bregx:
        push_register(state, op->number, op->number2);
        break;
    case DW_OP_plus_uconst:
        push(state, pop(state) + op->number);
        break;
    case DW_OP_neg:
        push(state, -pop(state));
        break;
    case DW_OP_not:
        push(state, ~pop(state));
        break;
    case DW_OP_deref:
        dereference(state, TP_WORD_BYTES);
        break;
    case DW_OP_deref_size:
        dereference(state, op->number);
        break;
    case DW_OP_dup:
        push(state, peek(state, 0));
        break;
    case DW_OP_over:
        push(state, peek(state, 1));
        break;
    case DW_OP_pick:
        push(state, peek(state, op->number));
        break;
    case DW_OP_drop:
        pop(state);
        break;
    case DW_OP_swap:
        rotate(state, 2);
        break;
    case DW_OP_rot:
        rotate(state, 3);
        break;
    case DW_OP_skip:
        branch(state, op);
        break;
    case DW_OP_bra:
        if (pop(state) != 0)
            branch(state, op);
        break;
    case DW_OP_nop:
    case DW_OP_stack_value:
        break;
    default:
        execute_other(state, op);
    }
}

enum tp_step tp_evaluate(const struct tp_expression *expression, const struct tp_stack_copy *stack,
                         const struct tp_registers *registers, uint64_t cfa, uint64_t *result)
{
    struct evaluation state = {
        .expression = expression, .stack = stack, .registers = registers, .cfa = cfa};

    for (size_t steps = 0; state.next < expression->count; steps++) {
        if (steps == TP_MAX_UNWIND_OPERATIONS)
            return TP_STEP_FAILED;
        execute(&state, &expression->ops[state.next++]);
        if (state.outcome != TP_STEP_DONE)
            return state.outcome;
    }
    *result = pop(&state);
    return state.outcome;
}

bool tp_gives_address(const struct tp_expression *expression)
{
    uint8_t last = expression->ops[expression->count - 1].atom;

    return last != DW_OP_stack_value && last != DW_OP_regx;
}
