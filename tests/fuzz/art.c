/* ART method traces, in every layout, as calls or as totals. */
#include "art/tokenize.h"
#include "harness/harness.h"

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    bool totals_only = tp_source_size(input->source) % 2 == 0;

    return tp_art_tokenize(input, totals_only, err);
}

void fuzz(struct tp_cursor input)
{
    fuzz_tokenize(tokenize, input, NULL);
}
