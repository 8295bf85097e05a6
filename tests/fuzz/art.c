/* ART method traces, in every layout, as calls or as totals. */
#include "harness/harness.h"
#include "sources/art/tokenize.h"

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    bool is_even = tp_source_size(input->source) % 2 == 0;
    struct tp_art_options options = {.totals_only = is_even, .pid_first = !is_even};

    return tp_art_tokenize(input, options, err);
}

void fuzz(struct tp_cursor input)
{
    fuzz_tokenize(tokenize, input, NULL);
}
