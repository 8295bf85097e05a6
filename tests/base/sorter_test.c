#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/sorter.h"

struct shape {
    size_t count;
    uint64_t key_range;
    size_t largest;
    size_t memory;
};

/* An item's key, size and bytes all follow from the seed and its number. */
static uint64_t seeded(uint64_t seed, uint64_t number)
{
    return tp_hash_u64(tp_pair((uint32_t)seed, (uint32_t)number));
}

static void make_item(struct tp_buffer *item, struct shape shape, uint64_t number)
{
    size_t size = seeded(2, number) % (shape.largest + 1);

    item->size = 0;
    for (size_t i = 0; i < size; i++)
        tp_append_byte(item, (uint8_t)seeded(i, number));
}

static int compare_key_then_value(const void *left, const void *right)
{
    const struct tp_keyed *a = left;
    const struct tp_keyed *b = right;

    return a->key != b->key ? TP_COMPARE(a->key, b->key) : TP_COMPARE(a->value, b->value);
}

static void check_against_qsort(struct shape shape)
{
    struct tp_sorter *sorter = tp_sorter_create(shape.memory);
    struct tp_keyed *expected = tp_alloc(shape.count + 1, sizeof *expected);
    struct tp_buffer bytes = {0};
    struct tp_sorted item;
    struct tp_error err = {0};

    for (size_t i = 0; i < shape.count; i++) {
        expected[i] = (struct tp_keyed){seeded(1, i) % shape.key_range, i};
        make_item(&bytes, shape, i);
        tp_sorter_add(sorter, expected[i].key, bytes.bytes, bytes.size);
    }
    tp_sort(expected, shape.count, sizeof *expected, compare_key_then_value);
    for (size_t i = 0; i < shape.count; i++) {
        make_item(&bytes, shape, expected[i].value);
        assert_true(tp_sorter_next(sorter, &item));
        assert_int_equal(item.key, expected[i].key);
        assert_int_equal(item.size, bytes.size);
        assert_memory_equal(item.bytes, bytes.bytes, bytes.size);
    }
    assert_false(tp_sorter_next(sorter, &item));
    assert_false(tp_sorter_next(sorter, &item));
    assert_true(tp_sorter_check(sorter, &err));
    tp_sorter_destroy(sorter);
    tp_buffer_deinit(&bytes);
    free(expected);
}

static void sorts_stably_in_memory_and_in_runs(TP_UNUSED void **state)
{
    static const struct shape shapes[] = {
        {.count = 0, .key_range = 1, .memory = TP_MIB},
        {.count = 1, .key_range = 1, .memory = 0},
        {.count = 5000, .key_range = 50, .largest = 40, .memory = TP_MIB},
        {.count = 5000, .key_range = 50, .largest = 40, .memory = 20 * TP_KIB},
        {.count = 5000, .key_range = UINT64_MAX, .largest = 40, .memory = TP_KIB},
        {.count = 300, .key_range = 1, .largest = 3, .memory = 0},
        {.count = 200, .key_range = 20, .largest = 12 * TP_KIB, .memory = 10 * TP_KIB},
    };

    for (size_t i = 0; i < TP_COUNT_OF(shapes); i++)
        check_against_qsort(shapes[i]);
}

/* Keys of each width and alignment, drawn at random or in a few ascending stretches. */
static void sorts_keys_in_any_bits(TP_UNUSED void **state)
{
    enum { COUNT = 1000 };
    struct tp_keyed items[COUNT], expected[COUNT];

    for (uint64_t round = 0; round < 300; round++) {
        uint64_t stretches = round % 3 == 0 ? 1 + round % 7 : COUNT;
        uint64_t narrowing = seeded(3, round) % 64, shift = seeded(4, round) % (narrowing + 1);
        uint64_t start = seeded(5, round) >> (round % 2 * 40);

        for (size_t i = 0; i < COUNT; i++)
            items[i] = (struct tp_keyed){start + (seeded(round, i) >> narrowing << shift), i};
        for (size_t i = 0; i < stretches; i++)
            tp_sort(&items[i * (COUNT / stretches)], COUNT / stretches, sizeof *items,
                    compare_key_then_value);
        memcpy(expected, items, sizeof items);
        tp_sort(expected, COUNT, sizeof *expected, compare_key_then_value);
        tp_sort_keyed(items, COUNT);
        assert_memory_equal(items, expected, sizeof items);
    }
}

static void needs_a_folder_only_when_memory_is_full(TP_UNUSED void **state)
{
    struct tp_sorter *sorter = tp_sorter_create(TP_KIB);
    struct tp_sorted item;
    struct tp_error err = {0};

    setenv("TMPDIR", "/no/such/folder", 1);
    check_against_qsort((struct shape){.count = 99, .key_range = 9, .memory = TP_MIB});
    for (uint64_t key = 0; key < 1000; key++)
        tp_sorter_add(sorter, key, "x", 1);
    assert_false(tp_sorter_next(sorter, &item));
    assert_false(tp_sorter_check(sorter, &err));
    assert_non_null(strstr(err.cause, "/no/such/folder"));
    tp_sorter_destroy(sorter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_stably_in_memory_and_in_runs),
        cmocka_unit_test(sorts_keys_in_any_bits),
        cmocka_unit_test(needs_a_folder_only_when_memory_is_full),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
