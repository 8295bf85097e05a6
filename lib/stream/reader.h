/* The loop that every filter and sink runs: reads records, tells streams apart, and gives each
 * open stream its own state. */
#ifndef TP_STREAM_READER_H
#define TP_STREAM_READER_H

#include "base/source.h"
#include "stream/stream.h"

struct tp_failure {
    struct tp_error error;
    const char *upstream_cause; /* what an earlier stage reported; NULL if nothing */
    bool writer_failed;         /* the fault is with whatever wrote the input */
};

struct tp_reader {
    const struct tp_stage *stage;
    void *context;      /* for the functions below */
    size_t file_number; /* for each stream */

    /* Called after the stage's `open`, whatever that returned. May be NULL. */
    void (*opened)(struct tp_reader *reader, struct tp_stream *stream);

    /* Called after each batch. May be NULL. */
    void (*handled)(struct tp_reader *reader, struct tp_stream *stream);

    /* Called once for each stream, before the stage's `close`; `failure` is NULL if all went well.
     * A fault that belongs to no stream comes with a NULL stream. */
    void (*closing)(struct tp_reader *reader, struct tp_stream *stream,
                    const struct tp_failure *failure);

    /* Says what a source is, if it is not a stream, and returns false. May be NULL. */
    bool (*fail_format)(struct tp_source *source, const char *wanted, struct tp_error *err);

    bool stopped; /* set it to stop reading; open streams then fail with no call of `closing` */
};

/* Reads a source to its end. Streams never span sources. */
void tp_read_streams(struct tp_reader *reader, struct tp_source *source);

#endif
