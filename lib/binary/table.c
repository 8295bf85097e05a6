#include "binary/table.h"

#include "base/ranges.h"
#include "base/sorter.h"
#include "base/text.h"

#define NO_POSITION SIZE_MAX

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
    table->reaches = tp_alloc(table->bucket_count + 1, sizeof *table->reaches);
    table->order = tp_resize(NULL, table->symbols.count, sizeof *table->order);

    /* A counting sort: each entry first marks its bucket's end, and moves down as that fills. */
    for (size_t i = 0; i < table->symbols.count; i++) {
        size_t bucket = bucket_of(table, symbols[i].start);
        uint64_t end = symbols[i].open_ended ? 0 : tp_end_of(symbols[i].start, symbols[i].size);

        table->bucket_starts[bucket]++;
        table->reaches[bucket] = TP_MAX(table->reaches[bucket], end);
    }
    for (size_t bucket = 1; bucket <= table->bucket_count; bucket++) {
        table->bucket_starts[bucket] += table->bucket_starts[bucket - 1];
        table->reaches[bucket] = TP_MAX(table->reaches[bucket], table->reaches[bucket - 1]);
    }
    for (size_t i = table->symbols.count; i-- > 0;)
        table->order[--table->bucket_starts[bucket_of(table, symbols[i].start)]] = i;
}

const char *tp_symbol_name(struct tp_symbol_table *table, size_t index)
{
    struct tp_table_symbol *symbol = &table->symbols.items[index];

    if (table->strings.left >= TP_WORTH_COPYING)
        symbol->name = tp_copy_mapped_string(&table->file, symbol->name, &table->names);
    return symbol->name;
}

static struct tp_table_symbol *symbol_at(const struct tp_symbol_table *table, size_t position)
{
    return &table->symbols.items[table->order[position]];
}

static void sort_bucket(struct tp_symbol_table *table, size_t bucket)
{
    if (table->bucket_sorted[bucket])
        return;

    uint32_t *order = table->order + table->bucket_starts[bucket];
    size_t count = table->bucket_starts[bucket + 1] - table->bucket_starts[bucket];
    struct tp_keyed *starts = tp_resize(NULL, count, sizeof *starts);

    for (size_t i = 0; i < count; i++)
        starts[i] = (struct tp_keyed){table->symbols.items[order[i]].start, order[i]};
    tp_sort_keyed(starts, count);
    for (size_t i = 0; i < count; i++)
        order[i] = starts[i].value;
    free(starts);
    table->bucket_sorted[bucket] = true;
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

        if (symbol_at(table, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of several names for one address, perf prefers the stronger binding, then fewer leading
 * underscores, then the longer name. The best sorts last, where a lookup meets it first. */
static int compare_aliases(const void *left, const void *right)
{
    const struct tp_table_symbol *a = *(const struct tp_table_symbol *const *)left;
    const struct tp_table_symbol *b = *(const struct tp_table_symbol *const *)right;
    int order = TP_COMPARE(a->binding, b->binding);

    if (order == 0)
        order = TP_COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    if (order == 0)
        order = TP_COMPARE(strlen(a->name), strlen(b->name));
    return order != 0 ? order : TP_COMPARE(b, a);
}

/* Reads the names of all symbols that start where the one at `position` does, and sorts those. */
static void rank_aliases(struct tp_symbol_table *table, size_t position)
{
    uint64_t start = symbol_at(table, position)->start;
    size_t end = count_up_to(table, start);
    TP_VEC(const struct tp_table_symbol *) aliases = {0};

    for (size_t at = end; at > 0 && symbol_at(table, at - 1)->start == start; at--) {
        tp_symbol_name(table, table->order[at - 1]);
        symbol_at(table, at - 1)->is_ranked = true;
        TP_PUSH(&aliases, symbol_at(table, at - 1));
    }
    TP_SORT(&aliases, compare_aliases);
    for (size_t i = 0; i < aliases.count; i++)
        table->order[end - aliases.count + i] = aliases.items[i] - table->symbols.items;
    free(aliases.items);
}

/* Returns the position of the symbol that covers `address`, or NO_POSITION. */
static size_t position_covering(struct tp_symbol_table *table, uint64_t address)
{
    size_t count = count_up_to(table, address);
    size_t bucket = bucket_of(table, symbol_at(table, count - 1)->start);

    sort_bucket(table, bucket);

    const struct tp_table_symbol *nearest = symbol_at(table, count - 1);

    /* A function whose size is known outranks a label inside it, and ends that label. */
    bool nearest_has_ended = address - nearest->start >= nearest->size;

    for (size_t back = 1; back <= TP_MIN(count, MAX_LOOK_BACK); back++) {
        bucket = bucket_of(table, symbol_at(table, count - back)->start);

        /* No symbol from here back can change the answer. Most misses in stripped code end here. */
        if (table->reaches[bucket] <= (nearest_has_ended ? address : nearest->start))
            break;
        sort_bucket(table, bucket);

        const struct tp_table_symbol *symbol = symbol_at(table, count - back);

        if (symbol->open_ended)
            continue;
        if (address - symbol->start < symbol->size)
            return count - back;
        nearest_has_ended |= nearest->start - symbol->start < symbol->size;
    }
    return nearest_has_ended ? NO_POSITION : count - 1;
}

const struct tp_table_symbol *tp_symbol_covering(struct tp_symbol_table *table, uint64_t address)
{
    if (table->symbols.count == 0)
        return NULL;
    if (table->order == NULL)
        put_into_buckets(table);

    size_t position = address < table->lowest ? NO_POSITION : position_covering(table, address);

    if (position != NO_POSITION && !symbol_at(table, position)->is_ranked) {
        rank_aliases(table, position);
        position = position_covering(table, address);
    }
    return position != NO_POSITION ? symbol_at(table, position) : NULL;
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
    tp_arena_deinit(&table->names);
    *table = (struct tp_symbol_table){0};
}
