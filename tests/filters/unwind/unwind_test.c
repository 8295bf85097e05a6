/* Expressions and walks that compilers seldom or never produce. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dwarf.h>

#include "filters/unwind/expression.h"
#include "filters/unwind/walk.h"

enum { STACK = 0x7000, CODE = 0x400000, CODE_END = 0x500000, RSP = 7, RIP = 16 };

static enum tp_step evaluate(const Dwarf_Op *ops, size_t count, uint64_t rip, uint64_t *result)
{
    static const uint64_t words[] = {0x1122334455667788, 42};
    struct tp_stack_copy stack = {STACK, (const uint8_t *)words, sizeof words};
    struct tp_expression expression = {ops, count};
    struct tp_registers registers = {0};

    tp_set_register(&registers, RSP, STACK);
    tp_set_register(&registers, RIP, rip);
    return tp_evaluate(&expression, &stack, &registers, 0, result);
}

#define OP(code, ...)                                                                              \
    {                                                                                              \
        .atom = DW_OP_##code, __VA_ARGS__                                                          \
    }
#define EVALUATE(result, ...)                                                                      \
    evaluate((Dwarf_Op[]){__VA_ARGS__}, sizeof((Dwarf_Op[]){__VA_ARGS__}) / sizeof(Dwarf_Op), 0,   \
             result)
#define ASSERT_GIVES(expected, ...)                                                                \
    (assert_int_equal(EVALUATE(&result, __VA_ARGS__), TP_STEP_DONE),                               \
     assert_int_equal(result, expected))

/* A stub is 16 bytes, and has pushed a word from its byte 11 on. */
static void plt_expression_follows_the_push(TP_UNUSED void **state)
{
    static const Dwarf_Op plt[] = {OP(breg7, .number = 8),
                                   OP(breg16),
                                   OP(lit15),
                                   OP(and),
                                   OP(lit11),
                                   OP(ge),
                                   OP(lit3),
                                   OP(shl),
                                   OP(plus)};
    uint64_t cfa;

    for (unsigned byte = 0; byte < 16; byte++) {
        assert_int_equal(evaluate(plt, TP_COUNT_OF(plt), CODE + byte, &cfa), TP_STEP_DONE);
        assert_int_equal(cfa, STACK + (byte < 11 ? 8 : 16));
    }
}

static void operations_mean_what_dwarf_says(TP_UNUSED void **state)
{
    uint64_t result;

    ASSERT_GIVES(42, OP(breg7, .number = 8), OP(deref));
    ASSERT_GIVES(0x7788, OP(breg7), OP(deref_size, .number = 2));
    ASSERT_GIVES(2, OP(lit5), OP(lit7), OP(swap), OP(minus));
    ASSERT_GIVES(2, OP(lit1), OP(lit2), OP(lit3), OP(rot));
    ASSERT_GIVES(3, OP(lit1), OP(lit2), OP(lit3), OP(rot), OP(pick, .number = 2));
    ASSERT_GIVES(-2, OP(lit8), OP(neg), OP(lit2), OP(shra));
    ASSERT_GIVES(1, OP(const1s, .number = -1), OP(lit0), OP(lt));
    ASSERT_GIVES(9, OP(lit9, .offset = 0), OP(lit1, .offset = 1), OP(bra, .number = 1, .offset = 2),
                 OP(lit4, .offset = 5), OP(nop, .offset = 6));
}

static void faulty_expressions_end(TP_UNUSED void **state)
{
    uint64_t result;

    assert_int_equal(EVALUATE(&result, OP(skip, .number = -3)), TP_STEP_FAILED);
    assert_int_equal(EVALUATE(&result, OP(lit1), OP(skip, .number = -4, .offset = 1)),
                     TP_STEP_FAILED);
    assert_int_equal(EVALUATE(&result, OP(lit1), OP(plus)), TP_STEP_FAILED);
    assert_int_equal(EVALUATE(&result, OP(breg3)), TP_STEP_FAILED);
    assert_int_equal(EVALUATE(&result, OP(bregx, .number = 1000)), TP_STEP_FAILED);
    assert_int_equal(EVALUATE(&result, OP(breg7, .number = 9), OP(deref)), TP_STEP_PAST_COPY);
}

