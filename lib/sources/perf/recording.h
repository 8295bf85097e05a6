/* What a perf.data file says about the recording as a whole. A file gives all of it before the
 * first record is read; a pipe gives it in records, usually its first. */
#ifndef TP_SOURCES_PERF_RECORDING_H
#define TP_SOURCES_PERF_RECORDING_H

#include "sources/perf/files.h"
#include "sources/perf/record.h"
#include "sources/perf/tracepoints.h"

struct tp_perf_fact {
    const char *key;
    const char *value;
};

/* Whether the recorder followed chosen threads, or watched whole processors. */
enum tp_perf_scope { TP_PERF_SCOPE_UNKNOWN, TP_PERF_SCOPE_THREADS, TP_PERF_SCOPE_CPUS };

/* Zeroed is empty. */
struct tp_perf_recording {
    struct tp_perf_attrs attrs;
    struct tp_perf_files files;
    TP_VEC(struct tp_perf_fact) facts; /* whoever writes them out empties the list */
    enum tp_perf_aux_kind aux_kind;    /* known once its AUXTRACE_INFO is read */
    struct tp_perf_tracepoints tracepoints;
    enum tp_perf_scope scope;

    bool is_simpleperf;
    bool chains_adjusted; /* the recorder moved return addresses back into the calls */
    bool traces_off_cpu;
    const char *stated_clock;

    struct tp_interner texts;
};

/* Tells whether tp_perf_read_feature() has a use for this feature. */
bool tp_perf_wants_feature(uint64_t feature);

/* Each returns false if what it is given is damaged, and keeps what it could read. */
TP_MUST_USE bool tp_perf_read_feature(struct tp_perf_recording *recording, uint64_t feature,
                                      struct tp_cursor content);
/* Ignores a record that does not describe the recording. */
TP_MUST_USE bool tp_perf_learn_from(struct tp_perf_recording *recording,
                                    const struct tp_perf_record *record);

/* The clock of the records' times, for a stream's header. */
const char *tp_perf_clock(const struct tp_perf_recording *recording);

void tp_perf_recording_deinit(struct tp_perf_recording *recording);

#endif
