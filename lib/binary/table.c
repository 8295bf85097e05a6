#include "binary/table.h"

#include "base/ranges.h"
#include "base/text.h"

enum {
    SYMBOLS_PER_BUCKET = 8,
    MAX_LOOK_BACK = 32, /* how many labels and inner symbols may precede an address in a function */
};

static size_t bucket_of(const struct tp_symbol_table *table, uint64_t address)
{
    return TP_MIN((address - table->lowest) >> table->bucket_shift, table->bucket_count - 1);
}

static void choose_buckets(struct tp_symbol_table *table)
{
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;

    for (size_t i = 0; i < table->symbols.count; i++) {
        lowest = TP_MIN(lowest, table->symbols.items[i].start);
        highest = TP_MAX(highest, table->symbols.items[i].start);
    }
    while ((highest - lowest) >> table->bucket_shift >
           table->symbols.count / SYMBOLS_PER_BUCKET + 1)
        table->bucket_shift++;
    table->lowest = lowest;
    table->bucket_count = ((highest - lowest) >> table->bucket_shift) + 1;
}

static void put_into_buckets(struct tp_symbol_table *table)
{
    const struct tp_table_symbol *symbols = table->symbols.items;

    choose_buckets(table);
    table->bucket_starts = tp_alloc(table->bucket_count + 1, sizeof *table->bucket_starts);
    table->bucket_sorted = tp_alloc(table->bucket_count, sizeof *table->bucket_sorted);
    table->order = tp_alloc(table->symbols.count, sizeof *table->order);

    /* A counting sort: each entry first marks its bucket's end, and moves down as that fills. */
    for (size_t i = 0; i < table->symbols.count; i++)
        table->bucket_starts[bucket_of(table, symbols[i].start)]++;
    for (size_t bucket = 1; bucket <= table->bucket_count; bucket++)
        table->bucket_starts[bucket] += table->bucket_starts[bucket - 1];
    for (size_t i = table->symbols.count; i-- > 0;)
        table->order[--table->bucket_starts[bucket_of(table, symbols[i].start)]] = i;
}

static void measure_reaches(struct tp_symbol_table *table)
{
    table->reaches = tp_alloc(table->bucket_count, sizeof *table->reaches);
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct tp_table_symbol *symbol = &table->symbols.items[i];
        uint64_t *reach = &table->reaches[bucket_of(table, symbol->start)];

        if (!symbol->open_ended)
            *reach = TP_MAX(*reach, tp_end_of(symbol->start, symbol->size));
    }
    for (size_t bucket = 1; bucket < table->bucket_count; bucket++)
        table->reaches[bucket] = TP_MAX(table->reaches[bucket], table->reaches[bucket - 1]);
}

/* By address. Of the names for one address the best comes last, where a lookup meets it first. */
static int compare_symbols(const void *left, const void *right)
{
    const struct tp_table_symbol *a = *(const struct tp_table_symbol *const *)left;
    const struct tp_table_symbol *b = *(const struct tp_table_symbol *const *)right;
    int order = TP_COMPARE(a->start, b->start);

    if (order == 0)
        order = TP_COMPARE(a->binding, b->binding);
    if (order == 0)
        order = TP_COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    if (order == 0)
        order = TP_COMPARE(strlen(a->name), strlen(b->name));
    return order != 0 ? order : TP_COMPARE(b, a);
}

static void sort_bucket(struct tp_symbol_table *table, size_t bucket)
{
    if (table->bucket_sorted[bucket])
        return;

    uint32_t *order = table->order + table->bucket_starts[bucket];
    size_t count = table->bucket_starts[bucket + 1] - table->bucket_starts[bucket];
    const struct tp_table_symbol **symbols = tp_alloc(count, sizeof *symbols);

    for (size_t i = 0; i < count; i++)
        symbols[i] = &table->symbols.items[order[i]];
    tp_sort(symbols, count, sizeof *symbols, compare_symbols);
    for (size_t i = 0; i < count; i++)
        order[i] = symbols[i] - table->symbols.items;
    free(symbols);
    table->bucket_sorted[bucket] = true;
}

static size_t bucket_at(const struct tp_symbol_table *table, size_t position)
{
    return bucket_of(table, table->symbols.items[table->order[position]].start);
}

/* Returns the symbol that a full sort would put at `position`. */
static const struct tp_table_symbol *sorted_symbol(struct tp_symbol_table *table, size_t position)
{
    sort_bucket(table, bucket_at(table, position));
    return &table->symbols.items[table->order[position]];
}

/* Returns how many symbols start at or below `address`. */
static size_t count_up_to(struct tp_symbol_table *table, uint64_t address)
{
    size_t bucket = bucket_of(table, address);
    size_t low = table->bucket_starts[bucket];
    size_t high = table->bucket_starts[bucket + 1];

    sort_bucket(table, bucket);
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (table->symbols.items[table->order[middle]].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct tp_table_symbol *tp_symbol_covering(struct tp_symbol_table *table, uint64_t address)
{
    if (table->symbols.count == 0)
        return NULL;
    if (table->order == NULL) {
        put_into_buckets(table);
        measure_reaches(table);
    }
    if (address < table->lowest)
        return NULL;

    size_t count = count_up_to(table, address);
    const struct tp_table_symbol *nearest = sorted_symbol(table, count - 1);

    /* A function whose size is known outranks a label inside it, and ends that label. */
    bool nearest_has_ended = address - nearest->start >= nearest->size;

    for (size_t back = 1; back <= TP_MIN(count, MAX_LOOK_BACK); back++) {
        /* Nothing from here back can matter. In stripped code most lookups end so. */
        if (table->reaches[bucket_at(table, count - back)] < nearest->start)
            break;

        const struct tp_table_symbol *symbol = sorted_symbol(table, count - back);

        if (symbol->open_ended)
            continue;
        if (address - symbol->start < symbol->size)
            return symbol;
        nearest_has_ended |= nearest->start - symbol->start < symbol->size;
    }
    return nearest_has_ended ? NULL : nearest;
}

uint64_t tp_symbol_address(const struct tp_symbol_table *table, const char *name)
{
    for (size_t i = 0; i < table->symbols.count; i++) {
        if (tp_equal(table->symbols.items[i].name, name))
            return table->symbols.items[i].start;
    }
    return 0;
}

void tp_symbol_table_deinit(struct tp_symbol_table *table)
{
    free(table->symbols.items);
    free(table->bucket_starts);
    free(table->bucket_sorted);
    free(table->order);
    free(table->reaches);
    *table = (struct tp_symbol_table){0};
}
