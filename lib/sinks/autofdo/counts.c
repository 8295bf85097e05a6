#include "sinks/autofdo/counts.h"

#include "base/buffer.h"

enum { BUILD_ID_DIGITS = 40 };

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

void tp_fdo_add(struct tp_fdo_counts *counts, struct tp_fdo_entry entry)
{
    uint32_t id = tp_intern(&counts->entry_keys, &entry.key, sizeof entry.key);

    if (id > counts->entries.count) {
        TP_PUSH(&counts->entries, entry);
        return;
    }
    counts->entries.items[id - 1].count += entry.count;
    counts->entries.items[id - 1].mispredictions += entry.mispredictions;
}

void tp_fdo_merge(struct tp_fdo_counts *sum, const struct tp_fdo_counts *more)
{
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

static int by_key(const void *a, const void *b)
{
    const struct tp_fdo_key *x = &((const struct tp_fdo_entry *)a)->key;
    const struct tp_fdo_key *y = &((const struct tp_fdo_entry *)b)->key;

    if (x->binary != y->binary)
        return TP_COMPARE(x->binary, y->binary);
    if (x->table != y->table)
        return TP_COMPARE(x->table, y->table);
    return x->from != y->from ? TP_COMPARE(x->from, y->from) : TP_COMPARE(x->to, y->to);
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

    TP_SORT(&counts->entries, by_key);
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
    tp_interner_deinit(&counts->entry_keys);
}
