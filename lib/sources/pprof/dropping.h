/* A profile's drop_frames and keep_frames: RE2 expressions that must match a function's whole name,
 * without its parameters. Heap profilers use them to leave the allocator out of every stack. */
#ifndef TP_SOURCES_PPROF_DROPPING_H
#define TP_SOURCES_PPROF_DROPPING_H

#include <regex.h>

#include "sources/pprof/tables.h"

/* Zeroed drops nothing. */
struct tp_pprof_dropping {
    bool has_drop;
    bool has_keep;
    regex_t drop;
    regex_t keep;
};

/* Fails if an expression is malformed, too large, or has no POSIX form. */
TP_MUST_USE bool tp_pprof_dropping_init(struct tp_pprof_dropping *dropping,
                                        const struct tp_pprof_tables *tables, struct tp_error *err);
void tp_pprof_dropping_deinit(struct tp_pprof_dropping *dropping);

bool tp_pprof_drops(const struct tp_pprof_dropping *dropping, const char *function);

#endif
