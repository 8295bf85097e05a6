/* The sample types of a pprof profile: one for each weight that each event has. */
#ifndef TP_SINKS_PPROF_PPROF_TYPES_H
#define TP_SINKS_PPROF_PPROF_TYPES_H

#include "sinks/pprof/pprof.h"

struct tp_pprof_type {
    uint32_t event; /* an index into the export's events */
    enum tp_weight weight;
    const char *name; /* no two are equal, since pprof picks a type by name */
    const char *unit;
};

/* Zeroed is empty. */
struct tp_pprof_types {
    TP_VEC(struct tp_pprof_type) list;
    size_t default_type;
    struct tp_pprof_period period;
    struct tp_interner names;
};

/* Fails if the view asks for an event or a weight that is not there. */
TP_MUST_USE bool tp_pprof_types_init(struct tp_pprof_types *types,
                                     const struct tp_pprof_export *exporter,
                                     struct tp_losses *losses, struct tp_error *err);
void tp_pprof_types_deinit(struct tp_pprof_types *types);

#endif
