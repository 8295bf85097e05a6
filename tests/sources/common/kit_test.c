#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sources/common/kit.h"

enum { WRITER = 1 };

/* An event of an imaginary format, in which every slice has a start and a duration. */
struct event {
    const char *name;
    uint64_t start;
    int64_t duration;
};

/* A whole source. */
static void tokenize(const struct event *events, size_t count, struct tp_losses *losses,
                     struct tp_writer *out)
{
    struct tp_kit kit;
    struct tp_error err = {0};

    tp_kit_init(&kit, TP_SORTER_MEMORY, losses);
    kit.slices.children_come_first = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t name = tp_slice_name(&kit.slices, events[i].name);
        struct tp_slice_event slice = {.action = TP_SLICE_COMPLETE,
                                       .track = tp_thread_track(&kit.threads, 7, 7),
                                       .method = tp_slice_method(&kit.slices, name, 0),
                                       .duration = events[i].duration};

        tp_add_slice(&kit.slices, (struct tp_time){.nanoseconds = events[i].start}, WRITER, &slice);
    }
    assert_true(tp_kit_end_input(&kit, &err));
    assert_true(tp_kit_write(&kit, NULL, NULL, out, &err));
    tp_kit_deinit(&kit);
}

/* The rows are too few to fill a batch, so they are all still in the writer. */
static uint64_t call_cell(const struct tp_writer *out, size_t column, size_t row)
{
    return out->tables[TP_KIND_CALL].cells[column * TP_TABLE_STRIDE + row];
}

static void slices_nest_when_children_come_first(void **state TP_UNUSED)
{
    const struct event events[] = {{"a", 10, 0}, {"b", 10, 5}, {"c", 15, 5}, {"d", 10, 10}};
    enum { EXIT, A, B, C, D };
    const uint64_t methods[] = {D, B, A, EXIT, EXIT, C, EXIT, EXIT};
    const uint64_t times[] = {10, 10, 10, 10, 15, 15, 20, 20};
    struct tp_channel *channel = tp_channel_create(-1, "test");
    struct tp_writer *out = tp_writer_open(channel, &(struct tp_header){.order = TP_ORDER_GLOBAL});
    struct tp_losses losses = {0};

    tokenize(events, TP_COUNT_OF(events), &losses, out);
    assert_int_equal(losses.list.count, 0);
    assert_int_equal(out->tables[TP_KIND_CALL].rows, TP_COUNT_OF(methods));
    for (size_t row = 0; row < TP_COUNT_OF(methods); row++) {
        assert_int_equal(call_cell(out, TP_COLUMN_CALL_METHOD_ID, row), methods[row]);
        assert_int_equal(call_cell(out, TP_COLUMN_CALL_TS, row), times[row]);
    }
    tp_writer_close(out, &(struct tp_loss_counters){0}, NULL);
    tp_channel_destroy(channel);
}

static void a_reused_pid_has_threads_of_its_own(void **state TP_UNUSED)
{
    struct tp_threads threads = {0};
    uint32_t first = tp_thread_track(&threads, 7, 8);

    assert_int_equal(tp_thread_track(&threads, 7, 8), first);
    tp_reuse_id(&threads, tp_process_track(&threads, 7));

    uint32_t second = tp_thread_track(&threads, 7, 8);

    assert_int_equal(tp_describe_track(&threads, first).pid_reuse, 0);
    assert_int_equal(tp_describe_track(&threads, second).pid_reuse, 1);
    tp_threads_deinit(&threads);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_nest_when_children_come_first),
        cmocka_unit_test(a_reused_pid_has_threads_of_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
