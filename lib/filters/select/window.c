#include "filters/select/window.h"

#include "base/sum.h"
#include "base/text.h"

static int64_t ts_of(struct tp_instant instant, const struct tp_header *header,
                     int64_t stream_start)
{
    int64_t ts;
    bool overflows = instant.absolute
                         ? __builtin_sub_overflow(instant.nanoseconds, header->origin, &ts)
                         : __builtin_add_overflow(instant.nanoseconds, stream_start, &ts);

    return overflows ? INT64_MAX : ts;
}

static void place(struct tp_window *window, const struct tp_criteria *criteria,
                  const struct tp_header *header, int64_t stream_start)
{
    if (criteria->start.given)
        window->start = TP_MAX(window->start, ts_of(criteria->start, header, stream_start));
    if (criteria->end.given)
        window->end = TP_MIN(window->end, ts_of(criteria->end, header, stream_start));
    window->end = TP_MAX(window->end, window->start);
    window->placed = true;
}

bool tp_window_needs_whole_span(const struct tp_criteria *criteria, const struct tp_header *header)
{
    bool is_relative = (criteria->start.given && !criteria->start.absolute) ||
                       (criteria->end.given && !criteria->end.absolute);

    return is_relative && header->order != TP_ORDER_GLOBAL && !tp_equal(header->source, "art");
}

void tp_window_note_first_event(struct tp_window *window, const struct tp_criteria *criteria,
                                struct tp_stream *stream, int64_t first_ts)
{
    if (window->placed)
        return;

    int64_t stream_start = stream->header.order == TP_ORDER_GLOBAL ? first_ts : 0;

    if (window->span.known)
        stream_start = window->span.start;
    place(window, criteria, &stream->header, stream_start);

    int64_t start = tp_window_clamp(window, stream_start);

    if (start != 0)
        tp_put_span(stream->out, &(struct tp_span){start, start});
}

bool tp_window_cut_spans(struct tp_window *window, const struct tp_criteria *criteria,
                         const struct tp_batch *batch, struct tp_error *err)
{
    if (!window->placed) {
        tp_hull_add_spans(&window->span, batch);
        place(window, criteria, &batch->stream->header, window->span.start);
    }
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_span span = tp_span_at(batch, row);

        span.start = tp_window_clamp(window, span.start);
        span.end = tp_window_clamp(window, span.end);
        tp_put_span(batch->stream->out, &span);
        if (!tp_carry(TP_KIND_SPAN, batch, row, err))
            return false;
    }
    return true;
}

bool tp_refuse_untimed(const struct tp_batch *batch, struct tp_error *err)
{
    if (batch->schema->kind == TP_KIND_CALL)
        return tp_fail(err, "its call rows cannot be cut by time yet; pipe the stream through "
                            "frame-intern");
    if (batch->schema->kind == TP_KIND_TOTAL)
        return tp_fail(err, "it holds totals, which have no times; filter before anything sums "
                            "them, as frame-intern --totals does");
    return tp_fail(err, "its %s rows have no times, so it cannot be cut by time",
                   batch->schema->name);
}
