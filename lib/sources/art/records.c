/* Versions 1 to 3.
 *
 * Header:  "SLOW", u16 version, u16 header size, u64 start in microseconds, and in version 3 a u16
 *          record size.
 * Record:  thread (u8 in version 1, else u16), u32 method id | action, and one u32 time; or with
 *          both clocks, CPU time and then wall time.
 *
 * In a streamed trace, thread 0 is followed by a u8 that says what comes in place of a record:
 *   1 method    u16 size, its line
 *   2 thread    u16 id, u16 size, its name
 *   3 summary   u32 size, key text; nothing follows */
#include <inttypes.h>

#include "sources/art/trace.h"

enum { OP_METHOD = 1, OP_THREAD = 2, OP_SUMMARY = 3 };

enum {
    SHORTEST_HEADER = 16,
    HEADER_WITH_RECORD_SIZE = 18,
    SINGLE_CLOCK_RECORD = 10,
    DUAL_CLOCK_RECORD = 14,
    LONGEST_OP_HEAD = 7,
};

static const struct tp_cause clock_mismatch = {
    .name = "art_clock_mismatch",
    .severity = TP_WARNING,
    .message = "the records were read with two clocks: they have room for both, although the "
               "summary names only one.",
    .uncounted = true,
};

static const struct tp_cause blank_record = {
    .name = "art_blank_record",
    .severity = TP_WARNING,
    .message = "{#record} held only zeros, as can happen after a crash, and {was|were} skipped.",
};

static const struct tp_cause trailing_bytes = {
    .name = "art_trailing_bytes",
    .severity = TP_WARNING,
    .message = "the data {detail} was not read: it follows the end of the trace. Give each trace"
               " as a separate file.",
    .uncounted = true,
};

struct reader {
    struct tp_art_trace *trace;
    size_t thread_size;
    size_t record_size;
    bool wants_events;     /* false while it only looks for the summary */
    uint64_t declared_end; /* where a buffered trace's records end, by its own count */
};

enum ending { NOT_ENDED, AT_END_OF_FILE, AT_SUMMARY, AT_NEXT_TRACE, AT_CUT, AT_UNKNOWN_OP };

/* A run of zeros would read as ever deeper calls of method 0 on thread 0. */
static bool is_blank(const struct reader *reader, const uint8_t *record)
{
    return record[0] == 0 && memcmp(record, record + 1, reader->record_size - 1) == 0 &&
           tp_art_thread_name(&reader->trace->keys, 0)[0] == '\0';
}

/* Decodes up to `most` records, which must all be there, and returns their number. Thread 0 may
 * mark a declaration, so this stops before any record of thread 0 but the first. */
static TP_ALWAYS_INLINE size_t decode_records(const uint8_t *records, size_t most,
                                              size_t record_size, size_t thread_size, bool dual,
                                              struct tp_art_event *events)
{
    size_t fields_size = thread_size + (dual ? 3 : 2) * sizeof(uint32_t); /* at most a record */

    for (size_t i = 0; i < most; i++) {
        struct tp_cursor record = tp_cursor_over(records + i * record_size, fields_size);
        uint32_t tid = thread_size == sizeof(uint8_t) ? tp_u8(&record) : tp_u16(&record);

        if (TP_UNLIKELY(tid == 0) && i > 0)
            return i;

        uint32_t word = tp_u32(&record);
        uint32_t first_time = tp_u32(&record);

        events[i] = (struct tp_art_event){.method = word & ~(uint32_t)TP_ART_ACTION_MASK,
                                          .time = dual ? tp_u32(&record) : first_time,
                                          .cpu_time = first_time,
                                          .tid = tid,
                                          .action = word & TP_ART_ACTION_MASK};
    }
    return most;
}

