/* The threads that were still waiting when the recording ended. No sum holds such a wait, and yet
 * it is what a hang looks like, so the report lists it with its length and stack. */
#ifndef TP_SINKS_REPORT_HANGS_H
#define TP_SINKS_REPORT_HANGS_H

#include "profile/summing.h"
#include "sinks/report/report.h"

/* Zeroed is empty. */
struct tp_hangs {
    TP_VEC(struct tp_hang) list;
    TP_VEC(const char *) frames; /* the stacks of them all, each from its innermost frame */
    struct tp_map by_stack;      /* by node and state: an index in `list`, plus 1 */
};

/* Call this after tp_summing_end(). */
void tp_hangs_add(struct tp_hangs *hangs, const struct tp_summing *summing);

/* Call this once, after the last stream. It prints nothing if every wait ended. */
void tp_print_hangs(const struct tp_report *report, struct tp_hangs *hangs, FILE *file);

void tp_hangs_deinit(struct tp_hangs *hangs);

#endif
