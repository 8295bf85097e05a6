/* The callers of an earlier sample, with what each came to. A thread's next sample usually has most
 * of them too, and then only the rest need looking up. */
#ifndef TP_MODEL_TRAIL_H
#define TP_MODEL_TRAIL_H

#include "stream/records.h"
#include "stream/tails.h"

enum { TP_TRAIL_DEPTH = 128, TP_TRAILS = 8 };

/* Zeroed is empty. Like a sample's lists, the arrays end at the root: see tp_trail_place(). */
struct tp_trail {
    uint64_t generation;
    int32_t pid;
    bool adjusted;
    size_t depth;
    uint64_t pcs[TP_TRAIL_DEPTH];
    uint64_t results[TP_TRAIL_DEPTH];
};

/* Where the `depth` outermost callers start in a trail's arrays. */
static inline size_t tp_trail_place(size_t depth)
{
    return TP_TRAIL_DEPTH - depth;
}

/* Threads take turns in a recording, so each gets one of TP_TRAILS. */
static inline size_t tp_trail_number(const struct tp_raw_sample *sample)
{
    return (uint32_t)sample->tid % TP_TRAILS;
}

/* The pcs that a trail can hold: those that are return addresses in user code. */
static inline size_t tp_trail_room(const struct tp_raw_sample *sample)
{
    size_t others = (size_t)sample->kernel_pcs + 1;

    return sample->pcs.count > others ? TP_MIN(sample->pcs.count - others, TP_TRAIL_DEPTH) : 0;
}

/* Cuts the trail back to what it shares with `sample`. `generation` stands for all else that
 * results depend on. */
static inline void tp_trail_follow(struct tp_trail *trail, const struct tp_raw_sample *sample,
                                   uint64_t generation)
{
    size_t most = TP_MIN(trail->depth, tp_trail_room(sample));

    if (trail->generation != generation || trail->pid != sample->pid ||
        trail->adjusted != sample->adjusted) {
        trail->generation = generation;
        trail->pid = sample->pid;
        trail->adjusted = sample->adjusted;
        most = 0;
    }
    trail->depth =
        tp_shared_tail(trail->pcs + TP_TRAIL_DEPTH, sample->pcs.items + sample->pcs.count, most);
}

/* Adds the sample's pc at `index`, if that is the trail's next and there is room. */
static inline bool tp_trail_extend(struct tp_trail *trail, const struct tp_raw_sample *sample,
                                   size_t index, uint32_t result)
{
    if (trail->depth != sample->pcs.count - 1 - index || trail->depth >= tp_trail_room(sample))
        return false;

    size_t place = tp_trail_place(++trail->depth);

    trail->pcs[place] = sample->pcs.items[index];
    trail->results[place] = result;
    return true;
}

#endif
