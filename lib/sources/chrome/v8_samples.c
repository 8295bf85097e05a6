#include "sources/chrome/v8_samples.h"

#define UNREADABLE INT64_MIN /* stands for an item of a list that is not a number */

static const struct tp_cause incomplete = {
    .name = "v8_incomplete_sample",
    .severity = TP_WARNING,
    .message = "{#sample} {was|were} skipped: the profile lacks {its|their} {detail}.",
};

/* An item of the timeline. */
struct sample {
    uint8_t item;
    uint32_t profile;
    uint32_t node;
    uint32_t line;
    int64_t weight;
};

/* Its times are those of the timeline. */
struct tp_v8_profile {
    uint32_t track;
    bool has_start;
    uint64_t time; /* its start, and then that of each sample in turn */
    uint64_t end;  /* 0 if unknown */

    /* The sample that waits for the next to give its weight. */
    struct sample waiting;
    uint64_t waiting_time;
};

static struct tp_v8_profile *profile_at(const struct tp_v8_samples *samples, uint32_t profile)
{
    return &samples->profiles.items[profile - 1];
}

/* Parsing */

static void add_to_list(struct tp_v8_samples *samples, enum tp_v8_list list, int64_t value)
{
    uint64_t position = samples->position + samples->chunk.counts[list]++;

    if (samples->lists == NULL)
        samples->lists = tp_sorter_create(TP_SORTER_MEMORY);
    tp_sorter_add(samples->lists, position * TP_V8_LIST_COUNT + list, &value, sizeof value);
}

void tp_v8_sample_value(struct tp_v8_samples *samples, enum tp_chrome_field field, const char *text,
                        size_t size)
{
    struct tp_v8_chunk *chunk = &samples->chunk;
    int64_t value;

    if (field == TP_CHROME_START_TIME)
        chunk->has_start_time = tp_chrome_time(text, size, &chunk->start_time);
    else if (field == TP_CHROME_END_TIME)
        chunk->has_end_time = tp_chrome_time(text, size, &chunk->end_time);
    else if (field == TP_CHROME_DELTA)
        add_to_list(samples, TP_V8_DELTAS, tp_chrome_time(text, size, &value) ? value : UNREADABLE);
    else if (field == TP_CHROME_SAMPLE || field == TP_CHROME_SAMPLE_LINE)
        add_to_list(samples, field == TP_CHROME_SAMPLE ? TP_V8_NODE_IDS : TP_V8_LINES,
                    tp_chrome_integer(text, size, &value) ? value : UNREADABLE);
}

void tp_v8_close_chunk(struct tp_v8_samples *samples, uint32_t profile)
{
    const uint64_t *counts = samples->chunk.counts;
    uint64_t longest =
        TP_MAX(TP_MAX(counts[TP_V8_NODE_IDS], counts[TP_V8_LINES]), counts[TP_V8_DELTAS]);

    if (longest > 0)
        add_to_list(samples, TP_V8_CHUNK_START, profile);
    samples->position += longest;
    samples->chunk = (struct tp_v8_chunk){0};
    tp_v8_assign_nodes(&samples->tree, profile);
}

void tp_v8_end_chunk(struct tp_v8_samples *samples, uint64_t key, uint32_t track, bool is_guess)
{
    const struct tp_v8_chunk *chunk = &samples->chunk;
    uint32_t number = tp_map_number(&samples->profile_numbers, key);

    TP_EXTEND(&samples->profiles, number);

    struct tp_v8_profile *profile = profile_at(samples, number);

    if (profile->track == 0 || !is_guess)
        profile->track = track;
    if (!profile->has_start)
        profile->time =
            tp_chrome_time_of(chunk->has_start_time ? chunk->start_time : 0).nanoseconds;
    profile->has_start |= chunk->has_start_time;
    if (chunk->has_end_time)
        profile->end = tp_chrome_time_of(chunk->end_time).nanoseconds;
    tp_v8_close_chunk(samples, number);
}

/* Joining the lists */

static void lose(const struct tp_v8_samples *samples, const char *part)
{
    tp_lose_because(samples->kit->losses, &incomplete, 1, "%s", part);
}

static void join(struct tp_v8_samples *samples, const int64_t values[TP_V8_LIST_COUNT],
                 struct tp_sorter *by_time)
{
    struct sample sample = {.item = TP_ITEM_SAMPLE, .profile = (uint32_t)values[TP_V8_CHUNK_START]};

    if (sample.profile == 0)
        return;

    struct tp_v8_profile *profile = profile_at(samples, sample.profile);

