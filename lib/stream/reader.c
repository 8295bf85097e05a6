#include "stream/reader.h"

#include <inttypes.h>

#include "stream/control.h"
#include "stream/dispatch.h"

struct open_stream {
    uint32_t id;
    bool closed; /* it failed, and its remaining records are skipped */
    struct tp_stream stream;
    struct tp_dispatcher dispatcher;
    struct tp_interner kind_names;
    TP_VEC(struct tp_schema *) schemas; /* by the name's id - 1 */
};

struct reading {
    struct tp_reader *reader;
    struct tp_source *source;
    TP_VEC(struct open_stream *) open; /* oldest first */
    struct tp_record record;
    struct tp_arena scratch;
};

static void close_stream(struct reading *reading, struct open_stream *open,
                         const struct tp_failure *failure)
{
    struct tp_reader *reader = reading->reader;

    if (open->closed)
        return;
    open->closed = true;
    open->stream.failure = failure != NULL ? failure->error.cause : NULL;
    if (!reader->stopped)
        reader->closing(reader, &open->stream, failure);
    if (reader->stage->close != NULL)
        reader->stage->close(open->stream.state);

    tp_dispatcher_deinit(&open->dispatcher);
    tp_interner_deinit(&open->kind_names);
    free(open->schemas.items);
    tp_stream_deinit(&open->stream);
}

static const char *input_name(const struct reading *reading, const struct open_stream *open)
{
    const char *input = open->stream.header.input;

    return input[0] != '\0' ? input : tp_source_name(reading->source);
}

/* A fault that a stage finds lies in the trace, so its message names the trace. */
static void fail_in_input(struct reading *reading, struct open_stream *open,
                          struct tp_failure *failure)
{
    tp_error_in(&failure->error, input_name(reading, open));
    close_stream(reading, open, failure);
}

static void locate(const struct reading *reading, struct tp_error *err)
{
    tp_error_in(err, tp_source_name(reading->source));
    tp_error_at(err, reading->record.offset);
}

static void fail_as_cut(struct reading *reading, struct open_stream *open)
{
    struct tp_failure failure = {.writer_failed = true};

    if (open->closed)
        return;
    tp_error_set(&failure.error,
                 "the stream of %s is cut before its end record; the stage that wrote it died, or "
                 "the file is incomplete",
                 input_name(reading, open));
    tp_error_in(&failure.error, tp_source_name(reading->source));
    close_stream(reading, open, &failure);
}

static struct open_stream *find_open(const struct reading *reading, uint32_t id, size_t *index)
{
    for (*index = 0; *index < reading->open.count; ++*index) {
        if (reading->open.items[*index]->id == id)
            return reading->open.items[*index];
    }
    return NULL;
}

static void forget(struct reading *reading, size_t index)
{
    struct open_stream **items = reading->open.items;

    free(items[index]);
    reading->open.count--;
    memmove(&items[index], &items[index + 1], (reading->open.count - index) * sizeof *items);
}

static void read_header(struct reading *reading)
{
    struct tp_reader *reader = reading->reader;
    struct open_stream *open = TP_NEW(struct open_stream);
    struct tp_stream *stream = &open->stream;
    struct tp_failure failure = {0};

    TP_PUSH(&reading->open, open);
    open->id = reading->record.stream_id;
    open->dispatcher = (struct tp_dispatcher){.stage = reader->stage, .stream = stream};
    stream->file_number = reader->file_number;
    tp_stream_init(stream, reader->stage);

    bool ok =
        tp_unpack_header(reading->record.body, &stream->header, &stream->arena, &failure.error);
    if (!ok)
        locate(reading, &failure.error);
    else if (reader->stage->open != NULL)
        ok = reader->stage->open(stream->state, stream, &failure.error);
    if (reader->opened != NULL)
        reader->opened(reader, stream);
    if (!ok)
        fail_in_input(reading, open, &failure);
}

static void read_end(struct reading *reading, struct open_stream *open)
{
    const struct tp_stage *stage = reading->reader->stage;
    struct tp_failure failure = {0};

    failure.upstream_cause = tp_unpack_end(reading->record.body, &open->stream.upstream);
    if (failure.upstream_cause != NULL) {
        failure.writer_failed = true;
        tp_error_set(&failure.error, "an earlier stage failed: %s", failure.upstream_cause);
        fail_in_input(reading, open, &failure);
    } else if (!tp_dispatch_rest(&open->dispatcher, &failure.error) ||
               (stage->end != NULL && !stage->end(open->stream.state, &failure.error))) {
        fail_in_input(reading, open, &failure);
    } else {
        close_stream(reading, open, NULL);
    }
}

static bool read_schema(struct open_stream *open, const struct tp_record *record,
                        struct tp_error *err)
{
    msgpack_object body = record->body;
    struct tp_arena *arena = &open->stream.arena;
    struct tp_cursor name = tp_object_bytes(tp_object_field(body, "kind"));
    uint32_t id = tp_intern(&open->kind_names, name.next, name.left);

