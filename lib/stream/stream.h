/* One stream as a tool reads it, and the handlers that a tool gives for it. */
#ifndef TP_STREAM_STREAM_H
#define TP_STREAM_STREAM_H

#include "base/intern.h"
#include "stream/header.h"

struct tp_stream {
    struct tp_header header;
    size_t file_number;    /* which of the tool's inputs it is in, from 0 */
    struct tp_writer *out; /* where a filter writes; NULL in a sink */
    void *state;           /* the stage's, for this stream alone */
    void *context;         /* stage->context */
    const struct tp_stage *stage;

    struct tp_losses losses;          /* this stage's; it warns of them at the stream's end */
    struct tp_loss_counters upstream; /* the earlier stages', known at the stream's end */
    const char *failure;              /* NULL, or at `close` why the stream failed */

    uint32_t defined[TP_KIND_COUNT]; /* each definition's highest id so far */

    /* A filter's rows go out after each batch that it reads, unless its handler sets this. */
    bool delays_flush;

    /* The rest is the library's. */
    uint64_t renumbered_kinds;
    TP_VEC(uint32_t) renumbered[TP_KIND_COUNT];
    TP_VEC(void) kept[TP_KIND_COUNT];
    struct tp_interner fact_keys;
    TP_VEC(const char *) fact_values;
    struct tp_arena arena;
};

/* Returns the latest value of a `fact` row, or "". */
const char *tp_fact(const struct tp_stream *stream, const char *key);

typedef bool tp_handler(void *state, const struct tp_batch *batch, struct tp_error *err);

/* Every function may be NULL. A failure affects only that stream. */
struct tp_stage {
    void *context;     /* what its streams share, such as options and sums; the caller owns it */
    size_t state_size; /* each open stream gets this many zeroed bytes */

    /* The kinds of definition to remember, for tp_KIND_of(stream, id). Id 0 gives a blank row. A
     * row is stored before its handler runs, and a pointer to it is good until the handler
     * returns. */
    uint64_t keeps;

    /* The definitions that a filter numbers afresh, because it adds or drops some. Passing one on
     * then gives it a new id, and passing on any row translates its references. */
    uint64_t renumbers;

    /* The header is read. A filter may change it here, and stream->out is open right after. */
    bool (*open)(void *state, struct tp_stream *stream, struct tp_error *err);

    /* A batch goes to its kind's handler, else to `otherwise`; it goes no further unless that
     * calls tp_forward(). With neither, a filter passes it on and a sink drops it.
     *
     * Under TP_ORDER_GLOBAL, handled state and handled events arrive merged by time. */
    tp_handler *handlers[TP_KIND_COUNT];
    tp_handler *otherwise;

    /* The stream ended without a failure. Write or keep its results. */
    bool (*end)(void *state, struct tp_error *err);

    /* Releases the state, after `end` or any failure, even if `open` failed or never ran. */
    void (*close)(void *state);
};

/* Passing rows on to stream->out, with the columns that this build does not know. */

TP_MUST_USE bool tp_forward(const struct tp_batch *batch, struct tp_error *err);
TP_MUST_USE bool tp_forward_row(const struct tp_batch *batch, size_t row, struct tp_error *err);

struct tp_tails;

/* Passes on as many events as `lists` has rows, from `first`, with those lists in one of their
 * built-in columns. Nothing else in a whole batch is encoded again. */
TP_MUST_USE bool tp_forward_with_lists(const struct tp_batch *batch, size_t first, size_t column,
                                       const struct tp_tails *lists, struct tp_error *err);

/* Adds a row's unknown columns to the row of `kind` that was just put in its place. */
TP_MUST_USE bool tp_carry(enum tp_kind kind, const struct tp_batch *batch, size_t row,
                          struct tp_error *err);

/* These are for the kinds in `renumbers`. The first records the new id of a definition that you
 * handle yourself. The second translates a reference in a row that you put yourself, and gives 0
 * for an id that was never renumbered. */
void tp_renumber(struct tp_stream *stream, enum tp_kind kind, uint32_t id, uint32_t new_id);

static inline uint32_t tp_renumbered(const struct tp_stream *stream, enum tp_kind kind, uint32_t id)
{
    if (!tp_kinds_have(stream->renumbered_kinds, kind))
        return id;
    return id < stream->renumbered[kind].count ? stream->renumbered[kind].items[id] : 0;
}

#endif
