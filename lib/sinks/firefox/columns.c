/* The viewer builds its call tree and stack chart from samples alone. So a slice becomes one sample
 * for each stretch of time in which it is the innermost, weighed by that stretch, and a marker. */
#include "sinks/firefox/columns.h"

#include <math.h>

#include "base/text.h"
#include "profile/amounts.h"

enum { NO_STACK };                              /* node 0 stands for no code */
enum { PHASE_INSTANT = 0, PHASE_INTERVAL = 1 }; /* of a marker */
enum { GAP_CLASSES = 64 };                      /* by the highest bit of the nanoseconds */

static const double ns_per_ms = 1e6;

/* A moment on a thread, on the wall clock and on its CPU clock. */
struct instant {
    int64_t ts;
    int64_t cpu;
};

struct open_slice {
    uint32_t node;
    int64_t weight_left;
    struct instant innermost_since;
    struct instant end;
};

struct track {
    TP_VEC(struct open_slice) open; /* outermost first */
    int64_t start;                  /* of its input */
    double latest;                  /* the time of its last sample */
    struct instant previous;        /* the same, as the stream has it */
    bool has_stack;                 /* that sample has one */
    double totals_end;
};

struct builder {
    struct tp_firefox_columns *columns;
    const struct tp_firefox_export *exporter;
    const struct tp_measure *measure;
    const struct tp_event *event;
    double weight_divisor;
    struct track *tracks;
    TP_VEC(struct tp_firefox_row) simultaneous; /* slices that begin at one time */
    struct {
        uint64_t count;
        double sum;
    } gaps[GAP_CLASSES];
    int commonest_gaps;
};

static uint64_t ns_between(int64_t start, int64_t end)
{
    return end > start ? (uint64_t)end - (uint64_t)start : 0;
}

static double ms_between(int64_t start, int64_t end)
{
    return (double)ns_between(start, end) / ns_per_ms;
}

static void put(struct builder *builder, uint32_t track, enum tp_firefox_column column,
                double value)
{
    tp_sorter_add(builder->columns->values, tp_pair(track, column), &value, sizeof value);
}

struct sample {
    double time;
    uint32_t node;
    int64_t weight;
    uint64_t cpu_time; /* since the sample before */
};

/* Slices that overlap without nesting would make time go back, which the viewer cannot take. */
static void put_sample(struct builder *builder, uint32_t index, struct sample sample)
{
    struct tp_firefox_columns *columns = builder->columns;
    struct track *track = &builder->tracks[index];

    track->has_stack = sample.node != NO_STACK;
    track->latest = fmax(track->latest, sample.time);
    put(builder, index, TP_FIREFOX_SAMPLE_TIME, track->latest);
    put(builder, index, TP_FIREFOX_SAMPLE_STACK,
        track->has_stack ? (double)tp_firefox_stack(&columns->tables, sample.node) : NAN);
    put(builder, index, TP_FIREFOX_SAMPLE_WEIGHT, (double)sample.weight / builder->weight_divisor);
    if (columns->has_cpu)
        put(builder, index, TP_FIREFOX_SAMPLE_CPU, (double)sample.cpu_time);
    columns->sums[index].samples++;
    columns->sums[index].weighted_samples += sample.weight != 0;
    columns->end = fmax(columns->end, track->latest);
}

static void put_sample_at(struct builder *builder, uint32_t index, struct instant at, uint32_t node,
                          int64_t weight)
{
    struct track *track = &builder->tracks[index];
    struct sample sample = {
        .time = ms_between(track->start, at.ts), .node = node, .weight = weight};

    if (builder->columns->sums[index].samples > 0)
        sample.cpu_time = ns_between(track->previous.cpu, at.cpu);
    track->previous = (struct instant){at.ts, TP_MAX(at.cpu, track->previous.cpu)};
    put_sample(builder, index, sample);
}

