/* Which file had each path as a recording ended, and when that was on the wall clock.
 *
 * perf reads the header's build ids from the paths as it ends, so each is true only of the last
 * file there. The stream must say so before that file's mapping comes, which takes a survey of
 * the whole recording. Most recordings need none, because their files are still in place. */
#ifndef TP_SOURCES_PERF_HISTORY_H
#define TP_SOURCES_PERF_HISTORY_H

#include "base/intern.h"
#include "base/map.h"
#include "stream/input.h"
#include "stream/records.h"

/* Zeroed is a history that knows nothing. */
struct tp_perf_history {
    struct tp_interner places;                 /* a device and a path */
    TP_VEC(struct tp_perf_occupant) occupants; /* by the id of the place, less one */
    uint64_t first_time;                       /* of the records that have one */
    uint64_t last_time;

    uint64_t created;    /* the wall-clock time when the input's file was */
    uint64_t wall_start; /* the same, if a survey shows that it is the file that perf wrote */
    uint64_t wall_end;   /* a copy's is later than the truth */
    bool is_end_written;
    struct tp_map undisturbed; /* by place: the inode and generation that need no survey */
};

/* In the survey, call this with every record's time, and the next with every mapping. */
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

/* These write them as facts. They differ from copy to copy, so call the first only for a mapping
 * that needs it, and the second after a survey. */
void tp_perf_history_put_end(struct tp_perf_history *history, struct tp_writer *out);
void tp_perf_history_put_start(struct tp_perf_history *history, struct tp_writer *out);

/* Tells whether a survey could change how a mapping's addresses are named. `build_id` is the one
 * that the header has for its path, or NULL. */
bool tp_perf_needs_history(struct tp_perf_history *history, const struct tp_mmap *mmap,
                           const char *build_id);

/* Tells whether a later mapping has another file at the same path of the same device. */
bool tp_perf_is_superseded(struct tp_perf_history *history, const struct tp_mmap *mmap);

/* Returns a wall-clock time no earlier than a record's, or 0 if the recording's end is the best. */
uint64_t tp_perf_latest_wall_time(const struct tp_perf_history *history, uint64_t time);

void tp_perf_history_deinit(struct tp_perf_history *history);

#endif
