/* Recognising text that has no magic number, from a sample of its lines. */
#ifndef TP_STREAM_TEXT_FORMAT_H
#define TP_STREAM_TEXT_FORMAT_H

#include "stream/format.h"

struct tp_text_verdict {
    enum tp_format format;
    size_t odd_line; /* the number of the first that is no folded stack, or 0 */
};

/* `is_cut` tells that the text goes on after the sample. */
struct tp_text_verdict tp_judge_text(struct tp_cursor sample, bool is_cut);

/* A line of folded text that starts with `#` is a comment, unless it is plainly a stack, as
 * `#worker;run 12` is. */
bool tp_is_folded_comment(const char *line, size_t size);

#endif
