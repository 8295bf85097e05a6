/* The two ends of a stream: its header, and the loss counters in its end record. */
#ifndef TP_STREAM_HEADER_H
#define TP_STREAM_HEADER_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/loss.h"
#include "stream/batch.h"

/* A reader refuses a newer major version. A newer minor one only adds kinds, columns and keys. */
enum { TP_FORMAT_MAJOR = 1, TP_FORMAT_MINOR = 1 };

/* Every stream starts with these bytes. */
#define TP_STREAM_MAGIC "\x93\xa9tracepipe"

/* Tells whether the bytes are that magic number, or as much of it as there is room for. */
static inline bool tp_starts_like_stream(struct tp_cursor start)
{
    size_t size = TP_MIN(start.left, strlen(TP_STREAM_MAGIC));

    return size > 0 && memcmp(start.next, TP_STREAM_MAGIC, size) == 0;
}

#define TP_MERGED "merged" /* the source and the input of a merged stream */

enum tp_order {
    TP_ORDER_NONE,   /* state rows apply to the events that follow them */
    TP_ORDER_THREAD, /* the same, and each thread's events are in time order */
    TP_ORDER_GLOBAL, /* both are in time order, and state goes first in a tie */
    TP_ORDER_COUNT,
};

extern const char *const tp_order_names[TP_ORDER_COUNT];

/* Returns TP_ORDER_NONE for any other name. */
enum tp_order tp_order_named(const char *name);

/* A writer takes NULL for "". A reader never gives NULL. */
struct tp_header {
    const char *source; /* the format that it came from: "art", "perf" */
    const char *input;  /* that file's path as the user gave it, or "stdin" */
    const char *clock;  /* "monotonic", "realtime"...; "thread-cpu" or "" if threads share none */
    int64_t origin;     /* nanoseconds on that clock at ts 0 */
    enum tp_order order;
    struct tp_texts labels; /* "KEY=VALUE" */
};

/* One stage's counter for one cause. */
struct tp_loss_counter {
    const char *stage;
    struct tp_cause cause;
    const char *detail; /* "" if none */
    uint64_t count;
    uint64_t total; /* how many there were in all; 0 if unknown */
};

/* Zeroed is empty. */
struct tp_loss_counters {
    TP_VEC(struct tp_loss_counter) list; /* sorted by stage, then by name */
    struct tp_arena arena;
};

/* These copy what they add, and sum counters of the same stage and name. */
void tp_loss_counters_add(struct tp_loss_counters *counters, const struct tp_loss_counter *counter);
void tp_loss_counters_add_all(struct tp_loss_counters *counters,
                              const struct tp_loss_counters *more);
void tp_loss_counters_add_losses(struct tp_loss_counters *counters, const char *stage,
                                 const struct tp_losses *losses);

/* Drops every stage's counter for a cause. Use it when a stage runs again and counts afresh. */
void tp_loss_counters_forget(struct tp_loss_counters *counters, const struct tp_cause *cause);

/* Use this on a sum over several inputs. Those that lost nothing gave no total, so a percentage of
 * the summed totals would be wrong. */
void tp_loss_counters_forget_totals(struct tp_loss_counters *counters);

void tp_loss_counters_deinit(struct tp_loss_counters *counters);

#endif
