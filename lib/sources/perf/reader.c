#include "sources/perf/reader.h"

#include <inttypes.h>

#include "base/decompress.h"
#include "base/limits.h"

#define DECOMPRESSION_STEP (128 * TP_KIB)

_Static_assert(TP_MAX_PERF_RECORD_BYTES / TP_MIB == 64, "messages here state the limit");

static const struct tp_cause malformed_record = {
    .name = "perf_malformed_record",
    .severity = TP_WARNING,
    .message = "{#record} {is|are} malformed, and {was|were} skipped: {detail}.",
};

static const struct tp_cause unknown_event = {
    .name = "perf_unknown_event",
    .severity = TP_WARNING,
    .message = "{#sample} {was|were} skipped: the file does not describe {its|their} event.",
};

struct reader {
    struct tp_perf_container *container;
    struct tp_losses *losses;
    tp_perf_handler *handler;
    void *context;
    struct tp_source *source;
    bool is_survey;

    struct tp_decompressor *decompressor;
    uint64_t unpacked_size;
    struct tp_buffer decompressed; /* between pieces: the start of an incomplete record */
    struct tp_buffer joined;       /* the SPLIT pieces so far */
    const char *damage;            /* why nothing more can be read */
};

void tp_perf_lose_record(struct tp_losses *losses, const struct tp_perf_record *record)
{
    tp_lose_because(losses, &malformed_record, 1, "one of type %" PRIu32 " ends at byte %" PRIu64,
                    record->type, record->end_offset);
}

/* Reads a header, and returns the size of the record with it, or 0 if this is no record. */
static inline size_t read_header(struct tp_cursor bytes, struct tp_perf_record *record)
{
    record->type = tp_u32(&bytes);
    record->misc = tp_u16(&bytes);

    size_t size = tp_u16(&bytes);

    if (record->type >= TP_PERF_FIRST_SIMPLEPERF_TYPE)
        size |= (size_t)record->misc << 16;
    if (record->type > TP_PERF_LAST_TYPE || size < TP_PERF_RECORD_HEADER_SIZE ||
        size > TP_MAX_PERF_RECORD_BYTES)
        return 0;
    return size;
}

/* `whole` holds at least a header. */
static void set_body(struct tp_perf_record *record, struct tp_cursor whole)
{
    record->body.next = whole.next + TP_PERF_RECORD_HEADER_SIZE;
    record->body.left = whole.left - TP_PERF_RECORD_HEADER_SIZE;
}

static inline bool deliver(struct reader *reader, struct tp_perf_record *record,
                           struct tp_error *err)
{
    struct tp_perf_recording *recording = &reader->container->recording;

    if (!tp_perf_identify(record, &recording->attrs)) {
        tp_lose(reader->losses, &unknown_event, 1);
        return true;
    }
    if (record->type >= TP_PERF_FIRST_RECORDER_TYPE && !reader->is_survey &&
        !tp_perf_learn_from(recording, record)) {
        tp_perf_lose_record(reader->losses, record);
        return true;
    }
    return reader->handler(reader->context, record, err);
}

/* The whole may be larger than its header can say, so the pieces decide its size. */
static bool deliver_joined(struct reader *reader, struct tp_perf_record *record,
                           struct tp_error *err)
{
    struct tp_cursor whole = tp_cursor_over(reader->joined.bytes, reader->joined.size);

    reader->joined.size = 0;
    if (whole.left < TP_PERF_RECORD_HEADER_SIZE) {
        tp_perf_lose_record(reader->losses, record);
        return true;
    }
    read_header(whole, record);
    set_body(record, whole);
    return deliver(reader, record, err);
}

static bool take_plain(struct reader *reader, struct tp_perf_record *record, struct tp_error *err)
{
    if (record->type == TP_PERF_SPLIT_END)
        return deliver_joined(reader, record, err);
    if (record->type != TP_PERF_SPLIT)
        return deliver(reader, record, err);

    if (reader->joined.size + record->body.left > TP_MAX_PERF_RECORD_BYTES)
        reader->damage = "a split record is over the limit of 64 MiB";
    else
        tp_append(&reader->joined, record->body.next, record->body.left);
    return true;
}

/* Takes the complete records out of reader->decompressed. */
static bool take_decompressed(struct reader *reader, uint64_t end_offset, struct tp_error *err)
{
    struct tp_buffer *buffer = &reader->decompressed;
    struct tp_cursor bytes = tp_cursor_over(buffer->bytes, buffer->size);

    while (bytes.left >= TP_PERF_RECORD_HEADER_SIZE && reader->damage == NULL) {
        struct tp_perf_record record = {.end_offset = end_offset};
        size_t size = read_header(bytes, &record);

        if (size == 0)
            reader->damage = "the compressed data holds something other than records";
        if (size == 0 || size > bytes.left)
            break;
        set_body(&record, tp_take_cursor(&bytes, size));
        if (!take_plain(reader, &record, err))
            return false;
    }
    if (bytes.left < buffer->size)
        memmove(buffer->bytes, bytes.next, bytes.left);
    buffer->size = bytes.left;
    return true;
}

