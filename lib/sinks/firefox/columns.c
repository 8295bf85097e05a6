/* The viewer builds its call tree and stack chart from samples alone. So a slice becomes one sample
 * for each stretch of time in which it is the innermost, weighed by that stretch, and a marker. */
#include "sinks/firefox/columns.h"

#include <math.h>

#include "base/text.h"
#include "profile/amounts.h"

enum { NO_STACK };                            /* node 0 stands for no code */
enum { PHASE_INSTANT = 0, PHASE_INTERVAL = 1 }; /* of a marker */
enum { GAP_CLASSES = 64 };                    /* by the highest bit of the nanoseconds */

static const double ns_per_ms = 1e6;

/* A slice that has begun. Positions are on the clock of the weight, which may be the CPU's. */
struct open_slice {
    uint32_t node;
    int64_t weight_left;
    int64_t innermost_since;
    int64_t innermost_position;
    int64_t end;
    int64_t end_position;
};

struct track {
    TP_VEC(struct open_slice) open; /* outermost first */
    int64_t start;                  /* of its input */
    double latest;                  /* the time of its last sample */
    int64_t previous_ts;            /* of its last `sample` row */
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
};

static double ms_between(int64_t start, int64_t end)
{
    return end > start ? (double)((uint64_t)end - (uint64_t)start) / ns_per_ms : 0;
}

static void put(struct builder *builder, uint32_t track, enum tp_firefox_column column, double value)
{
    tp_sorter_add(builder->columns->values, tp_pair(track, column), &value, sizeof value);
}

/* Slices that overlap without nesting would make time go back, which the viewer cannot take. */
static void put_sample_at(struct builder *builder, uint32_t index, double time, uint32_t node, int64_t weight)
{
    struct tp_firefox_columns *columns = builder->columns;
    struct track *track = &builder->tracks[index];

    track->latest = fmax(track->latest, time);
    put(builder, index, TP_FIREFOX_SAMPLE_TIME, track->latest);
    put(builder, index, TP_FIREFOX_SAMPLE_STACK, node != NO_STACK ? (double)tp_firefox_stack(&columns->tables, node) : NAN);
    put(builder, index, TP_FIREFOX_SAMPLE_WEIGHT, (double)weight / builder->weight_divisor);
    columns->sums[index].samples++;
    columns->sums[index].magnitude += fabs((double)weight);
    columns->end = fmax(columns->end, track->latest);
}

static void put_sample(struct builder *builder, uint32_t index, int64_t ts, uint32_t node, int64_t weight)
{
    put_sample_at(builder, index, ms_between(builder->tracks[index].start, ts), node, weight);
}

static void put_marker(struct builder *builder, uint32_t index, const struct tp_firefox_row *row, const char *name)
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
    put(builder, index, TP_FIREFOX_MARKER_END, is_counter ? NAN : ms_between(start, tp_sum(row->ts, row->dur)));
    put(builder, index, TP_FIREFOX_MARKER_PHASE, is_counter ? PHASE_INSTANT : PHASE_INTERVAL);
    tp_sorter_add(columns->values, tp_pair(index, TP_FIREFOX_MARKER_DATA), &data, sizeof data);
    columns->sums[index].markers++;
}

/* A slice's last stretch takes all the weight that is left, so its samples add up to its self
 * weight even where a filter has changed that. */
static void end_slices_until(struct builder *builder, uint32_t index, int64_t ts)
{
    struct track *track = &builder->tracks[index];

    while (track->open.count > 0 && TP_LAST(&track->open).end <= ts) {
        struct open_slice slice = track->open.items[--track->open.count];

        if (slice.weight_left != 0 || slice.innermost_since < slice.end)
            put_sample(builder, index, slice.innermost_since, slice.node, slice.weight_left);
        if (track->open.count == 0) {
            put_sample(builder, index, slice.end, NO_STACK, 0);
        } else {
            TP_LAST(&track->open).innermost_since = slice.end;
            TP_LAST(&track->open).innermost_position = slice.end_position;
        }
    }
}

static void interrupt_slice(struct builder *builder, uint32_t index, struct open_slice *slice,
                            const struct open_slice *callee)
{
    int64_t weight = 0;

    if (tp_is_count(builder->measure->weight)) {
        weight = slice->weight_left;
    } else if (slice->weight_left > 0 && callee->innermost_position > slice->innermost_position) {
        uint64_t stretch = (uint64_t)callee->innermost_position - (uint64_t)slice->innermost_position;

        weight = (int64_t)TP_MIN(stretch, (uint64_t)slice->weight_left);
    }
    if (weight != 0 || slice->innermost_since < callee->innermost_since)
        put_sample(builder, index, slice->innermost_since, slice->node, weight);
    slice->weight_left -= weight;
}

static void begin_slice(struct builder *builder, uint32_t index, const struct tp_firefox_row *row,
                        uint32_t node, int64_t weight)
{
    struct track *track = &builder->tracks[index];
    bool is_cpu = builder->measure->weight == TP_WEIGHT_CPU;
    struct open_slice slice = {
        .node = node,
        .weight_left = weight,
        .innermost_since = row->ts,
        .innermost_position = is_cpu ? row->cpu_ts : row->ts,
        .end = tp_sum(row->ts, row->dur),
        .end_position = is_cpu ? tp_sum(row->cpu_ts, row->cpu_dur) : tp_sum(row->ts, row->dur),
    };

    end_slices_until(builder, index, row->ts);
    if (track->open.count > 0)
        interrupt_slice(builder, index, &TP_LAST(&track->open), &slice);
    TP_PUSH(&track->open, slice);
}

