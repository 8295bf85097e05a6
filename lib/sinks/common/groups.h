/* Self and total weight of the parts of a profile: functions, threads, binaries and so on. */
#ifndef TP_SINKS_COMMON_GROUPS_H
#define TP_SINKS_COMMON_GROUPS_H

#include "profile/measure.h"

enum tp_group_key {
    TP_BY_FUNCTION,
    TP_BY_BINARY,
    TP_BY_PACKAGE,
    TP_BY_LINE, /* the profile must be by_line */
    TP_BY_THREAD,
    TP_BY_PROCESS,
    TP_BY_INPUT,
    TP_BY_STATE, /* the event must be that of thread states */
    TP_BY_WAKER, /* likewise, and the profile by_waker */
    TP_BY_LABEL,
    TP_GROUP_KEY_COUNT,
};

extern const char *const tp_group_key_names[TP_GROUP_KEY_COUNT];

/* The other keys are of threads or their states, for which self and total weight are equal. */
static inline bool tp_is_frame_key(enum tp_group_key key)
{
    return key < TP_BY_THREAD;
}

static inline bool tp_is_state_key(enum tp_group_key key)
{
    return key == TP_BY_STATE || key == TP_BY_WAKER;
}

enum tp_relation {
    TP_EVERY_FRAME,
    TP_MATCHED, /* one group: the matched functions */
    TP_CALLERS, /* the weight of the matched functions, under each of their callers */
    TP_CALLEES, /* the weight of what they call */
};

struct tp_grouping {
    uint32_t event;
    enum tp_group_key key;
    const char *label; /* for TP_BY_LABEL */
    bool main_only;    /* leaves out all but main threads */
    enum tp_relation relation;
    const bool *matches; /* by function, for a relation */
};

struct tp_sums {
    struct tp_amounts self;
    struct tp_amounts total; /* each stack once, however often it holds the group */
};

struct tp_group {
    const char *name;
    const char *detail; /* a function's binary, a line's function or a thread's id; else "" */
    const char *place;  /* for text: a function's binary or a line's file, without its folders */
    struct tp_sums sums;
    int64_t sorted_by; /* for tp_groups_sort() */
};

struct tp_groups {
    TP_VEC(struct tp_group) list; /* those with any weight */
    /* 100%, by weight. As in pprof, a stack with negative weight adds its absolute value. */
    double whole[TP_WEIGHT_COUNT];
    struct tp_interner strings;
    struct tp_interner keys;
    struct tp_map function_names; /* the profile's strings, in place of `keys` if by function */
    TP_VEC(const char *) scopes;  /* by group, likewise: see profile/namesakes.h */
};

/* The result borrows names from the profile. Release it with tp_groups_deinit(). */
struct tp_groups tp_groups_of(const struct tp_profile *profile, const struct tp_grouping *grouping);

/* Adds a group with no weight for each value of a key of threads. Returns each thread's index + 1
 * in the list, for the caller to free. `label` is for TP_BY_LABEL. */
uint32_t *tp_group_threads(struct tp_groups *groups, const struct tp_profile *profile,
                           enum tp_group_key key, const char *label);

/* Puts the `top` heaviest first, ties in order of name, and the rest after them in no order. */
void tp_groups_sort(struct tp_groups *groups, enum tp_weight weight, bool by_total, size_t top);
void tp_groups_deinit(struct tp_groups *groups);

/* Returns the sums of groups 0 to `group_count` - 1, for the caller to free. `group_of` gives each
 * node's group. Only the grouping's `event` and `main_only` count here. */
struct tp_sums *tp_sum_groups(const struct tp_profile *profile, const struct tp_grouping *grouping,
                              const uint32_t *group_of, size_t group_count);

#endif
