/* Limits on growth, for a comparison that is to fail a build. */
#ifndef TP_SINKS_DIFF_GATE_H
#define TP_SINKS_DIFF_GATE_H

#include "sinks/diff/compare.h"

/* Percentages. A limit that is NAN is off. */
struct tp_gates {
    double total;     /* on the growth of the total weight */
    double function;  /* on the growth of each function's self and total weight */
    double min_share; /* smaller functions are not checked; of the new side's weight */
};

struct tp_breach {
    const char *kind; /* "overall", or a function's "self" or "total" */
    const struct tp_change *change;
    double limit;
};

struct tp_breaches {
    struct tp_breach *items;
    size_t count;
    size_t capacity;
};

/* Returns the growth that is over a limit and is not noise. The caller frees the items. */
struct tp_breaches tp_check_gates(const struct tp_comparison *comparison,
                                  const struct tp_gates *gates);

/* One line, without its newline. */
void tp_append_breach(struct tp_buffer *text, const struct tp_comparison *comparison,
                      const struct tp_breach *breach);

#endif