/* Every sample needs a time, so totals are laid end to end: as long as their weight if that is a
 * time, and else 1 ms each. Among rows that have real times, they all go at the start. */
static void add_total(struct builder *builder, uint32_t index, bool has_times, uint32_t node, int64_t weight)
{
    struct track *track = &builder->tracks[index];
    bool is_time = tp_equal(builder->measure->unit, TP_NANOSECONDS);

    if (weight == 0)
        return;
    put_sample_at(builder, index, track->totals_end, node, weight);
    if (!has_times)
        track->totals_end += is_time ? fabs((double)weight) / ns_per_ms : 1;
    builder->columns->end = fmax(builder->columns->end, track->totals_end);
    builder->columns->has_made_up_times = true;
}

static void add_sample(struct builder *builder, uint32_t index, int64_t ts, uint32_t node, int64_t weight)
{
    struct track *track = &builder->tracks[index];

    if (builder->columns->sums[index].samples > 0 && ts > track->previous_ts) {
        int class = GAP_CLASSES - 1 - __builtin_clzll((uint64_t)ts - (uint64_t)track->previous_ts);

        builder->gaps[class].count++;
        builder->gaps[class].sum += ms_between(track->previous_ts, ts);
    }
    track->previous_ts = ts;
    put_sample(builder, index, ts, node, weight);
}

static bool is_same_event(const struct tp_event *a, const struct tp_event *b)
{
    return a->type == b->type && tp_equal(a->name, b->name) && tp_equal(a->unit, b->unit);
}

static void add_row(struct builder *builder, const struct tp_firefox_row *row)
{
    const struct tp_firefox_input *input = &builder->exporter->inputs.items[row->input];
    const struct tp_event *event = &input->events[row->event_id];
    uint32_t index = input->track_of_thread[row->thread_id];
    uint32_t node = input->node_of_callsite[row->callsite];
    struct tp_amounts self = row->self;

    builder->tracks[index].start = input->start;
    if (row->kind == TP_FIREFOX_STATE || row->kind == TP_FIREFOX_COUNTER) {
        put_marker(builder, index, row, row->kind == TP_FIREFOX_STATE ? "Thread state" : row->label);
        return;
    }

    /* Markers of one name share a row of the viewer's chart, and nest there. */
    if (row->kind == TP_FIREFOX_SLICE)
        put_marker(builder, index, row, event->name);
    if (!is_same_event(event, builder->event))
        return;
    if (!event->has_weight && event->type != TP_EVENT_INSTRUCTIONS)
        self.weight = 0; /* it is a substitute, which must not be added to true weights */

    int64_t weight = tp_amount(&self, builder->measure->weight);

    if (row->kind == TP_FIREFOX_SLICE)
        begin_slice(builder, index, row, node, weight);
    else if (row->kind == TP_FIREFOX_SAMPLE)
        add_sample(builder, index, row->ts, node, weight);
    else
        add_total(builder, index, input->end > input->start, node, weight);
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

/* The mean of the commonest class of gaps, since the long ones are times when a thread slept. */
static double usual_gap(const struct builder *builder)
{
    const double between_slices = 0.001;
    size_t commonest = 0;

    for (size_t i = 1; i < GAP_CLASSES; i++) {
        if (builder->gaps[i].count > builder->gaps[commonest].count)
            commonest = i;
    }
    if (builder->gaps[commonest].count > 0)
        return builder->gaps[commonest].sum / (double)builder->gaps[commonest].count;
    return builder->event->type == TP_EVENT_CALLS && !builder->columns->has_made_up_times ? between_slices : 1;
}

void tp_firefox_columns_init(struct tp_firefox_columns *columns, struct tp_firefox_export *exporter,
                             const struct tp_measure *measure)
{
    struct builder builder = {
        .columns = columns,
        .exporter = exporter,
        .measure = measure,
        .event = &exporter->sums.events.items[measure->event].about,
        .weight_divisor = tp_equal(measure->unit, TP_NANOSECONDS) ? ns_per_ms : 1,
        .tracks = tp_alloc(exporter->tracks.count, sizeof *builder.tracks),
    };

    *columns = (struct tp_firefox_columns){
        .values = tp_sorter_create(TP_SORTER_MEMORY),
        .sums = tp_alloc(exporter->tracks.count, sizeof *columns->sums),
        .tables = {.profile = &exporter->stacks},
    };
    add_rows(&builder);
    for (uint32_t i = 0; i < exporter->tracks.count; i++) {
        end_slices_until(&builder, i, INT64_MAX);

        /* A sample lasts until the next, so one with no stack ends the last total. */
        if (builder.tracks[i].totals_end > builder.tracks[i].latest)
            put_sample_at(&builder, i, builder.tracks[i].totals_end, NO_STACK, 0);
        free(builder.tracks[i].open.items);
    }
    for (size_t i = 0; i < exporter->inputs.count; i++) {
        const struct tp_firefox_input *input = &exporter->inputs.items[i];

        columns->end = fmax(columns->end, ms_between(input->start, input->end));
    }
    columns->interval = usual_gap(&builder);
    free(builder.simultaneous.items);
    free(builder.tracks);
}

void tp_firefox_columns_deinit(struct tp_firefox_columns *columns)
{
    tp_sorter_destroy(columns->values);
    tp_firefox_tables_deinit(&columns->tables);
    free(columns->sums);
}
