#include "profile/states.h"

#include "base/text.h"
#include "model/event_name.h"
#include "profile/buckets.h"

static struct tp_cell cell_of(struct tp_state_total total)
{
    bool is_running = total.state == TP_STATE_TOTAL_RUNNING;

    return (struct tp_cell){.event = tp_state_key(total.state, total.waker),
                            .thread = total.thread_id,
                            .node = total.callsite,
                            .bucket = TP_NO_BUCKET,
                            .self = {total.count, total.weight, is_running ? total.weight : 0}};
}

void tp_stream_states_add(struct tp_stream_states *states, const struct tp_profile *profile,
                          const struct tp_batch *batch)
{
    int ts_column = profile->by_time ? tp_traits[batch->schema->kind].ts : TP_ABSENT;

    states->are_recorded = true;
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_state_total total;

        if (!tp_state_total_in(batch, row, &total)) {
            struct tp_thread_state state = tp_thread_state_at(batch, row);

            if (state.open_at_end && (unsigned)state.state < TP_STATE_COUNT)
                TP_PUSH(&states->open_waits, state);
            continue;
        }
        if (!profile->by_waker)
            total.waker = 0;

        struct tp_cell cell = cell_of(total);

        if (ts_column == TP_ABSENT) {
            tp_cells_add(&states->cells, &cell);
        } else {
            int64_t ts = (int64_t)tp_number_at(batch, (size_t)ts_column, row);

            tp_split_interval(&states->cells, cell, tp_sum(batch->stream->header.origin, ts));
        }
    }
}

/* Returns the first event with weights in nanoseconds whose name passes the test, or 0. */
static uint32_t find_timed_event(const struct tp_stream *stream, bool (*is_wanted)(const char *))
{
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        const struct tp_event *event = tp_event_of(stream, id);

        if (event->has_weight && tp_equal(event->unit, TP_NANOSECONDS) && is_wanted(event->name))
            return id;
    }
    return 0;
}

static bool is_off_cpu_event(const char *name)
{
    return tp_starts_with(name, "offcpu-time");
}

void tp_stream_states_settle(struct tp_stream_states *states, const struct tp_stream *stream,
                             const struct tp_cells *samples)
{
    struct tp_timed_events events = {.waiting = find_timed_event(stream, is_off_cpu_event),
                                     .running = find_timed_event(stream, tp_is_cpu_time_event)};

    states->are_recorded |= tp_fact(stream, TP_FILTERED_STATES_FACT)[0] != '\0';
    if (states->are_recorded || events.waiting == 0)
        return;
    states->are_recorded = true;
    states->stand_ins = events;
    for (size_t i = 0; i < samples->count; i++) {
        const struct tp_cell *sample = &samples->items[i];
        bool is_wait = sample->event == events.waiting;
        struct tp_cell cell = cell_of((struct tp_state_total){
            .thread_id = sample->thread,
            .state = is_wait ? TP_STATE_TOTAL_BLOCKED : TP_STATE_TOTAL_RUNNING,
            .callsite = sample->node,
            .count = is_wait ? sample->self.count : 0,
            .weight = sample->self.weight,
        });

        if (is_wait || (events.running != 0 && sample->event == events.running))
            tp_cells_add(&states->cells, &cell);
    }
}
