/* perf.data from perf and simpleperf. The first byte picks the reader of samples or that of ETM. */
#include "catalog/recognise.h"
#include "harness/harness.h"
#include "sources/etm/recording.h"
#include "sources/perf/container.h"
#include "sources/perf/recognise.h"
#include "sources/perf/tokenize.h"

static bool tokenize_samples(struct tp_input *input, struct tp_error *err)
{
    return tp_perf_tokenize(input, (struct tp_perf_options){.totals_only = true}, err);
}

static bool tokenize_etm(struct tp_input *input, struct tp_error *err)
{
    if (tp_format_of(input->source) != &tp_perf_format)
        return tp_fail_format(input->source, "an ETM recording", err);
    return tp_tokenize_etm_recording(input, err);
}

/* What the driver asks of a recording, to choose the stages. */
static void probe(struct tp_cursor input)
{
    struct tp_source *source = tp_source_from_memory(input.next, input.left, SIZE_MAX);

    if (tp_format_of(source) == &tp_perf_format) {
        tp_perf_variant(source);
    }
    tp_source_close(source);
}

void fuzz(struct tp_cursor input)
{
    fuzz_tokenizer *tokenize = tp_u8(&input) == 'e' ? tokenize_etm : tokenize_samples;

    probe(input);
    fuzz_tokenize(tokenize, input, NULL);
}