/* Reads at least the next record, which is whole. */
static void read_buffered_records(const struct reader *reader)
{
    struct tp_art_trace *trace = reader->trace;
    size_t size = reader->record_size;
    struct tp_cursor bytes = tp_source_peek(trace->source, size);
    uint64_t offset = tp_source_offset(trace->source);
    struct tp_art_event *events = &trace->pending[trace->pending_count];
    bool dual = trace->clock == TP_ART_CLOCK_DUAL;

    if (is_blank(reader, bytes.next)) {
        tp_lose(trace->losses, &blank_record, 1);
        tp_source_skip(trace->source, size);
        return;
    }
    if (offset + size <= reader->declared_end) /* pause there, to see what follows */
        bytes.left = TP_MIN(bytes.left, reader->declared_end - offset);

    size_t count = TP_MIN(bytes.left / size, TP_ART_EVENTS_AT_ONCE - trace->pending_count);
    if (reader->thread_size == sizeof(uint16_t) && dual) /* inlined for the usual case */
        count = decode_records(bytes.next, count, size, sizeof(uint16_t), true, events);
    else
        count = decode_records(bytes.next, count, size, reader->thread_size, dual, events);
    tp_source_skip(trace->source, count * size);
    if (reader->wants_events)
        tp_art_count_events(trace, count);
}

static enum ending read_op(const struct reader *reader)
{
    struct tp_art_trace *trace = reader->trace;
    struct tp_cursor head = tp_source_peek(trace->source, LONGEST_OP_HEAD);
    size_t available = head.left;

    tp_skip(&head, sizeof(uint16_t));

    uint8_t op = tp_u8(&head);
    uint32_t tid = op == OP_THREAD ? tp_u16(&head) : 0;
    size_t size = op == OP_SUMMARY ? tp_u32(&head) : tp_u16(&head);

    if (head.overrun)
        return AT_CUT;
    if (op != OP_METHOD && op != OP_THREAD && op != OP_SUMMARY)
        return AT_UNKNOWN_OP;

    /* Pending events go out before a new declaration, so that the result does not depend on
     * where reads ended. */
    if (reader->wants_events)
        tp_art_flush_events(trace);
    tp_source_skip(trace->source, available - head.left);
    if (op == OP_SUMMARY)
        return tp_art_read_summary(trace, size) ? AT_SUMMARY : AT_CUT;

    struct tp_cursor payload = tp_source_take(trace->source, size);
    if (payload.overrun)
        return AT_CUT;
    if (op == OP_METHOD)
        tp_art_add_method_line(&trace->keys, payload);
    else
        tp_art_add_thread(&trace->keys, tid, payload);
    return NOT_ENDED;
}

static enum ending read_items(const struct reader *reader)
{
    struct tp_source *source = reader->trace->source;
    enum ending ending = NOT_ENDED;

    while (ending == NOT_ENDED && !reader->trace->stopped) {
        struct tp_cursor next = tp_source_peek(source, reader->record_size);
        size_t available = next.left;

        if (available == 0)
            ending = AT_END_OF_FILE;
        else if (reader->trace->streamed && tp_u16(&next) == 0)
            ending = read_op(reader);
        else if (tp_source_offset(source) == reader->declared_end && tp_next_is(&next, "*version"))
            ending = AT_NEXT_TRACE;
        else if (available < reader->record_size)
            ending = AT_CUT;
        else
            read_buffered_records(reader);
    }
    return ending;
}

static bool read_header(struct reader *reader, struct tp_error *err)
{
    struct tp_art_trace *trace = reader->trace;
    struct tp_cursor header = tp_source_peek(trace->source, HEADER_WITH_RECORD_SIZE);
    uint64_t offset = tp_source_offset(trace->source);

    tp_skip(&header, strlen("SLOW"));

    unsigned version = tp_u16(&header) & TP_ART_VERSION_MASK;
    size_t header_size = tp_u16(&header);

    trace->start_ns = tp_u64(&header) * TP_ART_MICROSECOND;
    trace->wraps = true;
    reader->thread_size = version == 1 ? sizeof(uint8_t) : sizeof(uint16_t);
    reader->record_size =
        version == 3 ? tp_u16(&header) : reader->thread_size + 2 * sizeof(uint32_t);

    if (header.overrun)
        return tp_art_fail_on_cut_header(trace, err);
    if (header_size < (version == 3 ? HEADER_WITH_RECORD_SIZE : SHORTEST_HEADER))
        return tp_fail_at(err, offset, "the header says that it is only %zu bytes long",
                          header_size);
    if (version == 3 && reader->record_size < SINGLE_CLOCK_RECORD)
        return tp_fail_at(err, offset, "a record size of %zu is too small", reader->record_size);
    if (version == 1 && trace->streamed)
        return tp_fail_at(err, offset, "version 1 has no streamed form");
    return tp_source_skip(trace->source, header_size) || tp_art_fail_on_cut_header(trace, err);
}

