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

/* A column that the kind lacks reads as 0. */
static int64_t cell_at(const struct tp_batch *batch, int column, size_t row)
{
    return column != TP_ABSENT ? (int64_t)tp_number_at(batch, (size_t)column, row) : 0;
}

bool tp_window_overlaps(const struct tp_window *window, const struct tp_batch *batch, size_t row)
{
    const struct tp_traits *traits = &tp_traits[batch->schema->kind];
    int64_t start = cell_at(batch, traits->ts, row);
    int64_t end = tp_sum(start, cell_at(batch, traits->dur, row));

    return tp_window_holds(window, start) ||
           tp_window_clamp(window, end) > tp_window_clamp(window, start);
}

bool tp_window_pass(const struct tp_window *window, const struct tp_batch *batch, size_t row,
                    struct tp_error *err)
{
    const struct tp_traits *traits = &tp_traits[batch->schema->kind];
    struct tp_table *table = &batch->stream->out->tables[batch->schema->kind];
    int64_t duration = cell_at(batch, traits->dur, row);

    if (!tp_forward_row(batch, row, err))
        return false;
    if (duration <= 0)
        return true;

    int64_t ts = cell_at(batch, traits->ts, row);
    int64_t start = tp_window_clamp(window, ts);
    int64_t end = tp_window_clamp(window, tp_sum(ts, duration));

    *tp_last_cell(table, (size_t)traits->ts) = (uint64_t)start;
    *tp_last_cell(table, (size_t)traits->dur) = (uint64_t)(end - start);
    if (start > ts && traits->continued != TP_ABSENT)
        *tp_last_cell(table, (size_t)traits->continued) = true;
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
