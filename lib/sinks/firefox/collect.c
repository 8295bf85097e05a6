/* The stage that gathers the rows of every stream. */
#include <inttypes.h>

#include "base/text.h"
#include "model/names.h"
#include "profile/summing.h"
#include "sinks/common/lifetimes.h"
#include "sinks/firefox/export.h"

struct collector {
    struct tp_summing summing;
    struct tp_firefox_export *exporter;
    struct tp_stream *stream;
    uint32_t input;
    struct tp_hull times;
    struct tp_lifetimes lifetimes;
    TP_VEC(const char *) slice_labels; /* by frame id; NULL until needed */
    struct tp_buffer *text;            /* the profile's */
};

static const char *take_text(struct collector *collector)
{
    return tp_profile_take_name(&collector->exporter->profile);
}

/* Totals have no time, and come first. */
static void add_row(struct collector *collector, struct tp_firefox_row row)
{
    struct tp_hull *times = &collector->times;
    uint64_t key = 0;

    collector->exporter->has_totals |= row.kind == TP_FIREFOX_TOTAL;
    row.input = collector->input;
    row.dur = TP_MAX(row.dur, 0);
    if (row.kind != TP_FIREFOX_TOTAL) {
        key = (uint64_t)row.ts ^ (uint64_t)INT64_MIN;
        times->start = times->known ? TP_MIN(times->start, row.ts) : row.ts;
        times->end = TP_MAX(times->known ? times->end : row.ts, tp_sum(row.ts, row.dur));
        times->known = true;
    }
    tp_sorter_add(collector->exporter->rows, key, &row, sizeof row);
}

/* A marker keeps the ids in a slice's name, which the call tree sums over. */
static const char *slice_label(struct collector *collector, uint32_t callsite)
{
    uint32_t id = tp_callsite_of(collector->stream, callsite)->frame;
    struct tp_profile *profile = &collector->exporter->profile;

    TP_EXTEND(&collector->slice_labels, (size_t)id + 1);
    if (collector->slice_labels.items[id] == NULL) {
        const struct tp_frame *frame = tp_frame_of(collector->stream, id);

        tp_append_frame_name(collector->text, collector->stream, frame);
        tp_append_string(collector->text, profile->signatures ? frame->signature : "");
        collector->slice_labels.items[id] = tp_profile_shown_name(profile, take_text(collector));
    }
    return collector->slice_labels.items[id];
}

static void add_weight(struct collector *collector, const struct tp_batch *batch, size_t index)
{
    struct tp_total total = tp_weight_at(batch, index);
    struct tp_firefox_row row = {
        .kind = TP_FIREFOX_TOTAL,
        .thread_id = total.thread_id,
        .event_id = total.event_id,
        .callsite = total.callsite,
        .self = {total.count, total.weight, total.cpu_time},
    };

    if (batch->schema->kind == TP_KIND_SAMPLE) {
        row.kind = TP_FIREFOX_SAMPLE;
        row.ts = tp_sample_at(batch, index).ts;
    } else if (batch->schema->kind == TP_KIND_SLICE) {
        struct tp_slice slice = tp_slice_at(batch, index);

        row.kind = TP_FIREFOX_SLICE;
        row.ts = slice.ts;
        row.dur = slice.dur;
        row.cpu_ts = slice.cpu_ts;
        row.cpu_dur = slice.cpu_dur;
        row.depth = slice.depth;
        row.label = slice_label(collector, slice.callsite);
    }
    add_row(collector, row);
}

static void add_state_time(struct collector *collector, const struct tp_batch *batch, size_t index)
{
    int ts_column = tp_traits[batch->schema->kind].ts;
    struct tp_state_total total;

    if (!tp_state_total_in(batch, index, &total))
        return;

    bool is_running = total.state == TP_STATE_TOTAL_RUNNING;
    struct tp_firefox_row row = {
        .kind = TP_FIREFOX_TOTAL,
        .thread_id = total.thread_id,
        .callsite = total.callsite,
        .is_of_states = true,
        .is_running = is_running,
        .self = {total.count, total.weight, is_running ? total.weight : 0},
    };

    if (ts_column != TP_ABSENT) {
        row.kind = TP_FIREFOX_STATE_TIME;
        row.ts = (int64_t)tp_number_at(batch, (size_t)ts_column, index);
        row.dur = total.weight;
    }
    add_row(collector, row);
}