/* With one time in each record, only the summary at the end tells which clock it is. */
static bool read_summary_first(struct reader *reader, struct tp_error *err)
{
    struct tp_art_trace *trace = reader->trace;
    uint64_t first_item = tp_source_offset(trace->source);

    if (!tp_source_make_seekable(trace->source, err))
        return false;
    read_items(reader);
    trace->keys.bad_lines = 0; /* the second pass counts them again */
    tp_source_seek(trace->source, first_item);
    return true;
}

/* The pid is in the summary too, and a timeline cannot move a track to another process later. */
static bool read_pid_first(struct reader *reader, struct tp_error *err)
{
    struct tp_art_keys *keys = &reader->trace->keys;
    struct tp_art_keys earlier = *keys;

    *keys = (struct tp_art_keys){0};

    bool ok = read_summary_first(reader, err);

    if (keys->pid != 0)
        earlier.pid = keys->pid;
    tp_art_keys_deinit(keys);
    *keys = earlier;
    return ok;
}

static void count_ending(const struct reader *reader, enum ending ending)
{
    struct tp_art_trace *trace = reader->trace;
    uint64_t offset = tp_source_offset(trace->source);
    uint64_t records =
        trace->event_count + trace->pending_count + tp_loss_count(trace->losses, &blank_record);

    tp_loss_out_of(trace->losses, &blank_record, records);
    if (ending == AT_UNKNOWN_OP)
        tp_lose_because(trace->losses, &tp_cut_input, 1, "byte %" PRIu64 " starts no known item",
                        offset);
    else if (trace->streamed && ending != AT_SUMMARY)
        tp_lose_because(trace->losses, &tp_cut_input, 1,
                        "there is no whole summary, as when the process dies");
    else if (!trace->streamed && records < trace->keys.record_count)
        tp_lose_because(trace->losses, &tp_cut_input, 1,
                        "%" PRIu64 " of %" PRIu64 " records are there", records,
                        trace->keys.record_count);
    else if (ending == AT_CUT)
        tp_lose_because(trace->losses, &tp_cut_input, 1,
                        "the record at byte %" PRIu64 " is incomplete", offset);
    else if (!tp_source_at_end(trace->source))
        tp_lose_because(trace->losses, &trailing_bytes, 1, "from byte %" PRIu64, offset);

    if (trace->keys.clock != TP_ART_CLOCK_UNNAMED && trace->keys.clock != trace->clock)
        tp_lose(trace->losses, &clock_mismatch, 1);
}

bool tp_art_read_records(struct tp_art_trace *trace, struct tp_error *err)
{
    struct reader reader = {.trace = trace};

    if (!read_header(&reader, err))
        return false;

    bool fits_two_times = reader.record_size >= DUAL_CLOCK_RECORD;
    if (trace->streamed && reader.record_size != DUAL_CLOCK_RECORD) {
        if (!read_summary_first(&reader, err))
            return false;
    } else if (trace->streamed && trace->needs_pid_first && !read_pid_first(&reader, err)) {
        return false;
    }

    trace->clock = trace->keys.clock;
    if (trace->clock == TP_ART_CLOCK_UNNAMED)
        trace->clock = fits_two_times ? TP_ART_CLOCK_DUAL : TP_ART_CLOCK_WALL;
    if (trace->clock == TP_ART_CLOCK_DUAL && !fits_two_times)
        return tp_fail(err, "a record size of %zu is too small for clock=dual", reader.record_size);

    if (!trace->streamed)
        reader.declared_end =
            tp_source_offset(trace->source) + trace->keys.record_count * reader.record_size;
    trace->on_start(trace->context);
    reader.wants_events = true;
    count_ending(&reader, read_items(&reader));
    return true;
}
