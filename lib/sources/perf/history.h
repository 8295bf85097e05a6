/* Which file had each path as a recording ended, and when that was on the wall clock.
 *
 * perf reads the header's build ids from the paths as it ends, so each is true only of the last
 * file there. The stream must say so before that file's mapping comes, which takes a first pass. */
#ifndef TP_SOURCES_PERF_HISTORY_H
#define TP_SOURCES_PERF_HISTORY_H

#include "base/intern.h"
#include "stream/input.h"
#include "stream/records.h"

/* Zeroed is a history that knows nothing. */
struct tp_perf_history {
    struct tp_interner places;                 /* a device and a path */
    TP_VEC(struct tp_perf_occupant) occupants; /* by the id of the place, less one */
    uint64_t first_time;                       /* of the records that have one */
    uint64_t last_time;

    uint64_t wall_start; /* 0 unless the input is the very file that the recorder wrote */
    uint64_t wall_end;   /* a copy's is later than the truth */
    bool dates_written;
};

/* In the first pass, call this with every record's time, and the next with every mapping. */
static inline void tp_perf_history_add_time(struct tp_perf_history *history, uint64_t time)
{
    if (time != 0 && (history->first_time == 0 || time < history->first_time))
        history->first_time = time;
    history->last_time = TP_MAX(history->last_time, time);
}

void tp_perf_history_add_file(struct tp_perf_history *history, const struct tp_mmap *mmap,
                              uint64_t time);

/* Takes the wall-clock times from the input's file, if it is one. */
void tp_perf_history_date(struct tp_perf_history *history, const struct tp_input *input);

/* Writes them as facts, once. They differ from copy to copy, so call this only for a mapping that
 * needs them. */
void tp_perf_history_put_dates(struct tp_perf_history *history, struct tp_writer *out);

/* Tells whether a later mapping has another file at the same path of the same device. */
bool tp_perf_is_superseded(struct tp_perf_history *history, const struct tp_mmap *mmap);

/* Returns a wall-clock time no earlier than a record's, or 0 if the recording's end is the best. */
uint64_t tp_perf_latest_wall_time(const struct tp_perf_history *history, uint64_t time);

void tp_perf_history_deinit(struct tp_perf_history *history);

#endif
