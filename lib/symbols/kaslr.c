#include "symbols/kaslr.h"

#include "base/text.h"

const char *tp_kernel_landmark(const struct tp_stream *stream)
{
    return tp_fact(stream, "kernel_symbol");
}

uint64_t tp_kernel_shift_to(const struct tp_stream *stream, uint64_t landmark_address)
{
    uint64_t recorded;

    if (!tp_parse_u64(tp_fact(stream, "kernel_symbol_address"), 16, &recorded))
        return 0;
    return recorded != 0 && landmark_address != 0 ? landmark_address - recorded : 0;
}
