/* A line of folded stacks is frames from root to leaf joined by `;`, white space, and a weight.
 * Names may hold spaces, so the weight is the last word. Some profilers write fractions, some
 * write comments, and some end a name in _[k], _[j] or the like to mark kernel and JIT code. */
#ifndef TP_SOURCES_FOLDED_LINE_H
#define TP_SOURCES_FOLDED_LINE_H

#include "base/lines.h"

/* The sum of two parts, since a double would round a large whole number. */
struct tp_folded_weight {
    int64_t whole;
    double fraction;
};

struct tp_folded_line {
    enum {
        TP_LINE_BLANK, /* or a comment */
        TP_LINE_STACK,
        TP_LINE_LOCAL_NUMBER, /* its number has a comma, which is ambiguous */
        TP_LINE_ODD,
    } type;
    const char *stack;
    const char *word; /* the last one */
    struct tp_folded_weight weight;
};

/* Ends a stack's text before its weight, so a second call splits off the weight before that. */
struct tp_folded_line tp_split_folded_line(char *text);

/* Tells whether a CR follows a weight or is in a comment, where it may end a line. Any other CR is
 * part of a name. */
bool tp_may_hide_a_line(const char *text);

#endif
