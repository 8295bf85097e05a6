#include "profile/states.h"

#include "base/text.h"
#include "model/event_name.h"
#include "profile/amounts.h"
#include "profile/location.h"

#define OFF_CPU_EVENT "offcpu-time"

static void note_open_wait(struct tp_stream_states *states, struct tp_thread_state state)
{
    if (state.open_at_end && (unsigned)state.state < TP_STATE_COUNT)
        TP_PUSH(&states->open_waits, (struct tp_open_wait){.thread_id = state.thread_id,
                                                           .callsite = state.callsite,
                                                           .state = state.state,
                                                           .time = TP_MAX(state.dur, 0)});
}

void tp_stream_states_add(struct tp_stream_states *states, const struct tp_profile *profile,
                          const struct tp_batch *batch)
{
    int ts_column = profile->by_time ? tp_traits[batch->schema->kind].ts : TP_ABSENT;

    states->are_recorded = true;
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_state_total total;

        if (!tp_state_total_in(batch, row, &total)) {
            note_open_wait(states, tp_thread_state_at(batch, row));
            continue;
        }
        if (!profile->by_waker)
            total.waker = 0;
        if (ts_column == TP_ABSENT) {
            tp_state_sums_add(&states->totals, &total);
            continue;
        }

        int64_t ts = (int64_t)tp_number_at(batch, (size_t)ts_column, row);

        tp_buckets_add_interval(&states->buckets, tp_pack_state_total(&total),
                                tp_sum(batch->stream->header.origin, ts));
    }
}

/* Recordings with no switches */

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
    return tp_starts_with(name, OFF_CPU_EVENT);
}

static void add_sample_as_state(struct tp_stream_states *states, struct tp_timed_events events,
                                const struct tp_total *sample, uint32_t thread_id)
{
    bool is_wait = sample->event_id == events.waiting;
    struct tp_state_total total = {
        .thread_id = thread_id,
        .state = is_wait ? TP_STATE_TOTAL_BLOCKED : TP_STATE_TOTAL_RUNNING,
        .callsite = sample->callsite,
        .count = is_wait ? sample->count : 0,
        .weight = sample->weight,
    };

    if (is_wait || (events.running != 0 && sample->event_id == events.running))
        tp_state_sums_add(&states->totals, &total);
}

void tp_stream_states_settle(struct tp_stream_states *states, const struct tp_stream *stream,
                             const struct tp_totals *samples,
                             const struct tp_buckets *timed_samples)
{
    struct tp_timed_events events = {.waiting = find_timed_event(stream, is_off_cpu_event),
                                     .running = find_timed_event(stream, tp_is_cpu_time_event)};

    states->are_recorded |= tp_fact(stream, TP_FILTERED_STATES_FACT)[0] != '\0';
    if (states->are_recorded || events.waiting == 0)
        return;
    states->are_recorded = true;
    states->stand_ins = events;
    states->lack_running_time = events.running == 0;
    for (size_t i = 0; i < samples->rows.count; i++)
        add_sample_as_state(states, events, &samples->rows.items[i],
                            samples->rows.items[i].thread_id);
    for (size_t i = 0; i < timed_samples->totals.rows.count; i++) {
        const struct tp_total *row = &timed_samples->totals.rows.items[i];

        add_sample_as_state(states, events, row,
                            timed_samples->threads.items[row->thread_id - 1].thread_id);
    }
}

/* Adding a stream to the profile */

struct adding {
    struct tp_profile *profile;
    const struct tp_stream *stream;
    const uint32_t *nodes;
    uint32_t *threads;
    uint32_t *last_ids; /* by thread id: the same thread under its last name, or 0 */
    uint32_t event;
    uint32_t running_node; /* for time with no stack; 0 until it is needed */
    uint32_t waiting_node;
};

static uint32_t *find_last_ids(const struct tp_profile *profile, const struct tp_stream *stream)
{
    uint32_t *last_ids = tp_alloc((size_t)stream->defined[TP_KIND_THREAD] + 1, sizeof *last_ids);

    for (uint32_t id = stream->defined[TP_KIND_THREAD]; profile->joins_renames && id > 0; id--) {
        uint32_t previous = tp_thread_of(stream, id)->previous;

        if (previous != 0 && previous < id)
            last_ids[previous] = last_ids[id] != 0 ? last_ids[id] : id;
    }
    return last_ids;
}

