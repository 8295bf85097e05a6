/* Chrome's JSON traces, and V8's CPU and heap profiles. */
#include "harness/harness.h"
#include "sources/chrome/tokenize.h"

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    return tp_chrome_tokenize(input, NULL, err);
}

void fuzz(struct tp_cursor input)
{
    fuzz_tokenize(tokenize, input, NULL);
}
