/* The driver's tables: which tools read each source, which write each output, and which take each
 * option. */
#ifndef TP_DRIVER_ROUTES_H
#define TP_DRIVER_ROUTES_H

#include "cli/options.h"
#include "stream/format.h"

/* How much of the work a sink wants done, and what it needs kept. */
enum tp_need {
    TP_NEEDS_TOTALS, /* stacks, and their sums */
    TP_NEEDS_EVENTS, /* stacks, and each call or sample */
    TP_NEEDS_RAW,    /* addresses */
};

/* Each is a list of tools, separated by spaces. */
struct tp_route {
    const char *reading;   /* up to the point where there are addresses */
    const char *resolving; /* from there to named stacks */
    const char *optional;  /* run only if one of its options is given; may be NULL */
    bool sums_itself;      /* the reader takes --totals, and then needs no resolving */
    bool many_streams;     /* one file can hold any number of streams */
};

/* Returns NULL for a format that is no input of the driver. */
const struct tp_route *tp_route_for(enum tp_format format);

/* For a perf.data that has no stacks to unwind: one process fewer. */
extern const struct tp_route tp_route_without_unwinding;

/* What is left to do to a saved stream. Each needs the stages of the one before it too. */
enum tp_work { TP_WORK_NAMING, TP_WORK_RESOLVING, TP_WORK_DECODING };

const struct tp_route *tp_route_for_saved(enum tp_work work_left);

struct tp_sink {
    const char *format;   /* its name for --format */
    const char *suffixes; /* separated by spaces */
    const char *tool;
    const char *argument; /* one more for the tool, or NULL */
    enum tp_need need;
};

#define TP_SINK_FORMATS "text|csv|json|folded|html|svg|pprof|pftrace|sqlite|autofdo|bolt|tps"

/* In the order of TP_SINK_FORMATS. */
extern const struct tp_sink tp_sinks[];

/* Returns NULL if the name has no known suffix. */
const struct tp_sink *tp_sink_for_path(const char *path);

struct tp_routed_option {
    struct tp_option option; /* without a destination */
    const char *tools;       /* those that take it, separated by spaces */
    const char *passed_as; /* their name for it if that differs; "" if it only calls for the tool */
    bool needs_events;     /* it looks at times, which totals lack */
    bool before_stacks;    /* it goes to a filter of its own, ahead of the stages that resolve */
};

struct tp_given_option {
    const struct tp_routed_option *routed;
    const char *value; /* NULL for a flag */
};

struct tp_given_options {
    struct tp_given_option *items;
    size_t count;
    size_t capacity;
};

/* Returns a table of the routed options that `accept` picks, or of all if that is NULL. Parsing
 * adds each one to a struct tp_given_options. There is one such table in a process; it lasts to the
 * end. */
const struct tp_option *tp_routed_options(bool (*accept)(const struct tp_routed_option *routed));

/* Returns `--NAME` or `--NAME=VALUE`, under the stages' name or the driver's. The caller frees
 * it. */
char *tp_spell_option(const struct tp_given_option *given, bool for_stage);

/* Tells whether a list separated by spaces has this word. */
bool tp_list_has(const char *list, const char *word);

#endif
