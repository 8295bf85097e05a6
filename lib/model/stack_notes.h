/* A queue of what samples and slices tell of threads' stacks, in time order.
 *
 * A writer sends a batch of calls or samples ahead of the scheduler events of the same stretch of
 * time, so what they tell has to wait for those. */
#ifndef TP_MODEL_STACK_NOTES_H
#define TP_MODEL_STACK_NOTES_H

#include "base/memory.h"
#include "stream/table.h"

/* Several batches: a note this far back precedes every scheduler event that is still to come. */
enum { TP_MAX_STACK_NOTES = 8 * TP_TABLE_ROWS };

enum tp_stack_source { TP_NO_STACK, TP_CPU_SAMPLE, TP_SWITCH_SAMPLE, TP_OPEN_SLICE };

struct tp_stack_note {
    int64_t ts;
    uint32_t thread_id;
    uint32_t callsite;
    int32_t cpu;
    enum tp_stack_source source;
};

/* Zeroed is empty. */
struct tp_stack_notes {
    struct tp_stack_note *ring;
    uint32_t first;
    uint32_t count;
};

/* The queue must not be full. */
static inline void tp_push_stack_note(struct tp_stack_notes *notes, struct tp_stack_note note)
{
    if (notes->ring == NULL)
        notes->ring = tp_resize(NULL, TP_MAX_STACK_NOTES, sizeof note);
    notes->ring[(notes->first + notes->count++) % TP_MAX_STACK_NOTES] = note;
}

/* Returns NULL unless the oldest note is from `ts` or earlier. */
static inline const struct tp_stack_note *tp_stack_note_by(const struct tp_stack_notes *notes,
                                                           int64_t ts)
{
    return notes->count > 0 && notes->ring[notes->first].ts <= ts ? &notes->ring[notes->first]
                                                                  : NULL;
}

static inline struct tp_stack_note tp_pop_stack_note(struct tp_stack_notes *notes)
{
    struct tp_stack_note note = notes->ring[notes->first];

    notes->count--;
    notes->first = notes->count > 0 ? (notes->first + 1) % TP_MAX_STACK_NOTES : 0;
    return note;
}

#endif
