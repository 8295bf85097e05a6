/* Which code was unmapped while a capture was being taken. A capture is decoded with the mappings
 * at its end, and the trace does not show when a mapping changed. So if an address held other code
 * earlier in the capture, either version may be what ran.
 *
 * Time is counted in "moments" here: a moment is the number of displacements so far. */
#ifndef TP_SOURCES_ETM_HISTORY_H
#define TP_SOURCES_ETM_HISTORY_H

#include "model/spaces.h"

/* Addresses where a process has lost the code of one mapping, which is `row` of its spaces. */
struct tp_etm_displacement {
    uint64_t start;
    uint64_t end;
    uint32_t row;
    uint32_t older; /* the moment after that process's previous one, or 0 */
};

/* Zeroed is empty. */
struct tp_etm_history {
    TP_VEC(struct tp_etm_displacement) displacements;

    /* The rest is private. */
    struct tp_map latest;                   /* by pid, the moment after its latest displacement */
    TP_VEC(struct tp_etm_unit_start) units; /* by configuration */
    struct tp_map thread_starts;            /* by configuration and tid */
};

/* Tells whether both rows put the same bytes of one file at each address that they share. */
bool tp_etm_is_same_load(const struct tp_mmap *a, const struct tp_mmap *b);

/* Call these before `spaces` gets the row. */
void tp_etm_history_map(struct tp_etm_history *history, const struct tp_spaces *spaces,
                        const struct tp_mmap *mmap);
void tp_etm_history_change(struct tp_etm_history *history, const struct tp_spaces *spaces,
                           const struct tp_process_change *change);

/* Returns the moment after a process's latest displacement, or 0. Modules have the pid -1. */
uint32_t tp_etm_history_latest(const struct tp_etm_history *history, int32_t pid);

void tp_etm_history_start_session(struct tp_etm_history *history,
                                  const struct tp_etm_session *session);

/* Returns the earliest moment at which a chunk's trace can have begun. */
uint32_t tp_etm_history_start_of(struct tp_etm_history *history, const struct tp_etm_chunk *chunk);
void tp_etm_history_end_chunk(struct tp_etm_history *history, const struct tp_etm_chunk *chunk);

void tp_etm_history_deinit(struct tp_etm_history *history);

#endif
