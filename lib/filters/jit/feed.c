#include "filters/jit/feed.h"

static const struct tp_cause covered_by_map = {
    .name = "jit_dump_mended",
    .severity = TP_NOTE,
    .message = "{#error} in a jitdump {was|were} made up for by a perf map: {detail}.",
};

static struct tp_code_step *step_at(const struct tp_feed *feed, size_t index)
{
    return &feed->window[(feed->first + index) % TP_MAX_JITDUMP_DISORDER];
}

static bool is_within_look_ahead(int64_t later, int64_t ts)
{
    return later <= ts || (uint64_t)later - (uint64_t)ts <= TP_LOOK_AHEAD_NS;
}

struct tp_feed *tp_feed_create(struct tp_code_book *book, struct tp_source *source, bool may_grow)
{
    struct tp_feed *feed = TP_NEW(struct tp_feed);

    feed->book = book;
    feed->may_grow = may_grow;
    feed->dump = (struct tp_jitdump){.source = source, .losses = &feed->losses};
    feed->window = tp_resize(NULL, TP_MAX_JITDUMP_DISORDER, sizeof *feed->window);
    feed->has_unplanned = tp_jitdump_next(&feed->dump, &feed->unplanned);
    return feed;
}

void tp_feed_destroy(struct tp_feed *feed)
{
    if (feed == NULL)
        return;
    tp_source_close(feed->dump.source);
    tp_jitdump_deinit(&feed->dump);
    tp_losses_deinit(&feed->losses);
    free(feed->window);
    free(feed);
}

void tp_feed_count_losses(const struct tp_feed *feed, bool has_map)
{
    for (size_t i = 0; i < feed->losses.list.count; i++) {
        const struct tp_loss *loss = &feed->losses.list.items[i];
        bool is_covered = has_map && loss->cause->severity == TP_WARNING;
        const struct tp_cause *cause = is_covered ? &covered_by_map : loss->cause;

        if (loss->detail != NULL)
            tp_lose_because(feed->book->losses, cause, loss->count, "%s", loss->detail);
        else
            tp_lose(feed->book->losses, cause, loss->count);
    }
}

static bool has_faults(const struct tp_feed *feed)
{
    for (size_t i = 0; i < feed->losses.list.count; i++) {
        if (feed->losses.list.items[i].cause->severity == TP_WARNING)
            return true;
    }
    return false;
}

bool tp_feed_has_begun(const struct tp_feed *feed, int64_t ts)
{
    struct tp_dump_clock clock = tp_plain_clock(feed->book->stream, &feed->dump);

    return !feed->has_unplanned ||
           is_within_look_ahead(tp_stream_time(&clock, (uint64_t)feed->unplanned.ts), ts);
}

static void keep_unwinding(struct tp_feed *feed, uint32_t code, struct tp_bytes eh_frame)
{
    struct tp_code_book *book = feed->book;

    if (eh_frame.count > 0)
        feed->eh_frame = tp_intern(&book->eh_frames, eh_frame.items, eh_frame.count);

    struct tp_code_unwinding unwinding = {feed->eh_frame, feed->dump.unwinding_offset};

    tp_code_entry_of(book, code)->unwinding =
        tp_intern(&book->unwindings, &unwinding, sizeof unwinding);
}

static void plan(struct tp_feed *feed, struct tp_code_change change)
{
    if (!feed->has_clock)
        feed->clock =
            tp_relate_clocks(feed->book->stream, &feed->dump, (uint64_t)change.ts, feed->marker_ts);
    feed->has_clock = true;
    feed->book->has_rough_times |= feed->clock.is_rough;
    change.ts = tp_stream_time(&feed->clock, (uint64_t)change.ts);

    /* In a PID namespace the dump has the inner numbers. Only the main thread's can be translated.
     */
    if (feed->dump.pid != feed->pid || change.pid == 0) {
        if (change.tid == change.pid)
            change.tid = feed->pid;
        change.pid = feed->pid;
    }

    size_t index = feed->count++;

    for (; index > 0 && step_at(feed, index - 1)->ts > change.ts; index--)
        *step_at(feed, index) = *step_at(feed, index - 1);

    struct tp_code_step *step = step_at(feed, index);

    *step = tp_plan_step(feed->book, change);
    step->margin = tp_clock_margin(&feed->clock, step->ts);
    if (feed->book->for_unwinding && step->code != 0 && feed->dump.has_unwinding)
        keep_unwinding(feed, step->code, change.unwinding);
}

