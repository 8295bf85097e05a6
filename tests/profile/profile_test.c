/* Time buckets, checked against the code behind `record-filter --time`. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "filters/select/slices.h"
#include "profile/summing.h"
#include "stream/reader.h"

enum { DEPTHS = 5, THREADS = 2, RECORDINGS = 3, CALLS = 1, SAMPLES = 2 };

/* Its stacks are one chain, so a call of depth N is at call site N + 1, and at that node. */
struct recording {
    int64_t origin;
    TP_VEC(struct tp_slice) slices;
    TP_VEC(struct tp_sample) samples;
    int64_t untimed_count;
    bool fails;
};

static int64_t random_below(uint64_t *seed, int64_t limit)
{
    return (int64_t)(tp_hash_u64(++*seed) % (uint64_t)limit);
}

/* Adds a call after its random callees, some of which take no time. Returns its CPU time. */
static int64_t add_call(struct recording *recording, uint64_t *seed, struct tp_slice call)
{
    int64_t now = call.ts, end = call.ts + call.dur;

    call.callsite = call.depth + 1;
    call.self = call.dur;
    for (int64_t left = call.depth + 1 < DEPTHS ? random_below(seed, 5) : 0; left > 0; left--) {
        struct tp_slice callee = {
            .thread_id = call.thread_id, .event_id = CALLS, .depth = call.depth + 1};

        callee.ts = now + random_below(seed, (end - now) / left / 2 + 1);
        callee.dur =
            random_below(seed, 4) == 0 ? 0 : random_below(seed, (end - callee.ts) / left + 1);
        now = callee.ts + callee.dur;
        call.self -= callee.dur;
        call.cpu_dur += add_call(recording, seed, callee);
    }
    call.cpu_self = random_below(seed, call.self + 2);
    call.cpu_dur += call.cpu_self;
    TP_PUSH(&recording->slices, call);
    return call.cpu_dur;
}

static struct recording random_recording(uint64_t *seed)
{
    int64_t length = (int64_t)100 << random_below(seed, 24);
    struct recording recording = {.origin = random_below(seed, 4 * length) - length};

    for (uint32_t thread = 1; thread <= THREADS; thread++) {
        struct tp_slice call = {
            .thread_id = thread, .event_id = CALLS, .ts = random_below(seed, length)};

        call.dur = random_below(seed, length);
        add_call(&recording, seed, call);
    }
    for (int i = 0; i < 50; i++) {
        struct tp_sample sample = {.thread_id = 1, .event_id = SAMPLES, .callsite = 1, .weight = i};

        sample.ts = length * i / 50;
        TP_PUSH(&recording.samples, sample);
    }
    return recording;
}

static void write_recording(const struct recording *recording, struct tp_channel *channel)
{
    static const char *const names[DEPTHS] = {"a", "b", "c", "d", "e"};
    struct tp_header header = {.source = "test", .input = "test", .origin = recording->origin};
    struct tp_writer *out = tp_writer_open(channel, &header);

    tp_define_event(
        out, &(struct tp_event){
                 .name = "calls", .type = TP_EVENT_CALLS, .has_weight = true, .has_cpu = true});
    tp_define_event(out, &(struct tp_event){.name = "samples", .has_weight = true});
    for (int32_t tid = 1; tid <= THREADS; tid++)
        tp_define_thread(out, &(struct tp_thread){.tid = tid});
    for (uint32_t depth = 0; depth < DEPTHS; depth++) {
        uint32_t frame = tp_define_frame(out, &(struct tp_frame){.name = names[depth]});

        tp_define_callsite(out, &(struct tp_callsite){.parent = depth, .frame = frame});
    }
    for (size_t i = 0; i < recording->slices.count; i++)
        tp_put_slice(out, &recording->slices.items[i]);
    for (size_t i = 0; i < recording->samples.count; i++)
        tp_put_sample(out, &recording->samples.items[i]);
    if (recording->untimed_count > 0)
        tp_put_total(out, &(struct tp_total){.thread_id = 1,
                                             .event_id = SAMPLES,
                                             .callsite = 1,
                                             .count = recording->untimed_count});
    tp_writer_close(out, NULL, recording->fails ? "it was told to fail" : NULL);
}

static void ignore_closing(struct tp_reader *reader TP_UNUSED, struct tp_stream *stream TP_UNUSED,
                           const struct tp_failure *failure TP_UNUSED)
{
}

static void add_recording(struct tp_profile *profile, const struct recording *recording)
{
    struct tp_channel *channel = tp_channel_create(-1, "memory");
    struct tp_stage stage = tp_profile_stage(profile);

    write_recording(recording, channel);

    struct tp_buffer *bytes = tp_channel_buffer(channel);
    struct tp_source *source = tp_source_from_memory(bytes->bytes, bytes->size, bytes->size);

    tp_read_streams(&(struct tp_reader){.stage = &stage, .closing = ignore_closing}, source);
    tp_source_close(source);
    tp_channel_destroy(channel);
}

struct sums {
    struct tp_amounts by_event_thread_and_node[SAMPLES][THREADS][DEPTHS];
};

static void add_to_sums(struct sums *sums, struct tp_total total)
{
    tp_add_amounts(&sums->by_event_thread_and_node[total.event_id - 1][total.thread_id - 1]
                                                  [total.callsite - 1],
                   &(struct tp_amounts){total.count, total.weight, total.cpu_time});
}

