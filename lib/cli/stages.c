/* The mains of the tools that read streams: filters and sinks. */
#include "base/sum.h"
#include "catalog/recognise.h"
#include "cli/run.h"
#include "stream/reader.h"

static void open_output_stream(struct tp_reader *reader, struct tp_stream *stream)
{
    struct tp_run *run = reader->context;

    stream->out = tp_writer_open(run->channel, &stream->header);
}

/* Output batches are flushed after each input batch. That keeps a live pipeline flowing, and the
 * output's bytes still depend only on the input's, not on timing. */
static void after_batch(struct tp_reader *reader, struct tp_stream *stream)
{
    struct tp_run *run = reader->context;

    if (!run->is_sink && !stream->delays_flush)
        tp_writer_flush(stream->out);
    stream->delays_flush = false;
    reader->stopped = tp_run_is_over(run);
}

/* Returns what the end record should say. */
static const char *report_failure(struct tp_run *run, const struct tp_failure *failure)
{
    bool reported = failure->writer_failed && run->is_downstream;
    const char *summary = tp_run_fail(run, &failure->error, reported);

    return failure->upstream_cause != NULL ? failure->upstream_cause : summary;
}

static void on_closing(struct tp_reader *reader, struct tp_stream *stream,
                       const struct tp_failure *failure)
{
    struct tp_run *run = reader->context;
    struct tp_failure past_limit = {0};

    if (failure == NULL && !run->is_sink &&
        !(tp_check_sums(&past_limit.error) &&
          tp_writer_check_names(stream->out, &past_limit.error))) {
        tp_error_in(&past_limit.error, stream->header.input);
        failure = &past_limit;
    }

    const char *cause = failure != NULL ? report_failure(run, failure)
                                        : tp_run_settle(run, stream->header.input, &stream->losses,
                                                        &stream->upstream);

    if (cause == NULL) {
        run->stream_count++;
        tp_loss_counters_add_all(&run->counters, &stream->upstream);
        if (run->stream_count > 1)
            tp_loss_counters_forget_totals(&run->counters);
    }
    if (stream != NULL && !run->is_sink) {
        tp_writer_close(stream->out, &stream->upstream, cause);
        stream->out = NULL;
    }
    reader->stopped = tp_run_is_over(run);

    /* A sink that writes streams and leaves this input out says so in its own end record. */
    bool passed_on = stream != NULL && !run->is_sink;
    if (cause != NULL && !passed_on && (!run->is_sink || reader->stopped))
        tp_run_write_failure(run, failure != NULL ? failure->error.file : "", cause);
}

void tp_run_read_streams(struct tp_run *run, const struct tp_stage *stage, size_t file_number,
                         struct tp_source *source)
{
    struct tp_reader reader = {
        .stage = stage,
        .context = run,
        .file_number = file_number,
        .opened = run->is_sink ? NULL : open_output_stream,
        .handled = after_batch,
        .closing = on_closing,
        .fail_format = tp_fail_format,
    };

    tp_read_streams(&reader, source);
}

static void read_file(struct tp_run *run, const void *stage, size_t file_number)
{
    struct tp_failure failure = {0};
    struct tp_source *source =
        tp_run_open(run, run->inputs.items[file_number], false, &failure.error);

    if (source != NULL)
        tp_run_read_streams(run, stage, file_number, source);
    else
        on_closing(&(struct tp_reader){.context = run}, NULL, &failure);
    tp_source_close(source);
}

int tp_filter_main(const struct tp_tool *tool, void *context, const struct tp_stage *stage,
                   int argc, char **argv)
{
    const struct tp_mode mode = {.output = TP_WRITES_STREAMS, .context = stage, .read = read_file};

    return tp_run_tool(tool, context, &mode, argc, argv);
}

int tp_sink_main(const struct tp_tool *tool, void *context, const struct tp_stage *stage,
                 enum tp_sink_output output, int argc, char **argv)
{
    static const struct tp_option options[] = {
        {"expect", "N",
         "fail unless N streams arrive, which catches a job that died before writing anything",
         TP_FIELD(struct tp_run, expected_streams)},
        {0},
    };
    const struct tp_mode mode = {options, output, .is_sink = true, .context = stage,
                                 .read = read_file};

    return tp_run_tool(tool, context, &mode, argc, argv);
}
