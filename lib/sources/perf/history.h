/* Tracks which file was at each mapped path when a recording ended, and dates the recording on the
 * wall clock.
 *
 * perf reads the header's build ids from the paths as it exits, so each id is true only of the last
 * file at its path. The stream must say whether a mapping is of that file, which takes an extra
 * pass over the whole recording, called the survey. Most recordings need no survey, because their
 * files are still in place. */
#ifndef TP_SOURCES_PERF_HISTORY_H
#define TP_SOURCES_PERF_HISTORY_H

#include "base/intern.h"
#include "base/map.h"
#include "stream/input.h"
#include "stream/records.h"

/* Zeroed is empty. */
struct tp_perf_history {
    struct tp_interner places;                 /* each is a device and a path */
    TP_VEC(struct tp_perf_occupant) occupants; /* by the id of the place, less one */
    uint64_t first_time;                       /* of the records that have one */
    uint64_t last_time;

    uint64_t created;    /* when the input file was created, on the wall clock */
    uint64_t wall_start; /* `created`, if the survey shows that the input is not a copy */
    uint64_t wall_end;   /* when the input was last written; too late if it is a copy */
    bool is_end_written;
    struct tp_map undisturbed; /* by place: the inode and generation that need no survey */
};

/* In the survey, call this with every record's time, and tp_perf_history_add_file() with every
 * mapping. */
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

/* These write the recording's end and start as facts. The times differ between copies of a
 * recording, so write the end only when a mapping needs it, and the start only after a survey. */
void tp_perf_history_put_end(struct tp_perf_history *history, struct tp_writer *out);
void tp_perf_history_put_start(struct tp_perf_history *history, struct tp_writer *out);

/* Tells whether a survey could change how a mapping's addresses are named. `build_id` is the one
 * that the header has for its path, or NULL. */
bool tp_perf_needs_history(struct tp_perf_history *history, const struct tp_mmap *mmap,
                           const char *build_id);

/* Tells whether a later mapping has another file at the same path of the same device. */
bool tp_perf_is_superseded(struct tp_perf_history *history, const struct tp_mmap *mmap);

/* Returns the latest wall-clock time at which a record can have been written, or 0 if nothing
 * better than the recording's end is known. */
uint64_t tp_perf_latest_wall_time(const struct tp_perf_history *history, uint64_t time);

void tp_perf_history_deinit(struct tp_perf_history *history);

#endif
