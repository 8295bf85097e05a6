#include "sinks/report/top.h"

#define UNSET UINT64_MAX

static uint64_t top = UNSET;

const struct tp_option tp_top_options[] = {
    {"top", "N", "rows in a table, or 0 for all; by default 15 in text and all otherwise",
     .number = &top},
    {0},
};

size_t tp_top_rows(bool is_text)
{
    const size_t rows_of_text = 15;

    if (top == UNSET && is_text)
        return rows_of_text;
    return top == 0 ? SIZE_MAX : (size_t)top;
}