    samples->count++;
    if (values[TP_V8_DELTAS] == UNREADABLE) {
        profile->end = 0; /* Otherwise the last sample would get the time of those that are lost. */
        lose(samples, "time");
        return;
    }
    profile->time += (uint64_t)values[TP_V8_DELTAS];
    sample.node = tp_v8_find_node(&samples->tree, sample.profile, values[TP_V8_NODE_IDS]);
    sample.line = (uint32_t)TP_MAX(values[TP_V8_LINES], 0);
    tp_sorter_add(by_time, profile->time, &sample, sizeof sample);
}

static void join_lists(struct tp_v8_samples *samples, struct tp_sorter *by_time)
{
    int64_t values[TP_V8_LIST_COUNT] = {0, UNREADABLE, UNREADABLE, UNREADABLE};
    uint64_t position = 0;

    for (struct tp_sorted item; tp_sorter_next(samples->lists, &item);) {
        if (item.key / TP_V8_LIST_COUNT != position) {
            join(samples, values, by_time);
            position = item.key / TP_V8_LIST_COUNT;
            values[TP_V8_NODE_IDS] = values[TP_V8_LINES] = values[TP_V8_DELTAS] = UNREADABLE;
        }
        memcpy(&values[item.key % TP_V8_LIST_COUNT], item.bytes, sizeof *values);
    }
    join(samples, values, by_time);
}

/* Weighing */

static void add_waiting(struct tp_v8_samples *samples, struct tp_v8_profile *profile, uint64_t end)
{
    struct tp_source_timeline *timeline = &samples->kit->timeline;

    profile->waiting.weight = (int64_t)TP_MIN(end - profile->waiting_time, INT64_MAX);
    if (profile->waiting.node == 0) {
        lose(samples, "node");
        return;
    }
    tp_timeline_add(timeline, (struct tp_time){.nanoseconds = profile->waiting_time},
                    &profile->waiting, sizeof profile->waiting);
    tp_timeline_extend(timeline, (struct tp_time){.nanoseconds = end});
}

static void weigh(struct tp_v8_samples *samples, struct tp_sorter *by_time)
{
    struct sample sample;

    for (struct tp_sorted item; tp_sorter_next(by_time, &item);) {
        memcpy(&sample, item.bytes, sizeof sample);

        struct tp_v8_profile *profile = profile_at(samples, sample.profile);

        if (profile->waiting.profile != 0)
            add_waiting(samples, profile, item.key);

        /* If this is the last sample and the profile has no end time, it keeps the previous
         * weight. */
        sample.weight = profile->waiting.weight;
        profile->waiting = sample;
        profile->waiting_time = item.key;
    }
    for (uint32_t number = 1; number <= samples->profiles.count; number++) {
        struct tp_v8_profile *profile = profile_at(samples, number);
        uint64_t likely_end = profile->waiting_time + (uint64_t)profile->waiting.weight;
        bool has_end = profile->end >= profile->waiting_time;

        if (profile->waiting.profile != 0)
            add_waiting(samples, profile, has_end ? profile->end : likely_end);
    }
}

bool tp_v8_finish_samples(struct tp_v8_samples *samples, struct tp_error *err)
{
    tp_v8_close_chunk(samples, 0);
    if (!tp_v8_link_nodes(&samples->tree, err))
        return false;
    if (samples->lists == NULL)
        return true;

    struct tp_sorter *by_time = tp_sorter_create(TP_SORTER_MEMORY);

    join_lists(samples, by_time);
    weigh(samples, by_time);
    tp_loss_out_of(samples->kit->losses, &incomplete, samples->count);

    bool ok = tp_sorter_check(samples->lists, err) && tp_sorter_check(by_time, err);

    tp_sorter_destroy(by_time);
    return ok;
}

void tp_v8_write_sample(void *context, int64_t ts, struct tp_cursor item, struct tp_writer *out)
{
    struct tp_v8_samples *samples = context;
    struct tp_threads *threads = &samples->kit->threads;
    struct tp_event event = {.name = "js-time", .unit = "nanoseconds", .has_weight = true};
    struct sample sample;

    memcpy(&sample, item.next, sizeof sample);
    if (samples->event == 0)
        samples->event = tp_define_event(out, &event);

    uint32_t track = tp_real_track(threads, profile_at(samples, sample.profile)->track);
    struct tp_sample row = {
        .ts = ts, .weight = sample.weight, .event_id = samples->event, .cpu = -1};

    row.thread_id = tp_track_row(threads, track, out);
    row.callsite = tp_v8_sample_callsite(&samples->tree, sample.node, sample.line, out);
    tp_put_sample(out, &row);
}

void tp_v8_samples_deinit(struct tp_v8_samples *samples)
{
    tp_v8_nodes_deinit(&samples->tree);
    tp_sorter_destroy(samples->lists);
    tp_map_deinit(&samples->profile_numbers);
    free(samples->profiles.items);
}
