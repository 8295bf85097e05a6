/* Shows each executed range of an `etm_element` row as a `range` row of its own. */
#include "sinks/jsonl/dump.h"

static void show_etm_element(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    struct tp_etm_element element = tp_etm_element_at(batch, row);
    const struct tp_etm_chunk *chunk = tp_etm_chunk_of(dump->stream, element.chunk);

    tp_print_number(dump->printer, "trace_id", chunk->trace_id);
    tp_print_number(dump->printer, "cpu", chunk->cpu);
    tp_print_number(dump->printer, "tid", tp_thread_of(dump->stream, element.thread_id)->tid);
}

static void print_block(struct tp_dump *dump, const struct tp_etm_block *block)
{
    struct tp_printer *printer = dump->printer;

    tp_print_address(printer, "start", block->start);
    tp_print_address(printer, "end", block->end);
    tp_print_number(printer, "instructions", block->instructions);
    tp_dump_number(dump, &tp_schemas[TP_KIND_ETM_BLOCK].columns[TP_COLUMN_ETM_BLOCK_BRANCH],
                   block->branch);
    tp_print_bool(printer, "taken", block->taken);
    tp_print_text(printer, "binary", tp_mapping_of(dump->stream, block->mapping)->name);
    tp_print_number(printer, "mapping", block->mapping);
    tp_print_number(printer, "block", block->id);
}

static bool print_ranges(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    struct tp_etm_element element = tp_etm_element_at(batch, row);
    struct tp_printer *printer = dump->printer;

    if (element.type != TP_ETM_ELEMENT_RANGES)
        return false;
    for (size_t i = 0; i < element.blocks.count && tp_printer_wants(printer, "range"); i++) {
        tp_begin_row(printer, "range");
        show_etm_element(dump, batch, row);
        print_block(dump, tp_etm_block_of(dump->stream, (uint32_t)element.blocks.items[i]));
        tp_print_number(printer, "chunk", element.chunk);
        tp_print_number(printer, "thread_id", element.thread_id);
        tp_print_number(printer, "exception_level", element.exception_level);
        tp_dump_number(dump, &batch->schema->columns[TP_COLUMN_ETM_ELEMENT_SECURITY],
                       element.security);
        tp_end_row(printer, dump->number);
    }
    return true;
}

const struct tp_dump_view tp_dump_etm_view = {
    .kind = TP_KIND_ETM_ELEMENT,
    .keeps = TP_KINDS(ETM_CHUNK) | TP_KINDS(ETM_BLOCK),
    .add_keys = show_etm_element,
    .print_instead = print_ranges,
};
