/* The recorded system, as every reader of perf.data needs it: starts the stream, and turns the
 * records about threads, processes, mappings and losses into rows. */
#ifndef TP_SOURCES_PERF_SYSTEM_H
#define TP_SOURCES_PERF_SYSTEM_H

#include "sources/perf/mappings.h"
#include "sources/perf/recording.h"
#include "sources/perf/threads.h"
#include "stream/input.h"

/* It points into itself, so it must not move. */
struct tp_perf_system {
    struct tp_perf_recording *recording;
    struct tp_losses *losses;
    struct tp_perf_timeline timeline;
    struct tp_tasks tasks;
    struct tp_perf_mappings mappings;
    uint64_t lost_by_kernel;
    uint64_t lost_by_recorder;
};

/* Begins the input's stream with the recording's clock and facts. The system starts zeroed, but
 * for the options of its parts. */
void tp_perf_system_begin(struct tp_perf_system *system, struct tp_perf_recording *recording,
                          struct tp_input *input, const char *source, enum tp_order order);

/* Writes the facts that the recording has gained since. */
void tp_perf_system_put_facts(struct tp_perf_system *system);

/* Tells whether tp_perf_system_track() has a use for records of this type. */
bool tp_perf_system_wants(uint32_t type);

/* Takes records in time order. */
void tp_perf_system_track(struct tp_perf_system *system, const struct tp_perf_record *record);

/* Accepts one that is zeroed and was never begun. */
void tp_perf_system_deinit(struct tp_perf_system *system);

#endif
