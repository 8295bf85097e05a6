/* pprof profiles. */
#include "harness/harness.h"
#include "harness/mutate.h"
#include "sources/pprof/tokenize.h"

void fuzz(struct tp_cursor input)
{
    fuzz_tokenize(tp_pprof_tokenize, input, NULL);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size, unsigned seed)
{
    return fuzz_mutate_protobuf(bytes, size, max_size, seed);
}