static void add_filtered(struct sums *sums, const struct recording *recording, int64_t start,
                         int64_t end)
{
    struct tp_window window = {.start = start - recording->origin, .end = end - recording->origin};
    struct tp_slice_cutter cutter = {0};

    for (size_t i = 0; i < recording->slices.count; i++) {
        struct tp_slice slice = recording->slices.items[i];
        struct tp_stack_result result = {.callsite = slice.callsite, .wanted = true};

        if (tp_cut_slice(&cutter, &window, &result, &slice))
            add_to_sums(sums, tp_slice_weight(&slice));
    }
    for (size_t i = 0; i < recording->samples.count; i++) {
        if (tp_window_holds(&window, recording->samples.items[i].ts))
            add_to_sums(sums, tp_sample_weight(&recording->samples.items[i]));
    }
    tp_slice_cutter_deinit(&cutter);
}

static void check_range(const struct tp_profile *profile, const struct recording *recordings,
                        uint32_t first, uint32_t end)
{
    struct sums expected = {0}, actual = {0};

    for (size_t i = 0; i < RECORDINGS; i++)
        add_filtered(&expected, &recordings[i], tp_bucket_start(&profile->cells.axis, first),
                     tp_bucket_start(&profile->cells.axis, end));
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];

        if (cell->bucket >= first && cell->bucket < end)
            tp_add_amounts(
                &actual.by_event_thread_and_node[cell->event][cell->thread][cell->node - 1],
                &cell->self);
    }
    assert_memory_equal(&expected, &actual, sizeof actual);
}

static void check_same_cells(const struct tp_profile *a, const struct tp_profile *b)
{
    assert_int_equal(a->cells.axis.width, b->cells.axis.width);
    assert_int_equal(a->cells.axis.first, b->cells.axis.first);
    assert_int_equal(a->cells.count, b->cells.count);
    for (size_t i = 0; i < a->cells.count; i++) {
        const struct tp_cell *left = &a->cells.items[i], *right = &b->cells.items[i];

        assert_int_equal(left->node, right->node);
        assert_int_equal(left->bucket, right->bucket);
        assert_memory_equal(&left->self, &right->self, sizeof left->self);
    }
}

static void buckets_equal_the_time_filter_in_any_input_order(void **state TP_UNUSED)
{
    uint64_t seed = 1;

    for (int round = 0; round < 40; round++) {
        struct recording recordings[RECORDINGS];
        struct tp_profile forward = {.by_time = true}, backward = {.by_time = true};

        for (size_t i = 0; i < RECORDINGS; i++)
            recordings[i] = random_recording(&seed);
        for (size_t i = 0; i < RECORDINGS; i++) {
            add_recording(&forward, &recordings[i]);
            add_recording(&backward, &recordings[RECORDINGS - 1 - i]);
        }
        tp_profile_finish(&forward, TP_BY_EVENT);
        tp_profile_finish(&backward, TP_BY_EVENT);

        assert_in_range(forward.cells.axis.count, TP_MAX_BUCKETS / 5, TP_MAX_BUCKETS);
        check_same_cells(&forward, &backward);
        check_range(&forward, recordings, 0, forward.cells.axis.count);
        for (uint32_t bucket = 0; bucket < forward.cells.axis.count; bucket++)
            check_range(&forward, recordings, bucket, bucket + 1);

        tp_profile_deinit(&forward);
        tp_profile_deinit(&backward);
        for (size_t i = 0; i < RECORDINGS; i++) {
            free(recordings[i].slices.items);
            free(recordings[i].samples.items);
        }
    }
}

static void totals_have_no_bucket_and_failed_streams_leave_no_mark(void **state TP_UNUSED)
{
    struct tp_sample sample = {.ts = 7, .thread_id = 1, .event_id = SAMPLES, .callsite = 1};
    struct recording good = {.samples = {&sample, 1, 1}, .untimed_count = 3};
    struct recording failed = {.origin = 1000000, .samples = good.samples, .fails = true};
    struct tp_profile profile = {.by_time = true};

    add_recording(&profile, &good);
    add_recording(&profile, &failed);
    tp_profile_finish(&profile, TP_BY_EVENT);
    assert_int_equal(profile.cells.axis.count, 1);
    assert_int_equal(tp_bucket_start(&profile.cells.axis, 0), 7);
    assert_int_equal(profile.cells.count, 2);
    assert_int_equal(profile.cells.items[0].self.count, 1);
    assert_int_equal(profile.cells.items[1].bucket, TP_NO_BUCKET);
    assert_int_equal(profile.cells.items[1].self.count, 3);
    tp_profile_deinit(&profile);
}

static void edges_are_round_times(void **state TP_UNUSED)
{
    static const struct {
        int64_t first, last, width, start;
    } cases[] = {
        {0, 499, 1, 0},
        {0, 500, 5, 0},
        {-1, 2499, 10, -10},
        {1234567890, 4000000000, 10000000, 1230000000},
        {INT64_MIN, INT64_MAX, 50000000000000000, INT64_MIN},
    };

    for (size_t i = 0; i < TP_COUNT_OF(cases); i++) {
        struct tp_time_axis axis = {0};

        tp_axis_cover(&axis, cases[i].first, cases[i].last);
        assert_int_equal(axis.width, cases[i].width);
        assert_int_equal(tp_bucket_start(&axis, 0), cases[i].start);
        assert_int_equal(tp_bucket_at(&axis, cases[i].last), axis.count - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_equal_the_time_filter_in_any_input_order),
        cmocka_unit_test(totals_have_no_bucket_and_failed_streams_leave_no_mark),
        cmocka_unit_test(edges_are_round_times),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
