/* A walk that reuses an earlier one must give what a fresh walk gives. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "filters/unwind/walk.h"

enum { STACK = 0x7000, WORDS = 256, CODE = 0x400000, SITES = 32, OTHER_REGISTER = 3 };

struct program {
    const struct tp_rule *rules[SITES];
    size_t lookups;
};

static uint64_t next_random(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

static struct tp_code_site find_code(void *context, uint64_t address)
{
    struct program *program = context;

    program->lookups++;
    if (address - CODE >= SITES)
        return (struct tp_code_site){0};
    return (struct tp_code_site){.is_mapped = true, .rule = program->rules[address - CODE]};
}

/* Frames are whole pairs of words: an address further up the stack, and a return address. */
static uint64_t random_word(uint64_t *seed, size_t index)
{
    if (index % 2 == 1)
        return CODE + 1 + next_random(seed, SITES);
    return STACK + TP_WORD_BYTES * (index + 4 + 2 * next_random(seed, 4));
}

static void assert_same_frames(const tp_walked_frames *frames, const tp_walked_frames *expected)
{
    assert_int_equal(frames->count, expected->count);
    for (size_t i = 0; i < frames->count; i++) {
        assert_int_equal(frames->items[i].pc, expected->items[i].pc);
        assert_int_equal(frames->items[i].follows_call, expected->items[i].follows_call);
    }
}

/* Samples a stack that keeps changing. Returns the percentage of lookups that reuse saved. */
static size_t compare_walks(const struct tp_machine *machine, struct program program)
{
    struct program same_program = program;
    struct tp_walker fresh = {.machine = machine, .find_code = find_code, .context = &program};
    struct tp_walker again = {.machine = machine, .find_code = find_code, .context = &same_program};
    tp_walked_frames earlier = {0};
    uint64_t words[WORDS];
    uint64_t seed = 1;

    for (size_t i = 0; i < WORDS; i++)
        words[i] = random_word(&seed, i);
    for (int sample = 0; sample < 20000; sample++) {
        size_t changed = next_random(&seed, WORDS);
        size_t top = 2 * next_random(&seed, 8);
        size_t size = (WORDS - top) * TP_WORD_BYTES - next_random(&seed, 200);
        const uint8_t *copy = (const uint8_t *)&words[top];
        struct tp_registers registers = {0};

        words[changed] = random_word(&seed, changed);
        tp_set_register(&registers, machine->pc, CODE + next_random(&seed, SITES));
        tp_set_register(&registers, machine->stack_pointer, STACK + top * TP_WORD_BYTES);
        tp_set_register(&registers, machine->frame_pointer, random_word(&seed, top));
        tp_set_register(&registers, OTHER_REGISTER, random_word(&seed, top));

        enum tp_walk_end end = tp_walk_stack_again(&again, &earlier, &registers, copy, size);
        tp_walked_frames spare = earlier;

        assert_int_equal(end, tp_walk_stack(&fresh, &registers, copy, size));
        assert_same_frames(&again.frames, &fresh.frames);
        earlier = again.frames;
        again.frames = spare;
    }
    free(fresh.frames.items);
    free(again.frames.items);
    free(earlier.items);
    return 100 - 100 * TP_MIN(same_program.lookups, program.lookups) / program.lookups;
}

static void check_machine(const struct tp_machine *machine)
{
    uint8_t link = machine->link_register != 0 ? machine->link_register : machine->pc;
    const struct tp_saved_register saved[] = {{.number = link, .offset = -8},
                                              {.number = machine->frame_pointer, .offset = -16},
                                              {.number = OTHER_REGISTER, .offset = -16}};
    struct tp_rule frameless = {.cfa_register = machine->stack_pointer,
                                .cfa_offset = 16,
                                .return_register = link,
                                .saved_count = 1,
                                .saved = saved};
    struct tp_rule saving = frameless;
    struct program program = {0};

    saving.saved_count = TP_COUNT_OF(saved);

    struct tp_rule framed = saving;
    struct tp_rule realigned = saving;
    struct tp_rule signal = saving;
    const struct tp_rule *usual[] = {&frameless, &saving, &framed};

    framed.cfa_register = machine->frame_pointer;
    realigned.cfa_register = OTHER_REGISTER;
    signal.is_signal_frame = true;
    tp_find_plain_offsets(&frameless, machine);
    tp_find_plain_offsets(&saving, machine);
    tp_find_plain_offsets(&framed, machine);
    tp_find_plain_offsets(&realigned, machine);
    tp_find_plain_offsets(&signal, machine);
    for (size_t site = 0; site < SITES; site++)
        program.rules[site] = usual[site % TP_COUNT_OF(usual)];
    assert_in_range(compare_walks(machine, program), 50, 100);

    program.rules[0] = NULL;
    program.rules[1] = &signal;
    compare_walks(machine, program);
    program.rules[2] = &realigned;
    compare_walks(machine, program);
}

static void x86_64_walks_agree(TP_UNUSED void **state)
{
    check_machine(&tp_x86_64);
}

static void arm64_walks_agree(TP_UNUSED void **state)
{
    check_machine(&tp_arm64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_64_walks_agree),
        cmocka_unit_test(arm64_walks_agree),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
