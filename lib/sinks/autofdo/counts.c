#include "sinks/autofdo/counts.h"

#include "base/buffer.h"
#include "base/sorter.h"

enum { BUILD_ID_DIGITS = 40, FEWEST_TO_COMBINE = 1 << 16 };

uint32_t tp_fdo_binary_named(struct tp_fdo_counts *counts, const char *path, const char *build_id)
{
    struct tp_buffer key = {0};

    tp_append(&key, build_id, strnlen(build_id, BUILD_ID_DIGITS));
    while (key.size < BUILD_ID_DIGITS)
        tp_append_byte(&key, '0');
    tp_append_byte(&key, '\0');
    tp_append_string(&key, path);

    uint32_t id = tp_intern(&counts->binary_keys, key.bytes, key.size);
    const char *kept = tp_interned(&counts->binary_keys, id);

    if (id > counts->binaries.count)
        TP_PUSH(&counts->binaries,
                (struct tp_fdo_binary){.path = kept + BUILD_ID_DIGITS + 1, .build_id = kept});
    tp_buffer_deinit(&key);
    return id - 1;
}

static bool is_same_key(const struct tp_fdo_key *a, const struct tp_fdo_key *b)
{
    return a->from == b->from && a->to == b->to && a->table == b->table && a->binary == b->binary;
}

/* Returns the entries' indexes in order of key, as values. The last field is sorted first. */
static struct tp_keyed *order_of(const struct tp_fdo_entry *entries, size_t count)
{
    struct tp_keyed *order = tp_resize(NULL, count, sizeof *order);

    for (size_t i = 0; i < count; i++)
        order[i] = (struct tp_keyed){entries[i].key.to, i};
    tp_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = entries[order[i].value].key.from;
    tp_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++) {
        const struct tp_fdo_key *key = &entries[order[i].value].key;

        order[i].key = (uint64_t)key->binary * TP_FDO_TABLE_COUNT + key->table;
    }
    tp_sort_keyed(order, count);
    return order;
}

/* Sorts the entries, and adds up those with one key. */
static void combine(struct tp_fdo_counts *counts)
{
    struct tp_fdo_entry *entries = counts->entries.items;
    size_t count = counts->entries.count, kept = 0;
    struct tp_keyed *order = order_of(entries, count);
    struct tp_fdo_entry *sums = tp_resize(NULL, count, sizeof *sums);

    for (size_t i = 0; i < count; i++) {
        const struct tp_fdo_entry *entry = &entries[order[i].value];

        if (kept > 0 && is_same_key(&sums[kept - 1].key, &entry->key)) {
            sums[kept - 1].count += entry->count;
            sums[kept - 1].mispredictions += entry->mispredictions;
        } else {
            sums[kept++] = *entry;
        }
    }
    free(order);
    free(entries);
    counts->entries.items = sums;
    counts->entries.capacity = count;
    counts->entries.count = counts->combined = kept;
}

void tp_fdo_add(struct tp_fdo_counts *counts, struct tp_fdo_entry entry)
{
    if (counts->entries.count >= 2 * counts->combined + FEWEST_TO_COMBINE)
        combine(counts);
    TP_PUSH(&counts->entries, entry);
}

void tp_fdo_merge(struct tp_fdo_counts *sum, struct tp_fdo_counts *more)
{
    if (sum->binaries.count == 0) {
        struct tp_fdo_counts empty = *sum;

        *sum = *more;
        *more = empty;
        return;
    }

    uint32_t *indexes = tp_alloc(more->binaries.count, sizeof *indexes);

    for (size_t i = 0; i < more->binaries.count; i++)
        indexes[i] = tp_fdo_binary_named(sum, more->binaries.items[i].path,
                                         more->binaries.items[i].build_id);
    for (size_t i = 0; i < more->entries.count; i++) {
        struct tp_fdo_entry entry = more->entries.items[i];

        entry.key.binary = indexes[entry.key.binary];
        tp_fdo_add(sum, entry);
    }
    free(indexes);
}

static int by_path(const void *a, const void *b)
{
    const struct tp_fdo_binary *x = a;
    const struct tp_fdo_binary *y = b;
    int order = strcmp(x->path, y->path);

    return order != 0 ? order : strcmp(x->build_id, y->build_id);
}

static bool has_flow(const struct tp_fdo_binary *binary)
{
    return binary->entry_count > 0 &&
           (binary->entries[0].key.table == TP_FDO_RANGES ||
            binary->entries[binary->entry_count - 1].key.table == TP_FDO_BRANCHES);
}

void tp_fdo_finish(struct tp_fdo_counts *counts)
{
    size_t kept = 0;

    combine(counts);
    for (size_t i = 0; i < counts->entries.count; i++) {
        const struct tp_fdo_entry *entry = &counts->entries.items[i];
        struct tp_fdo_binary *binary = &counts->binaries.items[entry->key.binary];

        if (binary->entry_count++ == 0)
            binary->entries = entry;
    }
    for (size_t i = 0; i < counts->binaries.count; i++)
        if (has_flow(&counts->binaries.items[i]))
            counts->binaries.items[kept++] = counts->binaries.items[i];
    counts->binaries.count = kept;
    TP_SORT(&counts->binaries, by_path);
}

void tp_fdo_counts_deinit(struct tp_fdo_counts *counts)
{
    free(counts->binaries.items);
    free(counts->entries.items);
    tp_interner_deinit(&counts->binary_keys);
}