static uint32_t thread_index(const struct adding *adding, uint32_t id)
{
    if (adding->threads[id] == 0)
        adding->threads[id] = tp_profile_add_thread(adding->profile, adding->stream, id) + 1;
    return adding->threads[id] - 1;
}

static uint32_t joined_thread_index(const struct adding *adding, uint32_t id)
{
    return thread_index(adding, adding->last_ids[id] != 0 ? adding->last_ids[id] : id);
}

uint32_t tp_add_stackless_node(struct tp_profile *profile, bool is_running)
{
    const char *name = is_running ? "[running]" : "[waiting]";
    const char *no_name = profile->index->no_name;
    struct tp_function function = {
        .name = tp_profile_name(profile, name),
        .binary = no_name,
        .file = no_name,
        .scope = no_name,
        .type = profile->by_function_name ? 0 : TP_FRAME_OTHER,
    };
    uint32_t node = tp_profile_add_node(profile, 0,
                                        profile->locations.make != NULL
                                            ? tp_add_named_location(profile, name)
                                            : tp_profile_add_function(profile, function));

    TP_EXTEND(&profile->index->first_cells, profile->nodes.count);
    return node;
}

static uint32_t node_of(struct adding *adding, const struct tp_state_total *total)
{
    bool is_running = total->state == TP_STATE_TOTAL_RUNNING;
    uint32_t *node = is_running ? &adding->running_node : &adding->waiting_node;

    if (total->callsite != 0)
        return adding->nodes[total->callsite];
    if (*node == 0)
        *node = tp_add_stackless_node(adding->profile, is_running);
    return *node;
}

static void add_stack_cell(struct adding *adding, const struct tp_state_total *total,
                           uint16_t bucket)
{
    int64_t running = total->state == TP_STATE_TOTAL_RUNNING ? total->weight : 0;
    struct tp_cell cell = {
        .event = adding->event, .bucket = bucket, .self = {total->count, total->weight, running}};

    cell.thread = thread_index(adding, total->thread_id);
    cell.node = node_of(adding, total);
    tp_profile_add_cell(adding->profile, &cell);
}

static void add_state_cell(struct tp_profile *profile, struct tp_state_cell cell)
{
    const uint64_t key[] = {tp_pair(cell.thread, cell.waker), tp_pair(cell.node, cell.state),
                            cell.bucket == TP_NO_BUCKET, (uint64_t)cell.instant};
    uint32_t position = tp_intern(&profile->index->states, key, sizeof key);

    if (position > profile->states.count) {
        TP_PUSH(&profile->states, cell);
        return;
    }

    struct tp_state_cell *known = &profile->states.items[position - 1];

    known->count = tp_sum(known->count, cell.count);
    known->time = tp_sum(known->time, cell.time);
}

static void add_total(struct adding *adding, const struct tp_state_total *total, uint16_t bucket)
{
    struct tp_profile *profile = adding->profile;
    struct tp_state_cell cell = {
        .bucket = bucket, .state = total->state, .count = total->count, .time = total->weight};

    if (total->count == 0 && total->weight == 0)
        return;
    cell.thread = joined_thread_index(adding, total->thread_id);
    cell.waker = total->waker != 0 ? joined_thread_index(adding, total->waker) : TP_NO_WAKER;
    if (profile->by_time && bucket != TP_NO_BUCKET)
        cell.instant = tp_bucket_start(&profile->axis, bucket);
    if (profile->as_recorded)
        cell.node = adding->nodes[total->callsite];
    else
        add_stack_cell(adding, total, bucket);
    add_state_cell(profile, cell);
}

