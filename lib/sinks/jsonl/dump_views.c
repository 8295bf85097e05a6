/* The keys that record-dump adds so that a row reads without its definitions. */
#include "model/names.h"
#include "model/weights.h"
#include "sinks/jsonl/dump.h"

static void print_text(struct tp_dump *dump, const char *key)
{
    tp_print_text(dump->printer, key, tp_buffer_string(&dump->text));
    dump->text.size = 0;
}

static void print_thread_name(struct tp_dump *dump, uint32_t thread_id)
{
    tp_append_thread_name(&dump->text, tp_thread_of(dump->stream, thread_id));
    print_text(dump, "thread");
}

static void print_thread(struct tp_dump *dump, uint32_t thread_id)
{
    const struct tp_thread *thread = tp_thread_of(dump->stream, thread_id);

    tp_print_number(dump->printer, "pid", thread->pid);
    tp_print_number(dump->printer, "tid", thread->tid);
    print_thread_name(dump, thread_id);
}

static void print_event(struct tp_dump *dump, uint32_t event_id)
{
    tp_print_text(dump->printer, "event", tp_event_of(dump->stream, event_id)->name);
}

static void print_stack(struct tp_dump *dump, uint32_t callsite)
{
    const struct tp_stream *stream = dump->stream;

    if (!tp_printer_wants_key(dump->printer, "stack"))
        return;
    for (; callsite != 0; callsite = tp_callsite_of(stream, callsite)->parent)
        TP_PUSH(&dump->frames, tp_callsite_of(stream, callsite)->frame);

    tp_begin_list(dump->printer, "stack");
    while (dump->frames.count > 0) {
        const struct tp_frame *frame =
            tp_frame_of(stream, dump->frames.items[--dump->frames.count]);

        tp_append_frame_name(&dump->text, stream, frame);
        print_text(dump, NULL);
        for (size_t i = 0; i < frame->inline_names.count; i++)
            tp_print_text(dump->printer, NULL, frame->inline_names.items[i]);
    }
    tp_end_list(dump->printer);
}

static void show_call(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    struct tp_call call = tp_call_at(batch, row);

    print_thread(dump, call.thread_id);
    tp_append_method_name(&dump->text, tp_method_of(dump->stream, call.method_id));
    print_text(dump, "method");
}

static void show_raw_sample(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    struct tp_raw_sample sample = tp_raw_sample_at(batch, row);

    print_thread_name(dump, sample.thread_id);
    print_event(dump, sample.event_id);
}

static void show_slice(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    const struct tp_stream *stream = dump->stream;
    struct tp_slice slice = tp_slice_at(batch, row);

    print_thread(dump, slice.thread_id);
    tp_append_frame_name(&dump->text, stream,
                         tp_frame_of(stream, tp_callsite_of(stream, slice.callsite)->frame));
    print_text(dump, "name");
}

static void show_weight(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    struct tp_total total = tp_weight_at(batch, row);

    print_thread(dump, total.thread_id);
    print_event(dump, total.event_id);
    print_stack(dump, total.callsite);
}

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

const struct tp_dump_view tp_dump_views[TP_KIND_COUNT + 1] = {
    [TP_KIND_CALL] = {.add_keys = show_call},
    [TP_KIND_RAW_SAMPLE] = {.add_keys = show_raw_sample},
    [TP_KIND_SLICE] = {.add_keys = show_slice},
    [TP_KIND_SAMPLE] = {.add_keys = show_weight},
    [TP_KIND_TOTAL] = {.add_keys = show_weight},
    [TP_KIND_ETM_ELEMENT] = {.add_keys = show_etm_element, .print_instead = print_ranges},
};