static void add_state(struct collector *collector, const struct tp_batch *batch, size_t index)
{
    struct tp_thread_state state = tp_thread_state_at(batch, index);

    add_state_time(collector, batch, index);
    tp_append_string(collector->text, tp_state_names[state.state]);
    if (*state.blocked_function != '\0')
        tp_append_format(collector->text, " in %s", state.blocked_function);
    add_row(collector, (struct tp_firefox_row){.kind = TP_FIREFOX_STATE,
                                               .thread_id = state.thread_id,
                                               .callsite = state.callsite,
                                               .ts = state.ts,
                                               .dur = state.dur,
                                               .label = take_text(collector)});
}

static void add_counter(struct collector *collector, const struct tp_batch *batch, size_t index)
{
    struct tp_counter counter = tp_counter_at(batch, index);
    const struct tp_counter_track *track = tp_counter_track_of(collector->stream, counter.track);

    tp_append_string(collector->text, track->name);
    if (track->scope == TP_COUNTER_TRACK_CPU)
        tp_append_format(collector->text, " of CPU %" PRId32, track->cpu);
    if (*track->unit != '\0')
        tp_append_format(collector->text, " (%s)", track->unit);
    add_row(collector,
            (struct tp_firefox_row){
                .kind = TP_FIREFOX_COUNTER,
                .thread_id = track->thread_id,
                .ts = counter.ts,
                .label = take_text(collector),
                .value = *counter.real != '\0' ? strtod(counter.real, NULL) : (double)counter.value,
            });
}

static void add_thread(struct collector *collector, const struct tp_batch *batch, size_t index)
{
    struct tp_thread thread = tp_thread_at(batch, index);

    tp_lifetimes_add_row(&collector->lifetimes, &thread);
}

static bool on_batch(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    static void (*const adders[TP_KIND_COUNT])(struct collector *, const struct tp_batch *,
                                               size_t) = {
        [TP_KIND_THREAD] = add_thread,          [TP_KIND_SLICE] = add_weight,
        [TP_KIND_SAMPLE] = add_weight,          [TP_KIND_TOTAL] = add_weight,
        [TP_KIND_THREAD_STATE] = add_state,     [TP_KIND_RUNNING_PART] = add_state_time,
        [TP_KIND_STATE_TOTAL] = add_state_time, [TP_KIND_COUNTER] = add_counter,
    };
    struct collector *collector = state;
    enum tp_kind kind = batch->schema->kind;

    for (size_t i = 0; kind < TP_KIND_COUNT && adders[kind] != NULL && i < batch->count; i++)
        adders[kind](collector, batch, i);
    return tp_summing_add(&collector->summing, batch, err) &&
           tp_sorter_check(collector->exporter->rows, err);
}

/* The viewer takes equal ids for one process or thread. So a second 42 becomes "42.1". */
static const char *unique_id(struct collector *collector, struct tp_map *uses, int32_t id)
{
    uint64_t earlier = tp_map_get(uses, (uint32_t)id);

    tp_map_set(uses, (uint32_t)id, earlier + 1);
    tp_append_format(collector->text, "%" PRId32, id);
    if (earlier > 0)
        tp_append_format(collector->text, ".%" PRIu64, earlier);
    return take_text(collector);
}

/* What belongs to no thread, as all of a pprof profile does, is named after the input. */
static const char *take_name_or_input(struct collector *collector)
{
    if (collector->text->size == 0)
        tp_append_string(collector->text, tp_base_name(collector->stream->header.input));
    return take_text(collector);
}

static void add_tracks(struct collector *collector)
{
    struct tp_firefox_export *exporter = collector->exporter;
    const struct tp_lifetimes *lifetimes = &collector->lifetimes;
    const char **pids = tp_alloc(lifetimes->processes.count, sizeof *pids);
    bool *has_main = tp_alloc(lifetimes->processes.count, sizeof *has_main);

    for (size_t i = 0; i < lifetimes->processes.count; i++)
        pids[i] = unique_id(collector, &exporter->pid_uses, lifetimes->processes.items[i].pid);
    for (size_t i = 0; i < lifetimes->threads.count; i++) {
        uint32_t process = lifetimes->threads.items[i].process;
        struct tp_thread thread = lifetimes->threads.items[i].latest;
        struct tp_firefox_track track = {
            .pid = pids[process],
            .tid = unique_id(collector, &exporter->tid_uses, tp_exported_tid(&thread)),
            .is_main = thread.is_main && !tp_is_async_track(&thread) && !has_main[process],
        };

        has_main[process] |= track.is_main;
        thread.process = lifetimes->processes.items[process].name;
        tp_append_thread_name(collector->text, &thread);
        track.name = take_name_or_input(collector);
        tp_append_process_name(collector->text, &thread);
        track.process = take_name_or_input(collector);
        TP_PUSH(&exporter->tracks, track);
    }
    free(has_main);
    free(pids);
}

