/* Reports on a finished profile: tables for people, and CSV and JSON for programs. */
#ifndef TP_SINKS_REPORT_REPORT_H
#define TP_SINKS_REPORT_REPORT_H

#include <stdio.h>

#include "sinks/common/grid.h"
#include "sinks/common/groups.h"

struct tp_report {
    const struct tp_profile *profile;
    struct tp_measure measure;
    const struct tp_loss_counters *losses;
    size_t top; /* rows in a table */
    struct tp_layout layout;
};

/* One ranked table. */
struct tp_ranking {
    struct tp_grouping grouping;
    bool by_total;
    bool only_hot;       /* leaves out what has no self weight */
    const char *pattern; /* what gave the grouping's matches */
};

/* The heading: inputs, duration, event and sums. */
void tp_print_summary(const struct tp_report *report, FILE *file);
void tp_print_ranking(const struct tp_report *report, const struct tp_ranking *ranking, FILE *file);

extern const enum tp_state_total_state tp_state_order[TP_STATE_COUNT]; /* that of the columns */

/* The time that the busiest threads spent in each state, if the profile has states. */
void tp_print_thread_states(const struct tp_report *report, FILE *file);

/* The pruned call tree, if the profile has calls. `whose` follows "Hot paths" in its title. */
void tp_print_hot_paths(const struct tp_report *report, bool main_only, const char *whose,
                        FILE *file);

/* The source of the functions that match, by index. The profile must be by_line. */
void tp_print_source(const struct tp_report *report, const bool *matches,
                     const struct tp_strings *folders, FILE *file);

/* Threads, the hottest functions and the hot paths. With `skips_idle`, a method trace is shown as
 * its main thread's wall time and all threads' CPU time, since most threads only wait. */
void tp_print_overview(const struct tp_report *report, bool skips_idle, FILE *file);

void tp_write_report_csv(const struct tp_report *report, const struct tp_ranking *ranking,
                         FILE *file);
void tp_write_report_json(const struct tp_report *report, const struct tp_ranking *ranking,
                          FILE *file);

#endif
