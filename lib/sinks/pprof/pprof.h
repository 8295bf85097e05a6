/* Sums any number of streams into a profile of locations, and writes that in pprof's format. */
#ifndef TP_SINKS_PPROF_PPROF_H
#define TP_SINKS_PPROF_PPROF_H

#include "base/output.h"
#include "profile/measure.h"

/* A thread's key in the profile is an array of these, sorted by `key`. */
struct tp_pprof_label {
    const char *key;
    const char *text; /* "" for a number */
    int64_t number;
};

struct tp_pprof_period {
    const char *type; /* NULL if unknown */
    const char *unit;
    int64_t value;
};

/* Start it zeroed, then set the view. */
struct tp_pprof_export {
    const struct tp_view *view; /* it picks the default sample type */
    struct tp_profile profile;
    int64_t start;                 /* nanoseconds since 1970; 0 if no input tells */
    struct tp_pprof_period period; /* of inputs that were pprof profiles, if all have one type */
    bool has_sample_counts;        /* false if every input was a pprof profile without them */
};

struct tp_stage tp_pprof_export_stage(struct tp_pprof_export *exporter);

/* A sample type. There is one for each weight that each event has. */
struct tp_pprof_type {
    uint32_t event;
    enum tp_weight weight;
    const char *name; /* no two are equal, since pprof picks a type by name */
    const char *unit;
};

struct tp_pprof_types {
    TP_VEC(struct tp_pprof_type) list;
    size_t default_type;
    struct tp_pprof_period period;
    struct tp_interner names;
};

/* In pprof_types.c. Fills a zeroed *types, or fails if the view's event or weight is not there. */
TP_MUST_USE bool tp_pprof_types_init(struct tp_pprof_types *types,
                                     const struct tp_pprof_export *exporter,
                                     struct tp_losses *losses, struct tp_error *err);

/* Finishes the profile and writes it, gzipped. Counts in `losses` the inputs that lack the default
 * weight. */
TP_MUST_USE bool tp_pprof_export_write(struct tp_pprof_export *exporter, struct tp_output *output,
                                       struct tp_losses *losses, struct tp_error *err);

#endif