static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    struct collector *collector = state;
    struct tp_firefox_export *exporter = collector->exporter;
    const struct tp_stream *stream = collector->stream;
    struct tp_firefox_input *input = &exporter->inputs.items[collector->input];
    uint32_t first_track = (uint32_t)exporter->tracks.count;

    tp_summing_end(&collector->summing);
    tp_lifetimes_complete(&collector->lifetimes, stream, true);
    add_tracks(collector);

    input->node_of_callsite = collector->summing.nodes;
    collector->summing.nodes = NULL;
    input->track_of_thread =
        tp_alloc((size_t)stream->defined[TP_KIND_THREAD] + 1, sizeof(uint32_t));
    for (uint32_t id = 0; id <= stream->defined[TP_KIND_THREAD]; id++)
        input->track_of_thread[id] = first_track + tp_thread_index(&collector->lifetimes, id);

    input->events = tp_alloc((size_t)stream->defined[TP_KIND_EVENT] + 1, sizeof *input->events);
    for (uint32_t id = 0; id <= stream->defined[TP_KIND_EVENT]; id++) {
        uint32_t number = collector->summing.events[id];

        if (number != 0)
            input->events[id] = exporter->profile.events.items[number - 1].about;
        input->events[id].has_weight = tp_event_of(stream, id)->has_weight;
    }
    input->stand_ins = collector->summing.states.stand_ins;
    input->start = collector->times.start;
    input->end = collector->times.end;
    return true;
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct collector *collector = state;
    struct tp_firefox_export *exporter = stream->context;

    collector->exporter = exporter;
    collector->stream = stream;
    collector->input = (uint32_t)exporter->inputs.count;
    TP_PUSH(&exporter->inputs, (struct tp_firefox_input){0});
    tp_summing_open(&collector->summing, stream, &exporter->profile);
    collector->text = &exporter->profile.text;
    tp_lifetimes_init(&collector->lifetimes);
    return true;
}

static void on_close(void *state)
{
    struct collector *collector = state;

    tp_summing_close(&collector->summing);
    tp_lifetimes_deinit(&collector->lifetimes);
    free(collector->slice_labels.items);
}

struct tp_stage tp_firefox_stage(struct tp_firefox_export *exporter)
{
    struct tp_stage stage = tp_profile_stage(&exporter->profile);

    exporter->profile.by_thread_name = exporter->profile.by_line = true;
    exporter->profile.plain_names = !exporter->exact_names;
    tp_apply_view(&exporter->profile, &exporter->view);
    tp_profile_prepare(&exporter->profile);
    exporter->running_node = tp_add_stackless_node(&exporter->profile, true);
    exporter->waiting_node = tp_add_stackless_node(&exporter->profile, false);
    exporter->rows = tp_sorter_create(TP_SORTER_MEMORY);

    stage.context = exporter;
    stage.state_size = sizeof(struct collector);
    stage.keeps |= TP_KINDS(FRAME) | TP_KINDS(CALLSITE) | TP_KINDS(COUNTER_TRACK);
    stage.open = on_open;
    stage.otherwise = on_batch;
    stage.end = on_end;
    stage.close = on_close;
    return stage;
}

void tp_firefox_export_deinit(struct tp_firefox_export *exporter)
{
    for (size_t i = 0; i < exporter->inputs.count; i++) {
        free(exporter->inputs.items[i].track_of_thread);
        free(exporter->inputs.items[i].node_of_callsite);
        free(exporter->inputs.items[i].events);
    }
    free(exporter->inputs.items);
    free(exporter->tracks.items);
    tp_map_deinit(&exporter->pid_uses);
    tp_map_deinit(&exporter->tid_uses);
    tp_sorter_destroy(exporter->rows);
    tp_profile_deinit(&exporter->profile);
}
