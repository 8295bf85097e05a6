/* Copies of changing stacks come back whole from their repeats. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stream/repeats.h"

enum { THREADS = 3, STACK_BYTES = 4096, COPY_BYTES = 3000, ROWS = 60 };

static uint64_t next_random(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

/* Returns the percentage of the bytes that travel. `error` bounds how wrong an address may be. */
static size_t round_trip(uint64_t seed, uint64_t first_address, uint64_t error)
{
    uint8_t stacks[THREADS][STACK_BYTES];
    uint64_t lengths[ROWS];
    struct tp_buffer whole = {0};
    struct tp_origins origins = {0};
    struct tp_repeats found = {0};

    for (size_t i = 0; i < sizeof stacks; i++)
        stacks[i / STACK_BYTES][i % STACK_BYTES] = (uint8_t)next_random(&seed, 256);
    for (size_t row = 0; row < ROWS; row++) {
        size_t thread = next_random(&seed, THREADS);
        size_t top = next_random(&seed, 200);
        uint64_t address = first_address + top + next_random(&seed, error + 1);

        stacks[thread][next_random(&seed, STACK_BYTES)]++;
        lengths[row] = row % 20 == 7 ? next_random(&seed, 70) : COPY_BYTES;
        tp_append(&whole, &stacks[thread][top], lengths[row]);
        if (row % 20 != 13)
            TP_PUSH(&origins.rows, (struct tp_origin){row, thread, address});
    }

    uint8_t *restored = tp_alloc(whole.size, 1);

    assert_true(
        tp_find_repeats(&found, (struct tp_bytes){whole.bytes, whole.size}, lengths, &origins));
    struct tp_buffer own = {0};

    tp_append_own_bytes(&own, &found, (struct tp_bytes){whole.bytes, whole.size});
    assert_int_equal(own.size, found.own_size);
    assert_true(tp_restore_repeats(tp_cursor_over(own.bytes, own.size),
                                   tp_cursor_over(found.repeats.bytes, found.repeats.size),
                                   restored, whole.size));
    assert_memory_equal(restored, whole.bytes, whole.size);

    size_t percentage = 100 * (own.size + found.repeats.size) / whole.size;

    free(restored);
    free(origins.rows.items);
    tp_buffer_deinit(&whole);
    tp_buffer_deinit(&own);
    tp_buffer_deinit(&found.repeats);
    return percentage;
}

static void little_of_a_stack_travels(TP_UNUSED void **state)
{
    for (uint64_t seed = 1; seed <= 100; seed++)
        assert_in_range(round_trip(seed, 0x7ffc0000, 0), 1, 30);
}

static void wrong_addresses_change_no_byte(TP_UNUSED void **state)
{
    for (uint64_t seed = 1; seed <= 100; seed++) {
        round_trip(seed, 0x7ffc0000, 1);
        round_trip(seed, UINT64_MAX - 100, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(little_of_a_stack_travels),
        cmocka_unit_test(wrong_addresses_change_no_byte),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
