/* Compares the runs of a base with those of a new build, by name. Start it zeroed, set the options,
 * add the runs and call tp_compare(). */
#ifndef TP_SINKS_DIFF_COMPARE_H
#define TP_SINKS_DIFF_COMPARE_H

#include "profile/measure.h"
#include "sinks/diff/change.h"

struct tp_compared_run {
    struct tp_profile profile;
    enum tp_side side;
    struct tp_measure measure;
    double total;
    double scale; /* 1 unless normalised, or another run counts finer fractions */
};

struct tp_changes {
    struct tp_change *items;
    size_t count;
    size_t capacity;
};

struct tp_comparison {
    bool normalize;   /* scale every run to the base's mean total */
    bool exact_names; /* keep what diff/stable.h and profile/plain_name.h remove */

    TP_VEC(struct tp_compared_run *) runs; /* the base's first, once compared */
    struct tp_change total;                /* never normalised */

    /* Each lists every name: real changes from the largest down, then noise, then the rest. */
    struct tp_changes selves; /* of functions */
    struct tp_changes totals;
    struct tp_changes threads;

    struct tp_interner function_names;
    struct tp_interner thread_names;
    struct tp_interner seen_functions; /* the names as the runs have them */
    TP_VEC(uint32_t) function_ids;     /* in `function_names`, by id in `seen_functions` minus 1 */
};

/* Returns an empty profile, for one run's stream. */
struct tp_profile *tp_add_run(struct tp_comparison *comparison, enum tp_side side);

/* The first run of the base settles the event and the weight. Fails if another run lacks them, or
 * if a side has no weight at all. */
TP_MUST_USE bool tp_compare(struct tp_comparison *comparison, const struct tp_view *view,
                            struct tp_losses *losses, struct tp_error *err);

void tp_comparison_deinit(struct tp_comparison *comparison);

/* The name under which a function or a thread is compared. */
const char *tp_compared_function(struct tp_comparison *comparison, const char *name);
const char *tp_compared_thread(struct tp_comparison *comparison, const char *name);

/* How many of the first changes are not zero. */
size_t tp_count_changed(const struct tp_changes *changes);

#endif
