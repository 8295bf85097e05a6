#include "sources/etm/speculation.h"

/* These happened whichever way the branches around them went. */
static bool survives_cancel(const struct tp_etm_packet *element)
{
    return element->type == TP_ETM_TIMESTAMP || element->type == TP_ETM_TIMESTAMP_MARKER ||
           element->type == TP_ETM_CYCLE_COUNT || element->type == TP_ETM_EVENT ||
           element->type == TP_ETM_INSTRUMENTATION;
}

/* Executes `count` P0 elements, which the queue has, and all else up to the next one. */
static void commit(struct tp_etm_speculation *speculation, uint64_t count)
{
    speculation->depth -= count;
    for (; speculation->oldest < speculation->queue.count; speculation->oldest++) {
        struct tp_etm_packet *element = &speculation->queue.items[speculation->oldest];
        uint32_t p0 = element->p0;

        if (p0 <= count) {
            tp_etm_walk_element(speculation->walk, element);
            count -= p0;
            continue;
        }
        if (count > 0 && element->type == TP_ETM_ATOMS) {
            element->p0 = (uint32_t)count;
            tp_etm_walk_element(speculation->walk, element);
            element->value >>= count;
        }
        element->p0 = p0 - (uint32_t)count;
        break;
    }
}

/* Closes up the queue from `first` on, over the elements that have become TP_ETM_NO_ELEMENT. */
static void close_up(struct tp_etm_speculation *speculation, size_t first)
{
    struct tp_etm_packet *elements = speculation->queue.items;
    size_t kept = first;

    for (size_t index = first; index < speculation->queue.count; index++)
        if (elements[index].type != TP_ETM_NO_ELEMENT)
            elements[kept++] = elements[index];
    speculation->queue.count = kept;
}

/* Removes the newest `count` P0 elements, which the queue has, and what depends on them. */
static void cancel(struct tp_etm_speculation *speculation, uint64_t count)
{
    size_t index = speculation->queue.count;

    speculation->depth -= count;
    while (count > 0) {
        struct tp_etm_packet *element = &speculation->queue.items[--index];
        uint32_t cancelled = (uint32_t)TP_MIN(count, element->p0);

        count -= cancelled;
        element->p0 -= cancelled;
        if (element->p0 == 0 && !survives_cancel(element))
            element->type = TP_ETM_NO_ELEMENT;
    }
    close_up(speculation, index);
}

/* Inverts the newest atom, and removes the addresses that it led to. */
static bool mispredict(struct tp_etm_speculation *speculation)
{
    for (size_t index = speculation->queue.count; index-- > speculation->oldest;) {
        struct tp_etm_packet *element = &speculation->queue.items[index];

        if (element->type == TP_ETM_ADDRESS)
            element->type = element->has_context ? TP_ETM_CONTEXT : TP_ETM_NO_ELEMENT;
        if (element->type == TP_ETM_ATOMS)
            element->value ^= UINT64_C(1) << (element->p0 - 1);
        if (element->type == TP_ETM_ATOMS || element->type == TP_ETM_PLACEHOLDER) {
            close_up(speculation, index);
            return true;
        }
    }
    return false;
}

bool tp_etm_speculation_is_full(const struct tp_etm_speculation *speculation)
{
    return speculation->queue.count - speculation->oldest >= TP_MAX_ETM_SPECULATION;
}

static bool enqueue(struct tp_etm_speculation *speculation, const struct tp_etm_packet *packet)
{
    size_t waiting = speculation->queue.count - speculation->oldest;

    if (tp_etm_speculation_is_full(speculation))
        return false;
    if (speculation->oldest > waiting) {
        memcpy(speculation->queue.items, speculation->queue.items + speculation->oldest,
               waiting * sizeof *packet);
        speculation->queue.count = waiting;
        speculation->oldest = 0;
    }
    TP_PUSH(&speculation->queue, *packet);
    speculation->depth += packet->p0;
    return true;
}

bool tp_etm_speculate(struct tp_etm_speculation *speculation, const struct tp_etm_packet *packet)
{
    uint64_t commits = packet->commits;

    if (packet->type != TP_ETM_NO_ELEMENT && !enqueue(speculation, packet))
        return false;
    if (speculation->depth > speculation->max_depth)
        commits = speculation->depth - speculation->max_depth;
    if (commits + packet->cancels > speculation->depth)
        return false;
    commit(speculation, commits);
    if (packet->cancels > 0) {
        cancel(speculation, packet->cancels);
        commit(speculation, 0);
    }
    return !packet->mispredicts || mispredict(speculation);
}

void tp_etm_speculation_abandon(struct tp_etm_speculation *speculation)
{
    cancel(speculation, speculation->depth);
    commit(speculation, 0);
}
