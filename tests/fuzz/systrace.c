/* ftrace's text and its wrappers, through frame-intern too. */
#include "harness/tools.h"
#include "sources/systrace/tokenize.h"

void fuzz(struct tp_cursor input)
{
    if (fuzz_tokenize(tp_systrace_tokenize, input, FUZZ_STREAM))
        fuzz_filter(frame_intern_main, "");
}
