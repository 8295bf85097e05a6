/* The containers and readers of lib/base, most against a naive model with a fixed seed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/forest.h"
#include "base/intern.h"
#include "base/lines.h"
#include "base/map.h"
#include "base/ranges.h"
#include "base/text.h"

enum { ADDRESSES = 200, STEPS = 5000 };

static uint64_t next_random(uint64_t *seed, uint64_t limit)
{
    return tp_hash_u64(++*seed) % limit;
}

/* The model of a range map is each address's value, where every insertion has a new value. */
static void assert_ranges_match(const struct tp_ranges *ranges, const uint64_t *model)
{
    uint64_t iterated[ADDRESSES] = {0};

    for (const struct tp_interval *range = tp_ranges_next(ranges, 0); range != NULL;
         range = tp_ranges_next(ranges, range->end)) {
        assert_true(range->start < range->end);
        for (uint64_t address = range->start; address < range->end; address++)
            iterated[address] = range->value;
    }
    assert_memory_equal(iterated, model, sizeof iterated);
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct tp_interval *found = tp_ranges_find(ranges, address);

        assert_int_equal(found != NULL ? found->value : 0, model[address]);
    }
}

static void ranges_match_a_naive_model(void **state TP_UNUSED)
{
    struct tp_ranges ranges = {0};
    uint64_t model[ADDRESSES] = {0};
    uint64_t seed = 0;

    for (uint64_t value = 1; value <= STEPS; value++) {
        uint64_t start = next_random(&seed, ADDRESSES);
        uint64_t size = next_random(&seed, value % 16 == 0 ? ADDRESSES : 12);
        struct tp_interval added = {start, TP_MIN(start + size, ADDRESSES), value};

        tp_ranges_insert_trimming(&ranges, added);
        for (uint64_t address = added.start; address < added.end; address++)
            model[address] = value;
        assert_ranges_match(&ranges, model);
    }
    tp_ranges_deinit(&ranges);
}

/* The model's last address is never painted, and stands for all above it. */
static void assert_spans_match(const struct tp_forest *forest, const struct tp_tree *tree,
                               const uint32_t *model)
{
    for (uint64_t start = 0, end = 0; start < ADDRESSES; start = end) {
        while (end < ADDRESSES && model[end] == model[start])
            end++;

        struct tp_interval span = tp_forest_span(forest, tree, start + (end - start) / 2);

        assert_int_equal(span.start, start);
        assert_int_equal(span.end, end < ADDRESSES ? end : UINT64_MAX);
        assert_int_equal(span.value, model[start]);
    }
}

static void trees_that_share_nodes_each_match_an_array(void **state TP_UNUSED)
{
    enum { TREES = 3, VALUES = 4, STEPS_FOR_A_COPY = 50 };
    struct tp_forest forest = {0};
    struct tp_tree trees[TREES] = {0};
    uint32_t models[TREES][ADDRESSES] = {0};
    uint64_t seed = 0;

    for (size_t step = 0; step < STEPS; step++) {
        size_t tree = next_random(&seed, TREES);
        uint64_t start = next_random(&seed, ADDRESSES - 1);
        uint64_t length = next_random(&seed, step % 20 == 0 ? ADDRESSES : 5);
        uint64_t end = TP_MIN(start + length, ADDRESSES - 1);
        uint32_t value = (uint32_t)next_random(&seed, VALUES);

        tp_forest_paint(&forest, &trees[tree], start, end, value);
        for (uint64_t address = start; address < end; address++)
            models[tree][address] = value;
        if (step % STEPS_FOR_A_COPY == 0) {
            tp_forest_copy(&forest, &trees[(tree + 1) % TREES], &trees[tree]);
            memcpy(models[(tree + 1) % TREES], models[tree], sizeof models[tree]);
        }
        for (size_t i = 0; i < TREES; i++)
            assert_spans_match(&forest, &trees[i], models[i]);
    }
    tp_forest_deinit(&forest);
}

