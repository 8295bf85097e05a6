/* The callers of an earlier sample, with the result of looking each one up. A thread's next sample
 * usually has most of the same callers, so only the rest need a lookup. */
#ifndef TP_MODEL_CALLER_CACHE_H
#define TP_MODEL_CALLER_CACHE_H

#include "stream/records.h"
#include "stream/tails.h"

enum { TP_CACHED_CALLERS = 128, TP_CALLER_CACHES = 8 };

/* Zeroed is empty. Like a sample's lists, the arrays end at the root: see tp_caller_cache_start().
 */
struct tp_caller_cache {
    uint64_t generation;
    int32_t pid;
    bool adjusted;
    size_t depth;
    uint64_t pcs[TP_CACHED_CALLERS];
    uint64_t results[TP_CACHED_CALLERS];
};

/* Where the `depth` outermost callers start in a cache's arrays. */
static inline size_t tp_caller_cache_start(size_t depth)
{
    return TP_CACHED_CALLERS - depth;
}

/* Threads take turns in a recording, so each gets one of TP_CALLER_CACHES. */
static inline size_t tp_caller_cache_number(const struct tp_raw_sample *sample)
{
    return (uint32_t)sample->tid % TP_CALLER_CACHES;
}

/* The pcs that a cache can hold: those that are return addresses in user code. */
static inline size_t tp_cacheable_callers(const struct tp_raw_sample *sample)
{
    size_t others = (size_t)sample->kernel_pcs + 1;

    return sample->pcs.count > others ? TP_MIN(sample->pcs.count - others, TP_CACHED_CALLERS) : 0;
}

/* Cuts the cache back to what it shares with `sample`. `generation` must change whenever anything
 * else that the results depend on does. */
static inline void tp_caller_cache_trim(struct tp_caller_cache *cache,
                                        const struct tp_raw_sample *sample, uint64_t generation)
{
    size_t most = TP_MIN(cache->depth, tp_cacheable_callers(sample));

    if (cache->generation != generation || cache->pid != sample->pid ||
        cache->adjusted != sample->adjusted) {
        cache->generation = generation;
        cache->pid = sample->pid;
        cache->adjusted = sample->adjusted;
        most = 0;
    }
    cache->depth =
        tp_shared_tail(cache->pcs + TP_CACHED_CALLERS, sample->pcs.items + sample->pcs.count, most);
}

/* Adds the sample's pc at `index`, if that is the cache's next and there is room. */
static inline bool tp_caller_cache_extend(struct tp_caller_cache *cache,
                                          const struct tp_raw_sample *sample, size_t index,
                                          uint32_t result)
{
    if (cache->depth != sample->pcs.count - 1 - index ||
        cache->depth >= tp_cacheable_callers(sample))
        return false;

    size_t place = tp_caller_cache_start(++cache->depth);

    cache->pcs[place] = sample->pcs.items[index];
    cache->results[place] = result;
    return true;
}

#endif