    if (id > TP_MAX_KINDS)
        return tp_fail_at(err, record->offset,
                          "the stream declares more than the limit of %d kinds", TP_MAX_KINDS);
    if (id > open->schemas.count)
        TP_PUSH(&open->schemas, tp_schema_create(arena, tp_interned(&open->kind_names, id)));
    if (tp_unpack_columns(body, open->schemas.items[id - 1], arena, err))
        return true;
    tp_error_at(err, record->offset);
    return false;
}

static bool read_strings(struct open_stream *open, const struct tp_record *record,
                         struct tp_error *err)
{
    msgpack_object_array texts = tp_object_items(tp_object_field(record->body, "texts"));

    for (size_t i = 0; i < texts.size; i++) {
        if (tp_object_bytes(texts.ptr[i]).left > TP_MAX_NAME_BYTES)
            return tp_fail_at(err, record->offset, TP_LONG_NAME_TEXT);
    }
    tp_string_table_add(&open->dispatcher.strings, record->body, &open->stream.arena);
    return true;
}

static bool read_batch(struct reading *reading, struct open_stream *open, struct tp_error *err)
{
    struct tp_cursor name = tp_object_bytes(reading->record.kind);
    uint32_t id = tp_intern_find(&open->kind_names, name.next, name.left);

    tp_arena_reset(&reading->scratch);
    if (id == 0)
        return tp_fail_at(err, reading->record.offset, "a batch of %s comes before its schema",
                          tp_object_text(reading->record.kind, &reading->scratch));
    if (!tp_dispatch(&open->dispatcher, open->schemas.items[id - 1], &reading->record,
                     &reading->scratch, err))
        return false;
    if (reading->reader->handled != NULL)
        reading->reader->handled(reading->reader, &open->stream);
    return true;
}

static void read_content(struct reading *reading, struct open_stream *open)
{
    const struct tp_record *record = &reading->record;
    struct tp_failure failure = {0};
    bool ok = true;

    if (tp_object_is(record->kind, TP_RECORD_STRINGS))
        ok = read_strings(open, record, &failure.error);
    else if (tp_object_is(record->kind, TP_RECORD_SCHEMA))
        ok = read_schema(open, record, &failure.error);
    else
        ok = read_batch(reading, open, &failure.error);
    if (ok)
        return;

    /* A fault in the records themselves is reported with its offset in this source. */
    if (failure.error.has_offset)
        tp_error_in(&failure.error, tp_source_name(reading->source));
    fail_in_input(reading, open, &failure);
}

/* Fails only on what makes the rest of the source unreadable. */
static bool read_record(struct reading *reading, struct tp_failure *failure)
{
    struct tp_record *record = &reading->record;
    size_t index;

    if (!tp_record_read(record, reading->source, &failure->writer_failed, &failure->error))
        return false;

    struct open_stream *open = find_open(reading, record->stream_id, &index);
    if (tp_object_is(record->kind, TP_RECORD_HEADER)) {
        if (open != NULL) {
            fail_as_cut(reading, open);
            forget(reading, index);
        }
        if (reading->open.count == TP_MAX_OPEN_STREAMS)
            return tp_fail(&failure->error, "more than the limit of %d streams are open at once",
                           TP_MAX_OPEN_STREAMS);
        if (!reading->reader->stopped)
            read_header(reading);
    } else if (open == NULL) {
        return tp_fail(&failure->error, "a record of stream %" PRIu32 " has no header before it",
                       record->stream_id);
    } else if (tp_object_is(record->kind, TP_RECORD_END)) {
        if (!open->closed)
            read_end(reading, open);
        forget(reading, index);
    } else if (!open->closed) {
        read_content(reading, open);
    }
    return true;
}

static bool read_records(struct reading *reading, struct tp_failure *failure)
{
    struct tp_source *source = reading->source;
    struct tp_error *err = &failure->error;

    failure->writer_failed = tp_source_at_end(source);
    if (failure->writer_failed)
        return tp_source_finish(source, NULL, err) && tp_fail(err, "the input is empty");
    if (!tp_starts_like_stream(tp_source_peek(source, strlen(TP_STREAM_MAGIC)))) {
        if (reading->reader->fail_format == NULL)
            return tp_fail(err, "this is not a tracepipe stream");
        return reading->reader->fail_format(source, "a tracepipe stream", err);
    }

    while (!reading->reader->stopped && !tp_source_at_end(source)) {
        if (read_record(reading, failure))
            continue;
        if (tp_source_finish(source, NULL, err)) /* a failed read would be the deeper cause */
            locate(reading, err);
        return false;
    }
    return tp_source_finish(source, NULL, err);
}

void tp_read_streams(struct tp_reader *reader, struct tp_source *source)
{
    struct reading reading = {.reader = reader, .source = source};
    struct tp_failure failure = {0};
    bool ok = read_records(&reading, &failure);
    bool told = ok;

    tp_error_in(&failure.error, tp_source_name(source));
    while (reading.open.count > 0) {
        struct open_stream *open = reading.open.items[0];

        told |= !open->closed;
        if (ok)
            fail_as_cut(&reading, open);
        else
            close_stream(&reading, open, &failure);
        forget(&reading, 0);
    }
    if (!told && !reader->stopped)
        reader->closing(reader, NULL, &failure);

    tp_record_deinit(&reading.record);
    tp_arena_deinit(&reading.scratch);
    free(reading.open.items);
}