static void map_matches_an_array(void **state TP_UNUSED)
{
    struct tp_map map = {0};
    uint64_t model[ADDRESSES] = {0};
    uint64_t seed = 0;

    for (int step = 0; step < STEPS; step++) {
        uint64_t key = next_random(&seed, ADDRESSES);
        size_t present = 0;

        model[key] = next_random(&seed, 3); /* 0 removes */
        tp_map_set(&map, key << 32, model[key]);
        for (key = 0; key < ADDRESSES; key++) {
            assert_int_equal(tp_map_get(&map, key << 32), model[key]);
            present += model[key] != 0;
        }
        assert_int_equal(map.count, present);
    }
    tp_map_deinit(&map);
}

static void interned_strings_keep_their_id_and_place(void **state TP_UNUSED)
{
    struct tp_interner interner = {0};
    const char *first = tp_intern_string(&interner, "");
    char text[16];

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < STEPS; i++) {
            size_t size = (size_t)snprintf(text, sizeof text, "name%d", i);

            assert_int_equal(tp_intern(&interner, text, size), i + 2);
            assert_string_equal(tp_interned(&interner, (uint32_t)i + 2), text);
        }
    }
    assert_ptr_equal(tp_intern_string(&interner, ""), first);
    assert_int_equal(tp_intern_find(&interner, "name", 4), 0);
    tp_interner_deinit(&interner);
}

static void a_failed_read_leaves_the_cursor_in_place(void **state TP_UNUSED)
{
    struct tp_cursor cursor = tp_cursor_over("\x01\x02\x03", 3);

    assert_int_equal(tp_u32(&cursor), 0);
    assert_true(cursor.overrun);
    assert_null(tp_take_array(&cursor, UINT64_MAX / 2 + 1, 2));
    assert_string_equal(tp_take_string(&cursor), "");
    assert_int_equal(tp_u16(&cursor), 0x0201);
    assert_int_equal(cursor.left, 1);
}

/* The values are the examples in the DWARF standard. */
static void leb128_has_the_standard_values(void **state TP_UNUSED)
{
    struct tp_cursor cursor =
        tp_cursor_over("\x80\x01\xb9\x64\x7e\xff\x00\x80\x7f\xff\x7e\x80", 12);

    assert_int_equal(tp_uleb(&cursor), 128);
    assert_int_equal(tp_uleb(&cursor), 12857);
    assert_int_equal(tp_sleb(&cursor), -2);
    assert_int_equal(tp_sleb(&cursor), 127);
    assert_int_equal(tp_sleb(&cursor), -128);
    assert_int_equal(tp_sleb(&cursor), -129);
    assert_false(cursor.overrun);
    tp_uleb(&cursor);
    assert_true(cursor.overrun);
}

static void printable_text_is_utf8_without_controls(void **state TP_UNUSED)
{
    struct tp_buffer text = {0};

    /* Escape, a C1 control, an overlong slash, a surrogate and a cut character. */
    tp_append_printable(&text, "合\033|\xc2\x9b|\xc0\xaf|\xed\xa0\x80|\xe5\x90");
    assert_string_equal(tp_buffer_string(&text),
                        "合 | |\uFFFD\uFFFD|\uFFFD\uFFFD\uFFFD|\uFFFD\uFFFD");
    tp_buffer_deinit(&text);
}

static void lines_are_the_same_however_reads_split_them(void **state TP_UNUSED)
{
    static const char saved[] = "\xef\xbb\xbfone\r\n\ntwo words\nlast";
    static const char *const expected[] = {"one", "", "two words", "last"};

    for (size_t read_size = 1; read_size < sizeof saved; read_size++) {
        struct tp_lines lines = {.source = tp_source_from_memory(saved, strlen(saved), read_size)};
        struct tp_error err = {0};

        for (size_t i = 0; i < TP_COUNT_OF(expected); i++)
            assert_string_equal(tp_next_line(&lines, &err), expected[i]);
        assert_false(lines.terminated);
        assert_null(tp_next_line(&lines, &err));
        tp_source_close(lines.source);
        tp_lines_deinit(&lines);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_match_a_naive_model),
        cmocka_unit_test(trees_that_share_nodes_each_match_an_array),
        cmocka_unit_test(map_matches_an_array),
        cmocka_unit_test(interned_strings_keep_their_id_and_place),
        cmocka_unit_test(a_failed_read_leaves_the_cursor_in_place),
        cmocka_unit_test(leb128_has_the_standard_values),
        cmocka_unit_test(printable_text_is_utf8_without_controls),
        cmocka_unit_test(lines_are_the_same_however_reads_split_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
