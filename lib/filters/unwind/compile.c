#include "filters/unwind/compile.h"

#include <dwarf.h>

/* libdw describes everything as an expression, and builds the simple ones in this much room. */
enum { SIMPLE_OPS = 3 };

static const void *share(struct tp_interner *store, const void *bytes, size_t size)
{
    return tp_interned(store, tp_intern(store, bytes, size));
}

static const struct tp_expression *share_expression(struct tp_interner *store, const Dwarf_Op *ops,
                                                    size_t count)
{
    /* Field by field, so that no padding byte is left undefined for the hash. */
    Dwarf_Op *copy = tp_alloc(count, sizeof *copy);
    struct tp_expression expression = {.count = count};

    for (size_t i = 0; i < count; i++) {
        copy[i].atom = ops[i].atom;
        copy[i].number = ops[i].number;
        copy[i].number2 = ops[i].number2;
        copy[i].offset = ops[i].offset;
    }
    expression.ops = share(store, copy, count * sizeof *copy);
    free(copy);
    return share(store, &expression, sizeof expression);
}

static bool fits_offset(Dwarf_Word number)
{
    return (int64_t)number == (int32_t)number;
}

static bool compile_cfa(Dwarf_Frame *frame, const struct tp_machine *machine,
                        struct tp_interner *store, struct tp_rule *rule)
{
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
        return false;
    if (count > 1 || ops[0].atom != DW_OP_bregx || !fits_offset(ops[0].number2)) {
        rule->cfa_expression = share_expression(store, ops, count);
        return true;
    }
    rule->cfa_register = (uint8_t)ops[0].number;
    rule->cfa_offset = (int32_t)ops[0].number2;
    return ops[0].number < machine->register_count;
}

static struct tp_saved_register compile_saved(struct tp_interner *store, unsigned number,
                                              const Dwarf_Op *ops, size_t count)
{
    struct tp_saved_register saved = {.number = number};
    bool starts_at_cfa = ops[0].atom == DW_OP_call_frame_cfa;

    if (starts_at_cfa && count == 2 && ops[1].atom == DW_OP_plus_uconst &&
        fits_offset(ops[1].number))
        saved.offset = (int32_t)ops[1].number;
    else if (!starts_at_cfa || count > 1)
        saved.expression = share_expression(store, ops, count);
    return saved;
}

/* The stack pointer's default, which every step applies anyway. */
static bool is_cfa_itself(const Dwarf_Op *ops, size_t count)
{
    return count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_stack_value;
}

static void compile_registers(Dwarf_Frame *frame, const struct tp_machine *machine,
                              struct tp_interner *store, struct tp_rule *rule)
{
    struct tp_saved_register saved[TP_MAX_REGISTERS];

    for (unsigned number = 0; number < machine->register_count; number++) {
        Dwarf_Op room[SIMPLE_OPS] = {0};
        Dwarf_Op *ops;
        size_t count;

        if (dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0)
            continue;

        /* No operations mean "undefined" if `ops` is set, and "unchanged" if not. libdw 0.188 calls
         * an untouched rbx undefined, so "undefined" is trusted only for the return address. */
        if (count == 0) {
            rule->is_outermost |= number == rule->return_register && ops != NULL;
            continue;
        }
        if (number == machine->stack_pointer && is_cfa_itself(ops, count))
            continue;
        saved[rule->saved_count++] = compile_saved(store, number, ops, count);
    }
    if (rule->saved_count > 0)
        rule->saved = share(store, saved, rule->saved_count * sizeof *saved);
}

const struct tp_rule *tp_compile_rule(Dwarf_Frame *frame, const struct tp_machine *machine,
                                      struct tp_interner *store)
{
    struct tp_rule rule = {0};
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);

    if (return_register < 0 || return_register >= machine->register_count ||
        !compile_cfa(frame, machine, store, &rule))
        return NULL;
    rule.return_register = (uint8_t)return_register;
    compile_registers(frame, machine, store, &rule);
    tp_find_plain_offsets(&rule, machine);
    return share(store, &rule, sizeof rule);
}