/* All pieces are one zstd stream whose frame never ends, and records straddle them. */
static bool take_compressed(struct reader *reader, const struct tp_perf_record *record,
                            struct tp_error *err)
{
    struct tp_cursor input = record->body;

    if (record->type == TP_PERF_COMPRESSED2)
        input = tp_take_cursor(&input, tp_u64(&input));
    if (input.overrun)
        reader->damage = "a compressed record is malformed";
    if (reader->decompressor == NULL)
        reader->decompressor = tp_decompressor_create(TP_CODEC_ZSTD);

    while (reader->damage == NULL) {
        uint8_t *room = tp_buffer_extend(&reader->decompressed, DECOMPRESSION_STEP);
        size_t produced = tp_decompress(reader->decompressor, &input, room, DECOMPRESSION_STEP);

        reader->decompressed.size -= DECOMPRESSION_STEP - produced;
        if (produced == 0)
            break;
        reader->unpacked_size += produced;
        if (tp_is_past_ratio(record->end_offset - input.left, reader->unpacked_size))
            return tp_fail_at(err, record->end_offset, TP_RATIO_TEXT);
        if (!take_decompressed(reader, record->end_offset, err))
            return false;
    }
    if (tp_decompressor_damage(reader->decompressor) != NULL)
        reader->damage = "a compressed record is damaged";
    return true;
}

/* The number of bytes that follow a record and that its size leaves out. */
static uint64_t payload_size(const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;

    if (record->type == TP_PERF_AUXTRACE)
        return tp_u64(&body);
    if (record->type != TP_PERF_TRACING_DATA)
        return 0;

    uint32_t size = tp_u32(&body);
    return size > body.left ? size : 0; /* old simpleperf keeps it inside the record */
}

static void peek_tracing_data(struct reader *reader, const struct tp_perf_record *record,
                              uint64_t size)
{
    size_t wanted = TP_MIN(size, TP_MAX_PERF_RECORD_BYTES);
    struct tp_cursor data = tp_source_peek(reader->source, wanted);

    if (data.left >= wanted && !tp_perf_read_tracing_data(&reader->container->recording.tracepoints,
                                                          tp_take_cursor(&data, wanted)))
        tp_perf_lose_record(reader->losses, record);
}

static bool take_next(struct reader *reader, uint64_t offset, struct tp_error *err)
{
    struct tp_source *source = reader->source;
    struct tp_cursor header = tp_source_peek(source, TP_PERF_RECORD_HEADER_SIZE);
    struct tp_perf_record record = {0};
    size_t size = read_header(header, &record);

    if (size == 0 && header.left >= TP_PERF_RECORD_HEADER_SIZE) {
        reader->damage = reader->container->is_pipe
                             ? "this is no record; did perf's messages share the pipe?"
                             : "this is no record, or one over the limit of 64 MiB";
        return true;
    }

    struct tp_cursor whole = tp_source_take(source, TP_MAX(size, TP_PERF_RECORD_HEADER_SIZE));
    if (whole.overrun || size > reader->container->data_end - offset) {
        reader->damage = "the last record is incomplete";
        return true;
    }
    set_body(&record, whole);
    record.end_offset = offset + size;
    if (record.type == TP_PERF_COMPRESSED || record.type == TP_PERF_COMPRESSED2)
        return take_compressed(reader, &record, err);

    uint64_t payload = payload_size(&record);
    if (!take_plain(reader, &record, err))
        return false;
    if (payload > 0 && record.type == TP_PERF_TRACING_DATA && !reader->is_survey)
        peek_tracing_data(reader, &record, payload);
    if (payload > 0 && !tp_source_skip(source, payload))
        reader->damage = "the last record's trace data is incomplete";
    return true;
}

/* Most records are samples, so a run of them is read straight from the source's buffer. */
static struct tp_cursor buffered_data(const struct reader *reader)
{
    struct tp_source *source = reader->source;
    struct tp_cursor bytes = tp_source_peek(source, 0);

    bytes.left = TP_MIN(bytes.left, reader->container->data_end - tp_source_offset(source));
    return bytes;
}

/* Returns the size of the record at `bytes` if it is a whole sample, and otherwise 0. */
static TP_ALWAYS_INLINE size_t size_of_sample(struct tp_cursor bytes, uint16_t *misc)
{
    struct {
        uint32_t type;
        uint16_t misc;
        uint16_t size;
    } header;

    if (bytes.left < sizeof header)
        return 0;
    memcpy(&header, bytes.next, sizeof header);
    *misc = header.misc;
    if (header.type != TP_PERF_SAMPLE || header.size < sizeof header || header.size > bytes.left)
        return 0;
    return header.size;
}

