/* A finished comparison as tables, as JSON, and as a flame graph. */
#ifndef TP_SINKS_DIFF_SHOW_H
#define TP_SINKS_DIFF_SHOW_H

#include "sinks/diff/gate.h"
#include "sinks/flame/flame.h"

struct tp_diff_report {
    const struct tp_comparison *comparison;
    const struct tp_breaches *breaches;
    const struct tp_loss_counters *losses;
    size_t top; /* rows in a table */
};

void tp_print_comparison(const struct tp_diff_report *report, FILE *file);
void tp_write_comparison_json(const struct tp_diff_report *report, FILE *file);

/* Fills an empty graph with the mean of each side's runs. It renames the runs' functions and
 * threads. */
void tp_flame_of_comparison(struct tp_flame *flame, struct tp_comparison *comparison,
                            enum tp_root root, struct tp_losses *losses);

/* The input's name, or "N runs". */
void tp_append_side(struct tp_buffer *text, const struct tp_comparison *comparison,
                    enum tp_side side);

/* "+1.25 ms (+4.0%)" */
void tp_append_growth(struct tp_buffer *text, const struct tp_change *change, const char *unit);

#endif
