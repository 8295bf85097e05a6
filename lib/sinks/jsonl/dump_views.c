/* The keys that record-dump adds so that a row reads without its definitions. */
#include "model/names.h"
#include "sinks/jsonl/dump.h"

static void print_text(struct tp_dump *dump, const char *key)
{
    tp_print_text(dump->printer, key, tp_buffer_string(&dump->text));
    dump->text.size = 0;
}

static void print_thread(struct tp_dump *dump, uint32_t thread_id, bool with_ids)
{
    const struct tp_thread *thread = tp_thread_of(dump->stream, thread_id);

    if (with_ids) {
        tp_print_number(dump->printer, "pid", thread->pid);
        tp_print_number(dump->printer, "tid", thread->tid);
    }
    tp_append_thread_name(&dump->text, thread);
    print_text(dump, "thread");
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

static void show_slice(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    const struct tp_stream *stream = dump->stream;
    struct tp_slice slice = tp_slice_at(batch, row);

    print_thread(dump, slice.thread_id, true);
    tp_append_frame_name(&dump->text, stream,
                         tp_frame_of(stream, tp_callsite_of(stream, slice.callsite)->frame));
    print_text(dump, "name");
}

static uint32_t id_at(const struct tp_batch *batch, int column, size_t row)
{
    return (uint32_t)tp_number_at(batch, (size_t)column, row);
}

void tp_dump_names(struct tp_dump *dump, const struct tp_batch *batch, size_t row)
{
    const struct tp_traits *columns = &tp_traits[batch->schema->kind];

    if (batch->schema->kind == TP_KIND_SLICE) {
        show_slice(dump, batch, row);
        return;
    }
    if (columns->thread_id != TP_ABSENT)
        print_thread(dump, id_at(batch, columns->thread_id, row), columns->tid == TP_ABSENT);
    if (columns->event_id != TP_ABSENT)
        tp_print_text(dump->printer, "event",
                      tp_event_of(dump->stream, id_at(batch, columns->event_id, row))->name);
    if (columns->method_id != TP_ABSENT) {
        tp_append_method_name(&dump->text,
                              tp_method_of(dump->stream, id_at(batch, columns->method_id, row)));
        print_text(dump, "method");
    }
    if (columns->callsite != TP_ABSENT)
        print_stack(dump, id_at(batch, columns->callsite, row));
}
