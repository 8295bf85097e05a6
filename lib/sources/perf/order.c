#include "sources/perf/order.h"

/* An index entry's key is the record's time. Its value is twice the record's offset, plus 0 or 1
 * for which of the two rounds holds it. */

#define MAX_WAITING_BYTES (16 * TP_MIB)
#define MERGED_ROUND_BYTES (2 * TP_MIB)

/* A record that waits is stored as its struct followed by its body, at any alignment. */
static size_t stored_size(const struct tp_perf_record *record)
{
    return sizeof *record + record->body.left;
}

static void store_record(uint8_t *stored, const struct tp_perf_record *record)
{
    memcpy(stored, record, sizeof *record);
    memcpy(stored + sizeof *record, record->body.next, record->body.left);
}

void tp_perf_sort_record(struct tp_sorter *sorter, uint64_t key,
                         const struct tp_perf_record *record)
{
    store_record(tp_sorter_reserve(sorter, key, stored_size(record)), record);
}

void tp_perf_load_record(struct tp_perf_record *record, const uint8_t *stored)
{
    memcpy(record, stored, sizeof *record);
    record->body.next = stored + sizeof *record;
}

static const uint8_t *stored_at(const struct tp_perf_order *order, size_t rank)
{
    uint64_t place = order->index.items[rank].value;

    return order->rounds[place % 2].bytes + place / 2;
}

static TP_ALWAYS_INLINE void store(struct tp_perf_order *order, const struct tp_perf_record *record)
{
    struct tp_buffer *round = &order->rounds[order->current];

    if (order->overflow != NULL) {
        tp_perf_sort_record(order->overflow, record->time, record);
        return;
    }
    TP_PUSH(&order->index, (struct tp_keyed){record->time, round->size * 2 + order->current});
    store_record(tp_buffer_extend(round, stored_size(record)), record);
}

static void start_overflow(struct tp_perf_order *order)
{
    order->overflow = tp_sorter_create(TP_SORTER_MEMORY / 2);
    for (size_t rank = 0; rank < order->index.count; rank++) {
        struct tp_perf_record waiting;

        tp_perf_load_record(&waiting, stored_at(order, rank));
        store(order, &waiting);
    }
    order->index.count = order->sorted_count = 0;
    tp_buffer_deinit(&order->rounds[0]);
    tp_buffer_deinit(&order->rounds[1]);
}

static TP_ALWAYS_INLINE void hold(struct tp_perf_order *order, const struct tp_perf_record *record)
{
    if (TP_UNLIKELY(order->rounds[0].size + order->rounds[1].size > MAX_WAITING_BYTES))
        start_overflow(order);
    store(order, record);
}

static inline bool release(struct tp_perf_order *order, struct tp_perf_record *record,
                           struct tp_error *err)
{
    record->time_is_inferred |= record->time == 0;
    if (record->time == 0)
        record->time = order->released_time;
    else if (record->time < order->released_time)
        order->late_count++;
    else
        order->released_time = record->time;
    return order->handler(order->context, record, err);
}

static bool release_rank(struct tp_perf_order *order, size_t rank, struct tp_error *err)
{
    enum { PREFETCH_DISTANCE = 8, CACHE_LINE = 64 };
    struct tp_perf_record record;

    if (rank + PREFETCH_DISTANCE < order->index.count) {
        const uint8_t *ahead = stored_at(order, rank + PREFETCH_DISTANCE);

        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
    }
    tp_perf_load_record(&record, stored_at(order, rank));
    return release(order, &record, err);
}

/* What is left from earlier rounds is sorted already, and is all within `limit`. So only the new
 * round is sorted, and the two are merged as they go out. */
static bool release_from_memory(struct tp_perf_order *order, uint64_t limit, struct tp_error *err)
{
    struct tp_keyed *index = order->index.items;
    size_t count = order->index.count;
    size_t earlier = 0;
    size_t later = order->sorted_count;

    if (count == 0)
        return true;
    tp_sort_keyed(index + later, count - later);
    for (;;) {
        bool has_earlier = earlier < order->sorted_count;
        bool later_is_next = later < count && (has_earlier ? index[later].key < index[earlier].key
                                                           : index[later].key <= limit);

        if (!has_earlier && !later_is_next)
            break;
        if (!release_rank(order, later_is_next ? later++ : earlier++, err))
            return false;
    }
    order->index.count = order->sorted_count = count - later;
    memmove(index, index + later, order->index.count * sizeof *index);
    return true;
}

static bool release_from_overflow(struct tp_perf_order *order, uint64_t limit, struct tp_error *err)
{
    struct tp_sorter *sorter = order->overflow;
    struct tp_sorted item;
    bool ok = true;

    order->overflow = NULL;
    while (ok && tp_sorter_next(sorter, &item)) {
        struct tp_perf_record record;

        tp_perf_load_record(&record, item.bytes);
        if (record.time <= limit)
            ok = release(order, &record, err);
        else
            hold(order, &record);
    }
    ok = ok && tp_sorter_check(sorter, err);
    tp_sorter_destroy(sorter);
    return ok;
}

static bool release_up_to(struct tp_perf_order *order, uint64_t limit, struct tp_error *err)
{
    return order->overflow != NULL ? release_from_overflow(order, limit, err)
                                   : release_from_memory(order, limit, err);
}

bool tp_perf_order_add(struct tp_perf_order *order, const struct tp_perf_record *record,
                       struct tp_error *err)
{
    order->newest_time = TP_MAX(order->newest_time, record->time);
    if (!order->merged) {
        hold(order, record);
        return true;
    }

    struct tp_perf_record placed = *record;
    placed.time_is_inferred = placed.time == 0;
    if (placed.time_is_inferred)
        placed.time = order->newest_time;
    hold(order, &placed);
    if (order->overflow == NULL && order->rounds[order->current].size < MERGED_ROUND_BYTES)
        return true;
    return tp_perf_order_end_round(order, err);
}

bool tp_perf_order_end_round(struct tp_perf_order *order, struct tp_error *err)
{
    if (!release_up_to(order, order->safe_time, err))
        return false;

    /* All records of the previous round have been released, so its buffer can be reused. */
    order->safe_time = order->newest_time;
    order->current = 1 - order->current;
    order->rounds[order->current].size = 0;
    return true;
}

bool tp_perf_order_finish(struct tp_perf_order *order, struct tp_error *err)
{
    return release_up_to(order, UINT64_MAX, err);
}

void tp_perf_order_deinit(struct tp_perf_order *order)
{
    tp_buffer_deinit(&order->rounds[0]);
    tp_buffer_deinit(&order->rounds[1]);
    tp_sorter_destroy(order->overflow);
    free(order->index.items);
}