static void put_marker(struct builder *builder, uint32_t index, const struct tp_firefox_row *row,
                       const char *name)
{
    struct tp_firefox_columns *columns = builder->columns;
    int64_t start = builder->tracks[index].start;
    bool is_counter = row->kind == TP_FIREFOX_COUNTER;
    struct tp_firefox_marker_data data = {
        .kind = row->kind,
        .value = is_counter ? row->value : tp_firefox_string(&columns->tables, row->label),
    };

    put(builder, index, TP_FIREFOX_MARKER_NAME, tp_firefox_string(&columns->tables, name));
    put(builder, index, TP_FIREFOX_MARKER_START, ms_between(start, row->ts));
    put(builder, index, TP_FIREFOX_MARKER_END,
        is_counter ? NAN : ms_between(start, tp_sum(row->ts, row->dur)));
    put(builder, index, TP_FIREFOX_MARKER_PHASE, is_counter ? PHASE_INSTANT : PHASE_INTERVAL);
    tp_sorter_add(columns->values, tp_pair(index, TP_FIREFOX_MARKER_DATA), &data, sizeof data);
    columns->sums[index].markers++;
}

/* A slice's last stretch takes all the weight that is left, so its samples add up to its self
 * weight even where a filter has changed that. */
static void end_slices_until(struct builder *builder, uint32_t index, int64_t ts)
{
    struct track *track = &builder->tracks[index];

    while (track->open.count > 0 && TP_LAST(&track->open).end.ts <= ts) {
        struct open_slice slice = track->open.items[--track->open.count];

        if (slice.weight_left != 0 || slice.innermost_since.ts < slice.end.ts)
            put_sample_at(builder, index, slice.innermost_since, slice.node, slice.weight_left);
        if (track->open.count > 0)
            TP_LAST(&track->open).innermost_since = slice.end;
        else if (track->has_stack)
            put_sample_at(builder, index, slice.end, NO_STACK, 0);
    }
}

/* Ends a stretch of `slice`, because a callee begins. A call counts in its first stretch. */
static void interrupt_slice(struct builder *builder, uint32_t index, struct open_slice *slice,
                            struct instant at)
{
    struct instant since = slice->innermost_since;
    bool is_cpu = builder->measure->weight == TP_WEIGHT_CPU;
    uint64_t stretch = is_cpu ? ns_between(since.cpu, at.cpu) : ns_between(since.ts, at.ts);
    int64_t weight = slice->weight_left;

    if (!tp_is_count(builder->measure->weight) && weight > 0 && (uint64_t)weight > stretch)
        weight = (int64_t)stretch;
    if (weight != 0 || since.ts < at.ts)
        put_sample_at(builder, index, since, slice->node, weight);
    slice->weight_left -= weight;
}

static void begin_slice(struct builder *builder, uint32_t index, const struct tp_firefox_row *row,
                        uint32_t node, int64_t weight)
{
    struct track *track = &builder->tracks[index];
    struct open_slice slice = {
        .node = node,
        .weight_left = weight,
        .innermost_since = {row->ts, row->cpu_ts},
        .end = {tp_sum(row->ts, row->dur), tp_sum(row->cpu_ts, row->cpu_dur)},
    };

    end_slices_until(builder, index, row->ts);
    if (track->open.count > 0)
        interrupt_slice(builder, index, &TP_LAST(&track->open), slice.innermost_since);
    TP_PUSH(&track->open, slice);
}

/* Every sample needs a time, so totals are laid end to end: as long as their weight if that is a
 * time, and else 1 ms each. Among rows that have real times, they all go at the start. */
static void add_total(struct builder *builder, uint32_t index, bool has_times, uint32_t node,
                      int64_t weight)
{
    struct track *track = &builder->tracks[index];
    bool is_time = tp_equal(builder->measure->unit, TP_NANOSECONDS);

    if (weight == 0)
        return;
    put_sample(builder, index,
               (struct sample){.time = track->totals_end, .node = node, .weight = weight});
    if (!has_times)
        track->totals_end += is_time ? fabs((double)weight) / ns_per_ms : 1;
    builder->columns->end = fmax(builder->columns->end, track->totals_end);
    builder->columns->has_made_up_times = true;
}