/* All code has the rule that is the context. */
static struct tp_code_site find_code(void *context, uint64_t address)
{
    return (struct tp_code_site){.is_mapped = address >= CODE && address < CODE_END,
                                 .rule = context};
}

static size_t walk(const struct tp_machine *machine, struct tp_rule *rule, const uint64_t *words,
                   size_t count, enum tp_walk_end expected, uint64_t *last_pc)
{
    struct tp_walker walker = {.machine = machine, .find_code = find_code, .context = rule};
    struct tp_registers registers = {0};

    tp_set_register(&registers, machine->pc, CODE + 1);
    tp_set_register(&registers, machine->stack_pointer, STACK);
    tp_set_register(&registers, machine->frame_pointer, STACK);
    assert_int_equal(tp_walk_stack(&walker, &registers, (const uint8_t *)words, count * 8),
                     expected);
    *last_pc = TP_LAST(&walker.frames).pc;
    free(walker.frames.items);
    return walker.frames.count;
}

static void frame_pointer_chains_end(TP_UNUSED void **state)
{
    const uint64_t whole[] = {STACK + 16, CODE + 2, 0, 0};
    const uint64_t circle[] = {STACK, CODE + 2};
    const uint64_t junk[] = {STACK + 16, CODE + 2, STACK + 32, 12345};
    uint64_t pc;

    assert_int_equal(walk(&tp_x86_64, NULL, whole, 4, TP_WALK_COMPLETE, &pc), 2);
    assert_int_equal(walk(&tp_x86_64, NULL, whole, 3, TP_WALK_PAST_COPY, &pc), 2);
    assert_int_equal(walk(&tp_x86_64, NULL, whole, 2, TP_WALK_PAST_COPY, &pc), 2);
    assert_int_equal(walk(&tp_x86_64, NULL, circle, 2, TP_WALK_NO_RULE, &pc), 2);
    assert_int_equal(walk(&tp_x86_64, NULL, junk, 4, TP_WALK_NO_RULE, &pc), 2);
}

static void rules_that_go_nowhere_end(TP_UNUSED void **state)
{
    const uint64_t words[4] = {0};
    struct tp_rule rule = {.cfa_register = RSP, .return_register = RIP};
    uint64_t pc;

    assert_in_range(walk(&tp_x86_64, &rule, words, 4, TP_WALK_BAD_RULE, &pc), 1, 2);
    rule.cfa_offset = 8;
    assert_in_range(walk(&tp_x86_64, &rule, words, 4, TP_WALK_BAD_RULE, &pc), 1, 6);
    rule.is_signal_frame = true;
    rule.cfa_offset = 0;
    assert_in_range(walk(&tp_x86_64, &rule, words, 4, TP_WALK_BAD_RULE, &pc), 1, 6);
}

/* Android's address space has 39 bits, so its signatures reach lower than a server's. */
static void signatures_of_any_width_are_stripped(TP_UNUSED void **state)
{
    static const uint64_t signatures[] = {0x007f000000000000, 0x007fff8000000000};

    for (size_t i = 0; i < TP_COUNT_OF(signatures); i++) {
        const uint64_t words[] = {STACK + 16, signatures[i] | (CODE + 8), 0, 0};
        uint64_t pc;

        assert_int_equal(walk(&tp_arm64, NULL, words, 4, TP_WALK_COMPLETE, &pc), 2);
        assert_int_equal(pc, CODE + 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plt_expression_follows_the_push),
        cmocka_unit_test(operations_mean_what_dwarf_says),
        cmocka_unit_test(faulty_expressions_end),
        cmocka_unit_test(frame_pointer_chains_end),
        cmocka_unit_test(rules_that_go_nowhere_end),
        cmocka_unit_test(signatures_of_any_width_are_stripped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
