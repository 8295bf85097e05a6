#include "sinks/report/top.h"

const struct tp_option tp_top_options[] = {
    {.spec = &tp_top_option, .type = TP_OPTION_NUMBER},
    {0},
};

size_t tp_top_rows(uint64_t top, bool is_text)
{
    const size_t rows_of_text = 15;

    if (top == TP_TOP_UNSET && is_text)
        return rows_of_text;
    return top == 0 ? SIZE_MAX : (size_t)top;
}