static uint32_t add_event(struct tp_profile *profile, const struct tp_stream_states *states)
{
    const struct tp_event event = {.name = TP_STATES_EVENT,
                                   .type = TP_EVENT_STATES,
                                   .unit = TP_NANOSECONDS,
                                   .has_weight = !states->lack_running_time,
                                   .has_cpu = true};

    profile->inputs_with_states++;
    return tp_profile_add_event(profile, &event);
}

/* The stream's threads are added through `adding`, which clang-tidy does not see. */
void tp_profile_add_states(struct tp_profile *profile, struct tp_stream_states *states,
                           const struct tp_stream *stream, const uint32_t *nodes,
                           uint32_t *threads) /* NOLINT(readability-non-const-parameter) */
{
    if (!states->are_recorded)
        return;

    const struct tp_buckets *buckets = &states->buckets;
    struct adding adding = {profile, stream, nodes, threads,
                            .last_ids = find_last_ids(profile, stream)};

    if (!profile->as_recorded)
        adding.event = add_event(profile, states);
    for (size_t i = 0; i < buckets->totals.rows.count; i++) {
        struct tp_state_total total = tp_unpack_state_total(&buckets->totals.rows.items[i]);
        struct tp_thread_bucket thread = buckets->threads.items[total.thread_id - 1];

        total.thread_id = thread.thread_id;
        add_total(&adding, &total, tp_bucket_at(&profile->axis, thread.time));
    }
    for (size_t i = 0; i < states->totals.rows.count; i++) {
        struct tp_state_total total = tp_unpack_state_total(&states->totals.rows.items[i]);

        add_total(&adding, &total, profile->by_time ? TP_NO_BUCKET : 0);
    }
    for (size_t i = 0; i < states->open_waits.count; i++) {
        struct tp_open_wait *wait = &states->open_waits.items[i];

        wait->node = wait->callsite != 0 ? nodes[wait->callsite] : 0;
    }
    free(adding.last_ids);
}

void tp_stream_states_deinit(struct tp_stream_states *states)
{
    tp_totals_deinit(&states->totals);
    tp_buckets_deinit(&states->buckets);
    free(states->open_waits.items);
}

/* Finishing the profile */

static int compare_cells(const void *left, const void *right)
{
    const struct tp_state_cell *a = left, *b = right;

    if (a->thread != b->thread || a->bucket != b->bucket)
        return TP_COMPARE(tp_pair(a->thread, a->bucket), tp_pair(b->thread, b->bucket));
    if (a->state != b->state)
        return TP_COMPARE(a->state, b->state);
    return TP_COMPARE(tp_pair(a->waker, a->node), tp_pair(b->waker, b->node));
}

static void count_inputs_without_states(struct tp_profile *profile)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        struct tp_profile_event *event = &profile->events.items[i];

        if (tp_is_states_event(&event->about)) {
            event->inputs_without_cpu = profile->inputs.count - profile->inputs_with_states;
            event->inputs_without_weight += event->inputs_without_cpu;
        }
    }
}

void tp_order_states(struct tp_profile *profile, const uint32_t *thread_ranks,
                     const uint32_t *node_ranks)
{
    struct tp_state_cell *cells = profile->states.items;
    size_t kept = 0;

    count_inputs_without_states(profile);
    for (size_t i = 0; i < profile->states.count; i++) {
        cells[i].thread = thread_ranks[cells[i].thread];
        cells[i].node = node_ranks[cells[i].node];
        if (cells[i].waker != TP_NO_WAKER)
            cells[i].waker = thread_ranks[cells[i].waker];
        if (profile->by_time && cells[i].bucket != TP_NO_BUCKET)
            cells[i].bucket = tp_bucket_at(&profile->axis, cells[i].instant);
    }
    TP_SORT(&profile->states, compare_cells);

    /* A later input may have widened the buckets. */
    for (size_t i = 0; i < profile->states.count; i++) {
        if (kept > 0 && compare_cells(&cells[kept - 1], &cells[i]) == 0) {
            cells[kept - 1].count = tp_sum(cells[kept - 1].count, cells[i].count);
            cells[kept - 1].time = tp_sum(cells[kept - 1].time, cells[i].time);
        } else {
            cells[kept++] = cells[i];
        }
    }
    profile->states.count = kept;
}
