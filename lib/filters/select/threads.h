/* Selects threads by name, id, process and label. */
#ifndef TP_FILTERS_SELECT_THREADS_H
#define TP_FILTERS_SELECT_THREADS_H

#include "base/map.h"
#include "filters/select/criteria.h"
#include "stream/records.h"

struct tp_thread_match {
    bool wanted;
    bool applied; /* some event was already kept or dropped because of it */
};

/* Zeroed is empty. */
struct tp_thread_choice {
    TP_VEC(struct tp_thread_match) matches; /* by thread id */
    struct tp_map ids;                      /* a tid to its latest thread id */
};

/* Decides whether a thread is selected, by its current row in `stream`, which keeps threads. Id 0
 * is for events with none. */
void tp_match_thread(struct tp_thread_choice *choice, struct tp_criteria *criteria,
                     struct tp_stream *stream, uint32_t id);

/* True also if no process is chosen. */
bool tp_is_chosen_process(struct tp_criteria *criteria, const struct tp_thread *thread);
void tp_thread_choice_deinit(struct tp_thread_choice *choice);

static inline bool tp_wants_thread(struct tp_thread_choice *choice, uint32_t id)
{
    choice->matches.items[id].applied = true;
    return choice->matches.items[id].wanted;
}

#endif