/* The mean of the commonest class of gaps so far, since long ones are times when a thread slept. */
static double usual_gap(const struct builder *builder)
{
    int commonest = builder->commonest_gaps;

    return builder->gaps[commonest].sum / (double)builder->gaps[commonest].count;
}

static void count_gap(struct builder *builder, uint64_t ns)
{
    int highest_bit = GAP_CLASSES - 1 - __builtin_clzll(ns);

    builder->gaps[highest_bit].sum += (double)ns / ns_per_ms;
    if (++builder->gaps[highest_bit].count > builder->gaps[builder->commonest_gaps].count)
        builder->commonest_gaps = highest_bit;
}

/* The viewer stretches a sample to its neighbours. So that a thread does not look busy while it
 * sleeps, a long gap gets a sample with no stack at each end. */
static void add_sample(struct builder *builder, uint32_t index, int64_t ts, uint32_t node,
                       int64_t weight)
{
    const double periods_in_long_gap = 4;
    struct track *track = &builder->tracks[index];
    uint64_t gap =
        builder->columns->sums[index].samples > 0 ? ns_between(track->previous.ts, ts) : 0;

    if (gap > 0) {
        count_gap(builder, gap);

        bool weighs_time = tp_equal(builder->measure->unit, TP_NANOSECONDS) && weight > 0;
        double period = weighs_time ? (double)weight / ns_per_ms : usual_gap(builder);
        double time = ms_between(track->start, ts);

        if (time - track->latest > periods_in_long_gap * period) {
            put_sample(builder, index, (struct sample){.time = track->latest + period});
            put_sample(builder, index, (struct sample){.time = time - period});
        }
    }
    put_sample_at(builder, index, (struct instant){.ts = ts}, node, weight);
}

static bool is_same_event(const struct tp_event *a, const struct tp_event *b)
{
    return a->type == b->type && tp_equal(a->name, b->name) && tp_equal(a->unit, b->unit);
}

/* Tells whether a row counts towards the chosen event, and gives it the amounts that it has there.
 * The rules are those of profile/summing.c. */
static bool take_for_event(const struct builder *builder, const struct tp_firefox_input *input,
                           struct tp_firefox_row *row)
{
    const struct tp_event *event = &input->events[row->event_id];

    if (row->is_of_states)
        return tp_is_states_event(builder->event);
    if (tp_is_states_event(builder->event)) {
        row->is_of_states = true;
        row->is_running = row->event_id == input->stand_ins.running;
        row->self.cpu_time = row->is_running ? row->self.weight : 0;
        return row->event_id != 0 && (row->is_running || row->event_id == input->stand_ins.waiting);
    }
    if (!event->has_weight && event->type != TP_EVENT_INSTRUCTIONS)
        row->self.weight = 0;
    return is_same_event(event, builder->event);
}

static void add_weight(struct builder *builder, uint32_t index, struct tp_firefox_row row)
{
    const struct tp_firefox_export *exporter = builder->exporter;
    const struct tp_firefox_input *input = &exporter->inputs.items[row.input];

    if (!take_for_event(builder, input, &row))
        return;

    int64_t weight = tp_amount(&row.self, builder->measure->weight);
    uint32_t node = input->node_of_callsite[row.callsite];

    if (row.is_of_states && weight == 0)
        return;
    if (row.is_of_states && row.callsite == 0)
        node = row.is_running ? exporter->running_node : exporter->waiting_node;

    if (row.kind == TP_FIREFOX_TOTAL)
        add_total(builder, index, input->end > input->start, node, weight);
    else if (row.kind == TP_FIREFOX_SAMPLE)
        add_sample(builder, index, row.ts, node, weight);
    else
        begin_slice(builder, index, &row, node, weight);
}

/* Markers of one name share a row of the viewer's chart and nest there, so a slice's marker is
 * named after its event. */
