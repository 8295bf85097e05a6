/* A stage keeps its options and state in its context, so one process can run it many times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "filters/intern/stage.h"
#include "filters/select/stage.h"
#include "model/weights.h"
#include "stream/reader.h"

struct sums {
    size_t rows;
    int64_t weight;
};

/* Samples of one stack at 0, 10, 20 and 30 ns, which weigh 1, 2, 4 and 8. */
static struct tp_channel *write_samples(void)
{
    struct tp_channel *channel = tp_channel_create(-1, "samples");
    struct tp_writer *out =
        tp_writer_open(channel, &(struct tp_header){.clock = "test", .order = TP_ORDER_GLOBAL});
    uint32_t event = tp_define_event(out, &(struct tp_event){.name = "cycles"});

    for (int64_t i = 0; i < 4; i++)
        tp_put_sample(out, &(struct tp_sample){.ts = 10 * i, .weight = 1 << i, .event_id = event});
    tp_writer_close(out, NULL, NULL);
    return channel;
}

static void open_output(struct tp_reader *reader, struct tp_stream *stream)
{
    stream->out = tp_writer_open(reader->context, &stream->header);
}

static void close_output(struct tp_reader *reader TP_UNUSED, struct tp_stream *stream,
                         const struct tp_failure *failure)
{
    assert_null(failure);
    tp_writer_close(stream->out, NULL, NULL);
}

/* Destroys the input, and returns the output. */
static struct tp_channel *run(const struct tp_stage *stage, struct tp_channel *input)
{
    const struct tp_buffer *bytes = tp_channel_buffer(input);
    struct tp_source *source = tp_source_from_memory(bytes->bytes, bytes->size, bytes->size);
    struct tp_reader reader = {.stage = stage,
                               .context = tp_channel_create(-1, "output"),
                               .opened = open_output,
                               .closing = close_output};

    tp_read_streams(&reader, source);
    tp_source_close(source);
    tp_channel_destroy(input);
    return reader.context;
}

static bool add_weights(void *state TP_UNUSED, const struct tp_batch *batch,
                        struct tp_error *err TP_UNUSED)
{
    struct sums *sums = batch->stream->context;

    sums->rows += batch->count;
    for (size_t row = 0; row < batch->count; row++)
        sums->weight += tp_weight_at(batch, row).weight;
    return true;
}

static void assert_leaves(const struct tp_stage *stage, size_t rows, int64_t weight)
{
    struct sums sums = {0};
    const struct tp_stage summing = {
        .context = &sums,
        .handlers = {[TP_KIND_SAMPLE] = add_weights, [TP_KIND_TOTAL] = add_weights},
    };

    tp_channel_destroy(run(&summing, run(stage, write_samples())));
    assert_int_equal(sums.rows, rows);
    assert_int_equal(sums.weight, weight);
}

/* Both stages exist before either runs, so options that they shared would show. */
static void two_filters_keep_their_own_windows(void **state TP_UNUSED)
{
    struct tp_criteria early = {.end = {.given = true, .nanoseconds = 10}};
    struct tp_criteria late = {.start = {.given = true, .nanoseconds = 10}};
    const struct tp_stage keeps_early = tp_filter_stage(&early);
    const struct tp_stage keeps_late = tp_filter_stage(&late);

    assert_leaves(&keeps_early, 1, 1);
    assert_leaves(&keeps_late, 3, 14);
    assert_leaves(&keeps_early, 1, 1);
    tp_criteria_deinit(&early);
    tp_criteria_deinit(&late);
}

static void frame_intern_runs_with_and_without_totals(void **state TP_UNUSED)
{
    struct tp_intern_options summed = {.totals_only = true};
    struct tp_intern_options timed = {.totals_only = false};
    const struct tp_stage writes_totals = tp_intern_stage(&summed);
    const struct tp_stage writes_samples = tp_intern_stage(&timed);

    assert_leaves(&writes_totals, 1, 15);
    assert_leaves(&writes_samples, 4, 15);
    assert_leaves(&writes_totals, 1, 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_filters_keep_their_own_windows),
        cmocka_unit_test(frame_intern_runs_with_and_without_totals),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
