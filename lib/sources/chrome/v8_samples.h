/* The samples of V8's CPU profiles. A .cpuprofile is one chunk, and a trace has many.
 *
 * A chunk has separate lists of nodes, time deltas and lines, and may name its profile only after
 * them. One external sort joins the lists. A second puts the samples in time order, since deltas
 * can be negative. Each sample's weight is then the time until the next. */
#ifndef TP_SOURCES_CHROME_V8_SAMPLES_H
#define TP_SOURCES_CHROME_V8_SAMPLES_H

#include "sources/chrome/v8_nodes.h"
#include "sources/common/kit.h"

/* Bazel writes negative times, which the kit refuses. So this is added to every time, and
 * subtracted when it is written. */
#define TP_CHROME_ZERO_TIME ((uint64_t)1 << 60)

static inline struct tp_time tp_chrome_time_of(int64_t ts)
{
    return (struct tp_time){.nanoseconds = TP_CHROME_ZERO_TIME + (uint64_t)ts};
}

enum tp_v8_list { TP_V8_CHUNK_START, TP_V8_NODE_IDS, TP_V8_LINES, TP_V8_DELTAS, TP_V8_LIST_COUNT };

struct tp_v8_chunk {
    uint64_t counts[TP_V8_LIST_COUNT];
    int64_t start_time;
    int64_t end_time;
    bool has_start_time;
    bool has_end_time;
};

/* Set `kit` and zero the rest. */
struct tp_v8_samples {
    struct tp_kit *kit;
    struct tp_v8_nodes tree;
    struct tp_sorter *lists; /* NULL until there is a sample */
    uint64_t position;       /* of the chunk's first sample, among all */
    uint64_t count;          /* of the samples that belong to a profile */
    struct tp_v8_chunk chunk;
    struct tp_map profile_numbers;
    TP_VEC(struct tp_v8_profile) profiles;
    uint32_t event;
};

void tp_v8_sample_value(struct tp_v8_samples *samples, enum tp_chrome_field field, const char *text,
                        size_t size);

/* Gives what was read since the last chunk to the profile with this key. Its thread is `track`,
 * unless `is_guess` is set and another chunk names the thread. */
void tp_v8_end_chunk(struct tp_v8_samples *samples, uint64_t key, uint32_t track, bool is_guess);

/* Gives what was read since the last chunk to the profile with this number, or drops it if that is
 * 0. Other events have fields of the same names, which must be dropped. */
void tp_v8_close_chunk(struct tp_v8_samples *samples, uint32_t profile);

/* Adds the samples to the kit's timeline, after the last chunk. */
TP_MUST_USE bool tp_v8_finish_samples(struct tp_v8_samples *samples, struct tp_error *err);

/* A tp_item_writer, whose context is the samples. */
void tp_v8_write_sample(void *context, int64_t ts, struct tp_cursor item, struct tp_writer *out);

void tp_v8_samples_deinit(struct tp_v8_samples *samples);

#endif