static void add_row(struct builder *builder, const struct tp_firefox_row *row)
{
    const struct tp_firefox_input *input = &builder->exporter->inputs.items[row->input];
    uint32_t index = input->track_of_thread[row->thread_id];

    builder->tracks[index].start = input->start;
    if (row->kind == TP_FIREFOX_SLICE)
        put_marker(builder, index, row, input->events[row->event_id].name);

    if (row->kind == TP_FIREFOX_STATE)
        put_marker(builder, index, row, "Thread state");
    else if (row->kind == TP_FIREFOX_COUNTER)
        put_marker(builder, index, row, row->label);
    else
        add_weight(builder, index, *row);
}

static int compare_outermost_first(const void *left, const void *right)
{
    const struct tp_firefox_row *a = left, *b = right;

    return a->dur != b->dur ? TP_COMPARE(b->dur, a->dur) : TP_COMPARE(a->depth, b->depth);
}

static void add_simultaneous(struct builder *builder)
{
    TP_SORT(&builder->simultaneous, compare_outermost_first);
    for (size_t i = 0; i < builder->simultaneous.count; i++)
        add_row(builder, &builder->simultaneous.items[i]);
    builder->simultaneous.count = 0;
}

/* Streams have callees before their callers, and the sort keeps that order among equal times. */
static void add_rows(struct builder *builder)
{
    struct tp_sorted item;

    while (tp_sorter_next(builder->exporter->rows, &item)) {
        struct tp_firefox_row row;

        memcpy(&row, item.bytes, sizeof row);
        if (builder->exporter->inputs.items[row.input].events == NULL)
            continue; /* its stream failed */
        if (builder->simultaneous.count > 0 && builder->simultaneous.items[0].ts != row.ts)
            add_simultaneous(builder);
        if (row.kind == TP_FIREFOX_SLICE && row.dur > 0)
            TP_PUSH(&builder->simultaneous, row);
        else
            add_row(builder, &row);
    }
    add_simultaneous(builder);
}

static double interval_of(const struct builder *builder)
{
    const double between_slices = 0.001;
    bool has_slices =
        builder->event->type != TP_EVENT_SAMPLES && !builder->columns->has_made_up_times;

    if (builder->gaps[builder->commonest_gaps].count > 0)
        return usual_gap(builder);
    return has_slices ? between_slices : 1;
}

void tp_firefox_columns_init(struct tp_firefox_columns *columns, struct tp_firefox_export *exporter,
                             const struct tp_measure *measure)
{
    struct builder builder = {
        .columns = columns,
        .exporter = exporter,
        .measure = measure,
        .event = &exporter->profile.events.items[measure->event].about,
        .weight_divisor = tp_equal(measure->unit, TP_NANOSECONDS) ? ns_per_ms : 1,
        .tracks = tp_alloc(exporter->tracks.count, sizeof *builder.tracks),
    };

    *columns = (struct tp_firefox_columns){
        .values = tp_sorter_create(TP_SORTER_MEMORY),
        .sums = tp_alloc(exporter->tracks.count, sizeof *columns->sums),
        .has_cpu = builder.event->type == TP_EVENT_CALLS && builder.event->has_cpu &&
                   !exporter->has_totals &&
                   exporter->profile.events.items[measure->event].inputs_without_cpu == 0,
    };
    tp_firefox_tables_init(&columns->tables, &exporter->profile);
    add_rows(&builder);
    for (uint32_t i = 0; i < exporter->tracks.count; i++) {
        end_slices_until(&builder, i, INT64_MAX);

        /* A sample lasts until the next, so one with no stack ends the last total. */
        if (builder.tracks[i].totals_end > builder.tracks[i].latest)
            put_sample(&builder, i, (struct sample){.time = builder.tracks[i].totals_end});
        free(builder.tracks[i].open.items);
    }
    for (size_t i = 0; i < exporter->inputs.count; i++) {
        const struct tp_firefox_input *input = &exporter->inputs.items[i];

        columns->end = fmax(columns->end, ms_between(input->start, input->end));
    }
    columns->interval = interval_of(&builder);
    free(builder.simultaneous.items);
    free(builder.tracks);
}

void tp_firefox_columns_deinit(struct tp_firefox_columns *columns)
{
    tp_sorter_destroy(columns->values);
    tp_firefox_tables_deinit(&columns->tables);
    free(columns->sums);
}