static bool take_samples(struct reader *reader, struct tp_error *err)
{
    struct tp_source *source = reader->source;

    for (;;) {
        struct tp_perf_record record = {.type = TP_PERF_SAMPLE};
        size_t size = size_of_sample(buffered_data(reader), &record.misc);

        if (size == 0)
            return true;
        set_body(&record, tp_source_take(source, size));
        record.end_offset = tp_source_offset(source);
        if (!deliver(reader, &record, err))
            return false;
    }
}

static bool skim_samples(struct reader *reader, struct tp_error *err)
{
    const struct tp_perf_attr *attr = reader->container->recording.attrs.list.items;
    size_t time_offset = TP_PERF_RECORD_HEADER_SIZE + attr->layout.time;
    struct tp_cursor bytes = buffered_data(reader);
    const uint8_t *start = bytes.next;
    uint64_t earliest = UINT64_MAX;
    uint64_t latest = 0;
    uint16_t misc;

    for (size_t size; (size = size_of_sample(bytes, &misc)) >= time_offset + sizeof latest;) {
        uint64_t time;

        memcpy(&time, bytes.next + time_offset, sizeof time);
        if (time == 0 || time > INT64_MAX)
            break;
        earliest = TP_MIN(earliest, time);
        latest = TP_MAX(latest, time);
        bytes.next += size;
        bytes.left -= size;
    }
    tp_source_take(reader->source, (size_t)(bytes.next - start));

    struct tp_perf_record first = {.type = TP_PERF_SAMPLE, .time = earliest};
    struct tp_perf_record last = {.type = TP_PERF_SAMPLE, .time = latest};

    return latest == 0 || (reader->handler(reader->context, &first, err) &&
                           reader->handler(reader->context, &last, err));
}

/* If all events keep the time at one offset, it can be read without finding a sample's event. */
static bool have_time_at_one_place(const struct tp_perf_attrs *attrs)
{
    for (size_t i = 0; i < attrs->list.count; i++) {
        if (!(attrs->list.items[i].sample_type & TP_PERF_HAS_TIME) ||
            attrs->list.items[i].layout.time != attrs->list.items[0].layout.time)
            return false;
    }
    return attrs->list.count > 0;
}

static bool read_all(struct reader reader, struct tp_error *err)
{
    struct tp_perf_container *container = reader.container;
    struct tp_source *source = reader.source;
    uint64_t offset = container->data_start;
    bool skims = reader.is_survey && have_time_at_one_place(&container->recording.attrs);
    bool ok = true;

    if (tp_source_offset(source) != offset)
        tp_source_seek(source, offset);
    while (ok && reader.damage == NULL) {
        offset = tp_source_offset(source);
        if (offset >= container->data_end || tp_source_at_end(source))
            break;
        ok = skims ? skim_samples(&reader, err) : take_samples(&reader, err);
        if (ok && tp_source_offset(source) == offset)
            ok = take_next(&reader, offset, err);
    }

    if (ok && reader.damage == NULL && reader.decompressed.size + reader.joined.size > 0)
        reader.damage = "the last record is incomplete";
    if (reader.damage != NULL)
        tp_lose_because(reader.losses, &tp_cut_input, 1, "byte %" PRIu64 ": %s", offset,
                        reader.damage);

    tp_decompressor_destroy(reader.decompressor);
    tp_buffer_deinit(&reader.decompressed);
    tp_buffer_deinit(&reader.joined);
    return ok;
}

bool tp_perf_read_records(struct tp_perf_container *container, struct tp_losses *losses,
                          tp_perf_handler *handler, void *context, struct tp_error *err)
{
    return read_all((struct reader){.container = container,
                                    .source = container->source,
                                    .losses = losses,
                                    .handler = handler,
                                    .context = context},
                    err);
}

void tp_perf_survey_records(struct tp_perf_container *container, tp_perf_handler *handler,
                            void *context)
{
    /* The main pass meets the same faults, and reports them. */
    struct tp_losses losses = {0};
    struct tp_error err = {0};
    struct tp_source *source = tp_source_duplicate(container->source);

    read_all((struct reader){.container = container,
                             .source = source,
                             .losses = &losses,
                             .handler = handler,
                             .context = context,
                             .is_survey = true},
             &err);
    tp_source_close(source);
    tp_losses_deinit(&losses);
}

bool tp_perf_read_initial_records(struct tp_perf_container *container, struct tp_losses *losses,
                                  tp_perf_handler *handler, void *context, struct tp_error *err)
{
    uint64_t data_start = container->data_start;
    uint64_t data_end = container->data_end;

    if (container->initial_start == 0)
        return true;
    container->data_start = container->initial_start;
    container->data_end = container->initial_end;

    bool ok = tp_perf_read_records(container, losses, handler, context, err);

    container->data_start = data_start;
    container->data_end = data_end;
    return ok;
}
