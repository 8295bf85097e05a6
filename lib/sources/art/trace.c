#include "sources/art/trace.h"

#include "base/limits.h"

enum { MAGIC_SIZE = 4, FIRST_PACKET_VERSION = 4, LAST_VERSION = 5 };

static const struct tp_cause overflow = {
    .name = "art_buffer_overflow",
    .severity = TP_WARNING,
    .message = "later calls are missing: the trace buffer filled on the device. Record with a "
               "larger buffer, or with streaming.",
    .uncounted = true,
};

static const struct tp_cause bad_line = {
    .name = "art_bad_declaration",
    .severity = TP_WARNING,
    .message = "{#line} declaring a thread or method {has|have} no valid id or class, and "
               "{was|were} skipped.",
};

void tp_art_flush_events(struct tp_art_trace *trace)
{
    if (!trace->stopped)
        trace->stopped = !trace->on_events(trace->context, trace->pending, trace->pending_count);
    trace->event_count += trace->pending_count;
    trace->pending_count = 0;
}

bool tp_art_read_summary(struct tp_art_trace *trace, size_t size)
{
    if (size > TP_MAX_ART_SUMMARY_BYTES) {
        tp_lose_because(trace->losses, &tp_cut_input, 1, "the summary is over the limit of %zu MiB",
                        TP_MAX_ART_SUMMARY_BYTES / TP_MIB);
        return false;
    }

    struct tp_cursor text = tp_source_peek(trace->source, size);
    struct tp_source *lines = tp_source_from_memory(text.next, TP_MIN(text.left, size), SIZE_MAX);
    struct tp_error ignored = {0}; /* a summary that is not text counts as cut */
    bool complete;
    bool ok = tp_art_read_keys(&trace->keys, lines, &complete, &ignored);

    tp_source_close(lines);
    return tp_source_skip(trace->source, size) && ok && complete;
}

bool tp_art_fail_on_layout_a(struct tp_error *err)
{
    return tp_fail(err,
                   "this version 4 or 5 trace has block layout A, from Android 14 and early 15, "
                   "which is not supported; record it in the default format (version 3)");
}

bool tp_art_fail_on_cut_header(const struct tp_art_trace *trace, struct tp_error *err)
{
    return tp_fail_at(err, tp_source_offset(trace->source),
                      "the trace is cut inside its header, before any record");
}

static bool read_leading_keys(struct tp_art_trace *trace, struct tp_error *err)
{
    bool complete;

    if (!tp_art_read_keys(&trace->keys, trace->source, &complete, err))
        return false;
    if ((trace->keys.version & TP_ART_VERSION_MASK) >= FIRST_PACKET_VERSION &&
        (trace->keys.version & TP_ART_VERSION_MASK) <= LAST_VERSION)
        return tp_art_fail_on_layout_a(err);
    return complete || tp_art_fail_on_cut_header(trace, err);
}

static bool read_layout(struct tp_art_trace *trace, struct tp_error *err)
{
    struct tp_source *source = trace->source;
    struct tp_cursor start = tp_source_peek(source, MAGIC_SIZE);
    bool has_leading_keys = !tp_next_is(&start, "SLOW");

    if (tp_next_is(&start, "\3")) /* a summary packet ahead of the header */
        return tp_art_fail_on_layout_a(err);
    if (has_leading_keys && !read_leading_keys(trace, err))
        return false;

    struct tp_cursor header = tp_source_peek(source, MAGIC_SIZE + sizeof(uint16_t));
    bool has_magic = tp_next_is(&header, "SLOW");

    tp_skip(&header, MAGIC_SIZE);

    unsigned word = tp_u16(&header);
    unsigned version = word & TP_ART_VERSION_MASK;

    trace->streamed = word - version == TP_ART_STREAMED;
    trace->has_packets = version >= FIRST_PACKET_VERSION;
    if (header.overrun)
        return tp_art_fail_on_cut_header(trace, err);
    if (!has_magic)
        return tp_fail_at(err, tp_source_offset(source), "no SLOW header follows the key text");
    if (version == 0 || version > LAST_VERSION || (word != version && !trace->streamed))
        return tp_fail(err, "ART trace version %#x is not supported; versions 1 to %d are", word,
                       LAST_VERSION);
    if (version >= FIRST_PACKET_VERSION)
        return tp_art_read_packets(trace, err);
    if (!trace->streamed && !has_leading_keys)
        return tp_fail(err,
                       "this is the data half of a trace; put its .key file before it with cat");
    return tp_art_read_records(trace, err);
}

bool tp_art_read(struct tp_art_trace *trace, struct tp_error *err)
{
    if (!read_layout(trace, err))
        return false;
    tp_art_flush_events(trace);
    tp_lose(trace->losses, &overflow, trace->keys.overflowed);
    tp_lose(trace->losses, &bad_line, trace->keys.bad_lines);
    return !trace->stopped;
}
