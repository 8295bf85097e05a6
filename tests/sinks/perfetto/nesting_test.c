/* Random call trees with many ties: after a stable sort by time, which is what Perfetto does, the
 * edges must be the entries and exits that made the slices. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sinks/perfetto/nesting.h"

enum { TREES = 2000, STEPS = 60 };

struct thread {
    struct tp_nesting nesting;
    struct tp_edges happened;
    struct tp_edges open;
    struct tp_edges written;
    int64_t now;
};

static void enter(struct thread *thread, uint32_t name)
{
    struct tp_edge begin = {.ts = thread->now, .name = name};

    TP_PUSH(&thread->happened, begin);
    TP_PUSH(&thread->open, begin);
}

static void leave(struct thread *thread)
{
    struct tp_edge begin = thread->open.items[--thread->open.count];
    struct tp_edge end = {.ts = thread->now, .cpu_ts = begin.name}; /* tells ends apart */

    TP_PUSH(&thread->happened, end);
    tp_nesting_add(&thread->nesting, (uint32_t)thread->open.count, begin, end, &thread->written);
}

static void thread_deinit(struct thread *thread)
{
    tp_nesting_deinit(&thread->nesting);
    free(thread->happened.items);
    free(thread->open.items);
    free(thread->written.items);
}

static void sort_stably(struct tp_edges *edges)
{
    for (size_t i = 1; i < edges->count; i++) {
        struct tp_edge moved = edges->items[i];
        size_t place = i;

        for (; place > 0 && edges->items[place - 1].ts > moved.ts; place--)
            edges->items[place] = edges->items[place - 1];
        edges->items[place] = moved;
    }
}

static void assert_same_order(struct thread *thread)
{
    sort_stably(&thread->written);
    assert_int_equal(thread->written.count, thread->happened.count);
    for (size_t i = 0; i < thread->written.count && i < thread->happened.count; i++) {
        assert_int_equal(thread->written.items[i].ts, thread->happened.items[i].ts);
        assert_int_equal(thread->written.items[i].name, thread->happened.items[i].name);
        assert_int_equal(thread->written.items[i].cpu_ts, thread->happened.items[i].cpu_ts);
    }
}

static void sorting_restores_the_order_of_events(TP_UNUSED void **state)
{
    unsigned seed = 1;

    for (int tree = 0; tree < TREES; tree++) {
        struct thread thread = {0};

        for (uint32_t step = 1; step <= STEPS; step++) {
            thread.now += rand_r(&seed) % (1 + tree % 8) == 0;
            if (thread.open.count > 0 && rand_r(&seed) % 2 == 0)
                leave(&thread);
            else
                enter(&thread, step);
        }
        while (thread.open.count > 0)
            leave(&thread);
        assert_same_order(&thread);
        thread_deinit(&thread);
    }
}

static void a_long_call_holds_back_only_its_first_callee(TP_UNUSED void **state)
{
    struct thread thread = {0};

    enter(&thread, 1);
    for (int call = 0; call < 1000; call++) {
        enter(&thread, 2);
        enter(&thread, 3);
        thread.now++;
        leave(&thread);
        leave(&thread);
    }
    assert_int_equal(thread.happened.count - thread.written.count, 3);
    assert_in_range(thread.nesting.waiting.count, 2, 3);

    tp_nesting_release(&thread.nesting, &thread.written); /* the outer call never comes */
    assert_int_equal(thread.happened.count - thread.written.count, 1);
    thread_deinit(&thread);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_restores_the_order_of_events),
        cmocka_unit_test(a_long_call_holds_back_only_its_first_callee),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
