#include "binary/recorded.h"

void tp_recorded_symbols_add(struct tp_recorded_symbols *symbols, const struct tp_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_symbol symbol = tp_symbol_at(batch, row);
        uint32_t id = tp_intern(&symbols->binaries, symbol.binary, strlen(symbol.binary));
        uint64_t end = tp_end_of(symbol.start, symbol.size);

        TP_EXTEND(&symbols->ranges, id);
        tp_ranges_insert_trimming(&symbols->ranges.items[id - 1],
                                  (struct tp_interval){symbol.start, end, symbols->names.count});
        TP_PUSH(&symbols->names, symbol.name);
    }
}

static uint32_t id_of(const struct tp_recorded_symbols *symbols, const char *binary)
{
    if (symbols->names.count == 0)
        return 0;
    return tp_intern_find(&symbols->binaries, binary, strlen(binary));
}

bool tp_has_recorded_symbols(const struct tp_recorded_symbols *symbols, const char *binary)
{
    return id_of(symbols, binary) != 0;
}

const char *tp_recorded_symbol(const struct tp_recorded_symbols *symbols, const char *binary,
                               uint64_t rel_pc)
{
    uint32_t id = id_of(symbols, binary);
    const struct tp_interval *span =
        id != 0 ? tp_ranges_find(&symbols->ranges.items[id - 1], rel_pc) : NULL;

    return span != NULL ? symbols->names.items[span->value] : NULL;
}

void tp_recorded_symbols_deinit(struct tp_recorded_symbols *symbols)
{
    for (size_t i = 0; i < symbols->ranges.count; i++)
        tp_ranges_deinit(&symbols->ranges.items[i]);
    free(symbols->ranges.items);
    free(symbols->names.items);
    tp_interner_deinit(&symbols->binaries);
}
