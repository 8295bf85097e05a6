/* The trace units of a perf recording.
 *
 * After its kind and padding, AUXTRACE_INFO has u64 words: a version (0 to 2), the number of CPUs
 * in the low half of the next, a flag for overwrite mode, and a block for each CPU. A block is a
 * magic number, the CPU, the number of parameters (except in version 0) and those: TRCCONFIGR,
 * TRCTRACEIDR, TRCIDR0, TRCIDR1, TRCIDR2, TRCIDR8, TRCAUTHSTATUS, and for ETE TRCDEVARCH.
 *
 * Newer kernels hand out trace ids as they are needed, and announce each in an AUX_OUTPUT_HW_ID
 * record: the id [7:0], the sink [39:8] and a version [63:56]. From version 1 of that record, ids
 * are unique only among the units of one sink. */
#ifndef TP_SOURCES_ETM_UNITS_H
#define TP_SOURCES_ETM_UNITS_H

#include "sources/etm/configuration.h"
#include "sources/perf/record.h"

struct tp_etm_unit {
    struct tp_etm_configuration configuration;
    struct tp_etm_chunk next_chunk; /* the template that tp_etm_capture_begin() takes */
    uint32_t sink;
};

/* Zeroed is empty. */
struct tp_etm_units {
    TP_VEC(struct tp_etm_unit) list; /* the current set */
    struct tp_map numbers;           /* from a CPU to its index in `list`, plus 1 */
    struct tp_map announced;         /* from a CPU to its AUX_OUTPUT_HW_ID */
};

/* Takes an AUX_OUTPUT_HW_ID record. Give it all of them before the first set. */
TP_MUST_USE bool tp_etm_units_announce(struct tp_etm_units *units,
                                       const struct tp_perf_record *record, struct tp_error *err);

/* Writes the set that an AUXTRACE_INFO record describes, and makes it the current one. */
TP_MUST_USE bool tp_etm_units_read(struct tp_etm_units *units, const struct tp_perf_record *record,
                                   struct tp_writer *out, struct tp_error *err);

/* Returns NULL if the CPU has no unit. A `cpu` of -1, which a thread's records may have, gives the
 * first. */
struct tp_etm_unit *tp_etm_unit_of(const struct tp_etm_units *units, int32_t cpu);

/* Tells whether frames that were collected on `cpu` can hold the bytes of `unit`. */
bool tp_etm_unit_reaches(const struct tp_etm_units *units, const struct tp_etm_unit *unit,
                         int32_t cpu);

/* Writes a session, to which the unit's next chunks belong. */
void tp_etm_start_session(struct tp_etm_unit *unit, uint64_t time, struct tp_writer *out);

void tp_etm_units_deinit(struct tp_etm_units *units);

#endif
