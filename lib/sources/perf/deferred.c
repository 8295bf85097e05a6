#include "sources/perf/deferred.h"

#include "sources/perf/chain.h"
#include "sources/perf/order.h"

/* Returns 0, which the kernel never uses, for a record that has none. */
static uint64_t cookie_of(const struct tp_perf_deferred *deferred,
                          const struct tp_perf_record *record)
{
    struct tp_perf_sample sample;

    if (record->type == TP_PERF_CALLCHAIN_DEFERRED) {
        struct tp_cursor body = record->body;

        return tp_u64(&body);
    }
    if (record->type != TP_PERF_SAMPLE)
        return 0;

    const struct tp_perf_attr *attr = &deferred->attrs->list.items[record->attr];

    if (!(attr->sample_type & TP_PERF_HAS_CALLCHAIN) || !tp_perf_may_hold_cookie(record, attr) ||
        !tp_perf_parse_sample(record, attr, &sample))
        return 0;
    return tp_perf_cookie_in(sample.chain);
}

/* Returns the key by which the sorter orders this record. */
static uint64_t place_record(struct tp_perf_deferred *deferred, const struct tp_perf_record *record)
{
    uint64_t cookie = cookie_of(deferred, record);
    uint32_t tid = (uint32_t)record->tid;

    if (cookie == 0)
        return ++deferred->last_key;

    /* A thread is in one system call at a time, so if an earlier chain has not come, it was
     * lost. */
    if (cookie != tp_map_get(&deferred->cookies, tid)) {
        tp_map_set(&deferred->cookies, tid, cookie);
        tp_map_set(&deferred->awaited, tid, ++deferred->last_key);
    }

    uint64_t reserved_key = tp_map_get(&deferred->awaited, tid);

    if (record->type == TP_PERF_SAMPLE || reserved_key == 0)
        return ++deferred->last_key;
    tp_map_set(&deferred->awaited, tid, 0);
    return reserved_key;
}

bool tp_perf_deferred_add(void *context, const struct tp_perf_record *record, struct tp_error *err)
{
    struct tp_perf_deferred *deferred = context;
    uint64_t key = place_record(deferred, record);

    if (deferred->held == NULL && deferred->awaited.count == 0)
        return deferred->handler(deferred->context, record, err);
    if (deferred->held == NULL)
        deferred->held = tp_sorter_create(TP_SORTER_MEMORY / 4);
    tp_perf_sort_record(deferred->held, key, record);
    return deferred->awaited.count > 0 || tp_perf_deferred_release(deferred, err);
}

bool tp_perf_deferred_release(struct tp_perf_deferred *deferred, struct tp_error *err)
{
    struct tp_sorted item;
    bool ok = true;

    if (deferred->held == NULL)
        return true;
    while (ok && tp_sorter_next(deferred->held, &item)) {
        struct tp_perf_record record;

        tp_perf_load_record(&record, item.bytes);
        ok = deferred->handler(deferred->context, &record, err);
    }
    ok = ok && tp_sorter_check(deferred->held, err);
    tp_sorter_destroy(deferred->held);
    deferred->held = NULL;
    return ok;
}

void tp_perf_deferred_deinit(struct tp_perf_deferred *deferred)
{
    tp_map_deinit(&deferred->cookies);
    tp_map_deinit(&deferred->awaited);
    tp_sorter_destroy(deferred->held);
}
