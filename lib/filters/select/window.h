/* The time window that a filter keeps, in terms of one stream's `ts`.
 *
 * A stream starts where its span does. Most tokenizers write the span last, so until it is known, a
 * stream in global order starts at its first event, and an ART trace at 0. Any other, such as a
 * merged one, has to be read to its end first. */
#ifndef TP_FILTERS_SELECT_WINDOW_H
#define TP_FILTERS_SELECT_WINDOW_H

#include "filters/select/criteria.h"
#include "model/span.h"

struct tp_window {
    int64_t start;
    int64_t end;         /* exclusive, and never before the start */
    bool placed;         /* the stream's start is known, and the two above are final */
    struct tp_hull span; /* of the whole stream, as far as that is known */
};

#define TP_ALL_TIME ((struct tp_window){.start = INT64_MIN, .end = INT64_MAX})

static inline bool tp_window_holds(const struct tp_window *window, int64_t ts)
{
    return ts >= window->start && ts < window->end;
}

static inline int64_t tp_window_clamp(const struct tp_window *window, int64_t ts)
{
    return TP_MIN(TP_MAX(ts, window->start), window->end);
}

/* Tells whether only the end of a stream shows where its window lies. */
bool tp_window_needs_whole_span(const struct tp_criteria *criteria, const struct tp_header *header);

/* Call it before the events of each batch that has times. It writes the stream's start as a span,
 * so that a later filter finds it though the first events are gone. */
void tp_window_note_first_event(struct tp_window *window, const struct tp_criteria *criteria,
                                struct tp_stream *stream, int64_t first_ts);

/* Passes on a `span` batch, cut to the window. */
TP_MUST_USE bool tp_window_cut_spans(struct tp_window *window, const struct tp_criteria *criteria,
                                     const struct tp_batch *batch, struct tp_error *err);

/* Fails on events that a window cannot be applied to, saying why. */
TP_MUST_USE bool tp_refuse_untimed(const struct tp_batch *batch, struct tp_error *err);

#endif
