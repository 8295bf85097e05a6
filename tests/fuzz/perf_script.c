/* The text of perf script, through frame-intern too. */
#include "harness/tools.h"
#include "sources/perf_script/tokenize.h"

void fuzz(struct tp_cursor input)
{
    if (fuzz_tokenize(tp_perf_script_tokenize, input, FUZZ_STREAM))
        fuzz_filter(frame_intern_main, "");
}
