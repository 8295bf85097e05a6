/* One jitdump, read along with the samples. Its loads and moves, called steps, are read ahead into
 * a window in time order. That sorts records that are out of order, and shows what is about to be
 * loaded. */
#ifndef TP_FILTERS_JIT_FEED_H
#define TP_FILTERS_JIT_FEED_H

#include "filters/jit/clock.h"
#include "filters/jit/code.h"

/* Runtimes can log code after it has begun to run. A load names samples up to this much before it.
 */
#define TP_LOOK_AHEAD_NS INT64_C(5000000)

struct tp_feed {
    struct tp_jitdump dump; /* its source is NULL once it has been read to the end */
    bool may_grow;
    bool is_given; /* by the user */
    int32_t pid;   /* the process that it describes, once bound */
    int64_t marker_ts;
    bool is_broken; /* it is cut short or damaged, and its last step has been taken */

    /* The rest is private. */
    struct tp_code_book *book;
    struct tp_losses losses; /* they wait until it is known whether a perf map makes up for them */
    uint32_t eh_frame;       /* the id of the latest */
    struct tp_code_change unplanned;
    bool has_unplanned;
    bool is_starved; /* the file has no further whole record, for now */
    bool has_clock;
    struct tp_dump_clock clock;
    struct tp_code_step *window; /* a ring */
    size_t first;
    size_t count;
};

/* Takes over `source`, and reads its header if that is there yet. */
struct tp_feed *tp_feed_create(struct tp_code_book *book, struct tp_source *source, bool may_grow);
void tp_feed_destroy(struct tp_feed *feed);

/* Adds the dump's faults to the book's losses: as a note, if a perf map lists the same code. */
void tp_feed_count_losses(const struct tp_feed *feed, bool has_map);

/* For a feed that is not bound yet: tells whether samples at `ts` could be in its code. */
bool tp_feed_has_begun(const struct tp_feed *feed, int64_t ts);

/* Reads on, writing the `jit_code` rows, and returns the next step if it is due at `ts`. The step
 * is good until the next call. */
const struct tp_code_step *tp_feed_next(struct tp_feed *feed, int64_t ts);

/* Returns one of the steps that have been read and not taken yet, or NULL past the last. */
const struct tp_code_step *tp_feed_planned_step(const struct tp_feed *feed, size_t index);

/* After the steps up to `ts`: the code that is about to be loaded over `address`, or 0. */
uint32_t tp_feed_upcoming(const struct tp_feed *feed, int64_t ts, uint64_t address);

enum tp_feed_lag {
    TP_FEED_CURRENT,
    TP_FEED_SILENT,     /* the dump ends before that time; perhaps no code was loaded */
    TP_FEED_MID_RECORD, /* the dump ends inside a record, so more is in the runtime's buffer */
};

/* After the steps up to `ts`: tells whether more steps before then may yet be written. */
enum tp_feed_lag tp_feed_lag(struct tp_feed *feed, int64_t ts);

/* Makes the next read look for growth. With `for_the_last_time`, the feed ends where that does. */
void tp_feed_resume(struct tp_feed *feed, bool for_the_last_time);

#endif
