/* Perfetto traces, and the recordings of Android Studio that the same tool reads. */
#include "catalog/recognise.h"
#include "harness/harness.h"
#include "harness/mutate.h"
#include "sources/perfetto/tokenize.h"
#include "sources/simpleperf/tokenize.h"

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    if (tp_format_of(input->source) == &tp_studio_format)
        return tp_studio_tokenize(input, err);
    return tp_perfetto_tokenize(input, true, err);
}

void fuzz(struct tp_cursor input)
{
    fuzz_tokenize(tokenize, input, NULL);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    return fuzz_mutate_protobuf(bytes, size, max_size, seed);
}