static void finish_reading(struct tp_feed *feed)
{
    struct tp_error err = {0};

    if (feed->dump.is_foreign)
        tp_error_set(&err, "not a jitdump");
    if (!feed->dump.is_foreign && tp_source_finish(feed->dump.source, NULL, &err))
        tp_jitdump_finish(&feed->dump);
    else
        tp_count_unreadable(feed->book, tp_source_name(feed->dump.source), err.cause);
    tp_source_close(feed->dump.source);
    feed->dump.source = NULL;
}

static void fill_window(struct tp_feed *feed)
{
    while (feed->count < TP_MAX_JITDUMP_DISORDER && !feed->is_starved) {
        if (feed->has_unplanned || tp_jitdump_next(&feed->dump, &feed->unplanned)) {
            feed->has_unplanned = false;
            plan(feed, feed->unplanned);
        } else {
            feed->is_starved = true;
            if (feed->may_grow && !feed->dump.is_over)
                break;
            if (tp_jitdump_cut_load(&feed->dump, &feed->unplanned))
                plan(feed, feed->unplanned);
            finish_reading(feed);
        }
    }
}

static bool may_have_happened(const struct tp_code_step *step, int64_t ts)
{
    return step->ts <= ts || step->margin == INT64_MAX ||
           (uint64_t)step->ts - (uint64_t)ts <= (uint64_t)step->margin;
}

const struct tp_code_step *tp_feed_next(struct tp_feed *feed, int64_t ts)
{
    fill_window(feed);
    feed->is_broken =
        feed->is_broken || (feed->count == 0 && feed->dump.source == NULL && has_faults(feed));
    if (feed->count == 0 || !may_have_happened(step_at(feed, 0), ts))
        return NULL;
    feed->count--;
    return &feed->window[feed->first++ % TP_MAX_JITDUMP_DISORDER];
}

const struct tp_code_step *tp_feed_planned_step(const struct tp_feed *feed, size_t index)
{
    return index < feed->count ? step_at(feed, index) : NULL;
}

uint32_t tp_feed_upcoming(const struct tp_feed *feed, int64_t ts, uint64_t address)
{
    for (size_t i = 0; i < feed->count && is_within_look_ahead(step_at(feed, i)->ts, ts); i++) {
        const struct tp_code_step *step = step_at(feed, i);

        if (step->code != 0 && address >= step->start && address - step->start < step->size)
            return step->code;
    }
    return 0;
}

enum tp_feed_lag tp_feed_lag(struct tp_feed *feed, int64_t ts)
{
    if (feed->dump.source == NULL || !feed->is_starved)
        return TP_FEED_CURRENT;
    if (feed->count > 0 && !is_within_look_ahead(step_at(feed, feed->count - 1)->ts, ts))
        return TP_FEED_CURRENT;
    if (!feed->dump.has_header || tp_jitdump_trailing_bytes(&feed->dump) > 0)
        return TP_FEED_MID_RECORD;
    return TP_FEED_SILENT;
}

void tp_feed_resume(struct tp_feed *feed, bool for_the_last_time)
{
    if (feed->dump.source == NULL || !feed->may_grow)
        return;
    tp_source_resume(feed->dump.source);
    feed->is_starved = false;
    feed->may_grow = !for_the_last_time;
}
