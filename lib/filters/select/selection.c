#include "filters/select/selection.h"

#include "model/state_sums.h"
#include "stream/view.h"

static const struct tp_cause no_processor = {
    .name = "filter_no_processor",
    .severity = TP_WARNING,
    .message = "{#event} {is|are} left out by --cpu: the recording does not say on which processor "
               "{it|they} ran.",
};

void tp_selection_start(struct tp_selection *selection)
{
    tp_match_thread(&selection->threads, selection->criteria, selection->original, 0);
    TP_PUSH(&selection->events, selection->criteria->events.list.count == 0);
    TP_PUSH(&selection->removed, 0);
    selection->rewrite.criteria = selection->criteria;
    selection->rewrite.stream = selection->stream;
    tp_rewrite_start(&selection->rewrite);
}

bool tp_selection_finish(const struct tp_selection *selection, struct tp_error *err)
{
    if (selection->saw_sample_without_processor && !selection->saw_processor)
        return tp_fail(err, "its samples name no processor, which --cpu needs; perf records it "
                            "with --sample-cpu");
    if (selection->saw_states)
        tp_put_fact(selection->stream->out, &(struct tp_fact){TP_FILTERED_STATES_FACT, "true"});
    tp_put_filtered_counts(selection->stream->out, selection->removed.items,
                           selection->removed.count);
    return true;
}

void tp_selection_deinit(struct tp_selection *selection)
{
    tp_thread_choice_deinit(&selection->threads);
    free(selection->events.items);
    free(selection->removed.items);
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++)
        free(selection->cpus[kind].items);
    tp_rewrite_deinit(&selection->rewrite);
    tp_slice_cutter_deinit(&selection->cutter);
}

/* What --event keeps becomes the default, whatever the source preferred. */
static bool pass_event_definitions(struct tp_selection *selection, const struct tp_batch *batch,
                                   struct tp_error *err)
{
    struct tp_criteria *criteria = selection->criteria;
    size_t size = (size_t)batch->stream->defined[TP_KIND_EVENT] + 1;

    TP_EXTEND(&selection->events, size);
    TP_EXTEND(&selection->removed, size);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_event event = tp_event_at(batch, row);
        bool wanted = tp_wants_event(criteria, event.name);

        selection->events.items[event.id] = wanted;
        if (event.type == TP_EVENT_CALLS && selection->calls_event == 0)
            selection->calls_event = event.id;
        event.preferred = wanted && (event.preferred || criteria->events.list.count == 1);
        tp_put_event(batch->stream->out, &event);
        if (!tp_carry(TP_KIND_EVENT, batch, row, err))
            return false;
    }
    return true;
}

/* When --event drops an event, its `filtered` rows are dropped too. */
static bool pass_filtered_counts(const struct tp_selection *selection, const struct tp_batch *batch,
                                 struct tp_error *err)
{
    for (size_t row = 0; row < batch->count; row++) {
        if (selection->events.items[tp_filtered_at(batch, row).event_id] &&
            !tp_forward_row(batch, row, err))
            return false;
    }
    return true;
}

static uint32_t cell_at(const struct tp_batch *batch, int column, size_t row)
{
    return (uint32_t)tp_number_at(batch, (size_t)column, row);
}

static bool wants_thread(struct tp_selection *selection, const struct tp_batch *batch,
                         const struct tp_traits *columns, size_t row)
{
    struct tp_thread_choice *threads = &selection->threads;
    uint32_t id = 0;

    if (tp_is_marker(batch, row))
        return true;
    if (columns->thread_id != TP_ABSENT)
        id = cell_at(batch, columns->thread_id, row);
    else if (columns->tid != TP_ABSENT)
        id = (uint32_t)tp_map_get(&threads->ids, cell_at(batch, columns->tid, row));
    return tp_wants_thread(threads, id);
}

static bool wants_event(const struct tp_selection *selection, const struct tp_batch *batch,
                        const struct tp_traits *columns, size_t row)
{
    if (columns->event_id != TP_ABSENT)
        return selection->events.items[cell_at(batch, columns->event_id, row)];
    return batch->schema->kind != TP_KIND_CALL || selection->events.items[selection->calls_event];
}

static void note_cpus(struct tp_selection *selection, const struct tp_batch *definitions)
{
    enum tp_kind kind = definitions->schema->kind;

    TP_EXTEND(&selection->cpus[kind], (size_t)definitions->stream->defined[kind] + 1);
    for (size_t row = 0; row < definitions->count; row++)
        selection->cpus[kind].items[cell_at(definitions, 0, row)] =
            (int32_t)cell_at(definitions, tp_traits[kind].cpu, row);
}

/* An event with no `cpu` of its own takes that of a definition that it refers to. */
static int32_t cpu_of(const struct tp_selection *selection, const struct tp_batch *batch,
                      const struct tp_traits *columns, size_t row)
{
    if (columns->cpu != TP_ABSENT)
        return (int32_t)cell_at(batch, columns->cpu, row);
    for (size_t column = 0; column < batch->schema->known_count; column++) {
        const struct tp_column_type *type = &batch->schema->columns[column];
        uint64_t id = tp_number_at(batch, column, row);

        if (tp_traits[type->target].cpu != TP_ABSENT && !tp_is_list(type) && id != 0)
            return selection->cpus[type->target].items[id];
    }
    return -1;
}

static bool wants_cpu(struct tp_selection *selection, const struct tp_batch *batch,
                      const struct tp_traits *columns, size_t row)
{
    if (selection->criteria->cpus.count == 0)
        return true;

    if (batch->schema->kind == TP_KIND_THREAD_STATE &&
        tp_thread_state_at(batch, row).state != TP_THREAD_STATE_RUNNING)
        return false; /* a wait is on no processor */

    int32_t cpu = cpu_of(selection, batch, columns, row);

    selection->saw_processor |= cpu >= 0;
    selection->saw_sample_without_processor |= cpu < 0 && columns->cpu != TP_ABSENT;
    if (cpu < 0)
        tp_lose(&selection->original->losses, &no_processor, 1);
    return tp_wants_cpu(selection->criteria, cpu);
}

static bool can_apply(const struct tp_criteria *criteria, const struct tp_batch *batch,
                      const struct tp_traits *columns, struct tp_error *err)
{
    enum tp_kind kind = batch->schema->kind;
    bool lacks_event =
        columns->event_id == TP_ABSENT && kind != TP_KIND_CALL && kind != TP_KIND_SCHED_EVENT;

    if (tp_cuts_time(criteria) && (columns->ts == TP_ABSENT || kind == TP_KIND_CALL))
        return tp_refuse_untimed(batch, err);
    if (tp_names_threads(criteria) && columns->pending == TP_PENDING_DECODING)
        return tp_fail(err, "its %s rows have no threads yet; pipe the stream through etm-decode",
                       batch->schema->name);
    if (tp_reads_stacks(criteria) || (criteria->events.list.count > 0 && lacks_event))
        return tp_refuse_unresolved(NULL, batch, err);
    return true;
}

static void count_removed(struct tp_selection *selection, uint32_t event_id, int64_t count)
{
    selection->removed.items[event_id] = tp_sum(selection->removed.items[event_id], count);
}

static bool drop_row(struct tp_selection *selection, const struct tp_batch *batch,
                     const struct tp_traits *columns, size_t row)
{
    enum tp_kind kind = batch->schema->kind;
    int64_t count = columns->continued == TP_ABSENT || !cell_at(batch, columns->continued, row);

    if (kind == TP_KIND_TOTAL || kind == TP_KIND_SAMPLE)
        count = tp_weight_at(batch, row).count;
    else if (kind == TP_KIND_RAW_SAMPLE)
        count = tp_sum(tp_raw_sample_at(batch, row).extra_count, 1);
    if (kind == TP_KIND_CALL)
        count_removed(selection, selection->calls_event,
                      tp_call_at(batch, row).action == TP_CALL_ENTER);
    else if (columns->event_id != TP_ABSENT)
        count_removed(selection, cell_at(batch, columns->event_id, row), count);
    return true;
}

static bool pass_slice(struct tp_selection *selection, const struct tp_batch *batch, size_t row,
                       const struct tp_stack_result *result, struct tp_error *err)
{
    struct tp_slice slice = tp_slice_at(batch, row);
    bool was_counted = !slice.continued;
    bool is_kept = tp_cut_slice(&selection->cutter, &selection->window, result, &slice);

    count_removed(selection, slice.event_id, was_counted && (!is_kept || slice.continued));
    if (!is_kept)
        return true;
    tp_put_slice(batch->stream->out, &slice);
    return tp_carry(TP_KIND_SLICE, batch, row, err);
}

/* A hidden call gives its time to its caller, but does not add to the caller's number of calls. */
static bool pass_total(struct tp_selection *selection, const struct tp_batch *batch, size_t row,
                       const struct tp_stack_result *result, struct tp_error *err)
{
    struct tp_total total = tp_total_at(batch, row);

    if (result->hidden && tp_event_of(batch->stream, total.event_id)->type == TP_EVENT_CALLS) {
        count_removed(selection, total.event_id, total.count);
        total.count = 0;
    }
    total.callsite = result->callsite;
    tp_put_total(batch->stream->out, &total);
    return tp_carry(TP_KIND_TOTAL, batch, row, err);
}

/* A row with a `dur` is an interval, which is clipped to the window. */
static bool pass_timed(struct tp_selection *selection, const struct tp_batch *batch,
                       const struct tp_traits *columns, size_t row, struct tp_error *err)
{
    struct tp_table *table = &batch->stream->out->tables[batch->schema->kind];
    int64_t ts = (int64_t)tp_number_at(batch, (size_t)columns->ts, row);
    int64_t dur =
        columns->dur != TP_ABSENT ? (int64_t)tp_number_at(batch, (size_t)columns->dur, row) : 0;
    int64_t start = tp_window_clamp(&selection->window, ts);
    int64_t end = tp_window_clamp(&selection->window, tp_sum(ts, dur));

    if (!tp_window_holds(&selection->window, ts) && end <= start)
        return drop_row(selection, batch, columns, row);
    if (!tp_forward_row(batch, row, err))
        return false;
    if (dur > 0) {
        *tp_last_cell(table, (size_t)columns->ts) = (uint64_t)start;
        *tp_last_cell(table, (size_t)columns->dur) = (uint64_t)(end - start);
    }
    if (start > ts && columns->continued != TP_ABSENT)
        *tp_last_cell(table, (size_t)columns->continued) = true;
    return true;
}

/* frame-intern must not mistake running time that was dropped here for a wait. So a `lost` row
 * always stays, and under --cpu a switch out becomes one, which ends the run and begins no wait. */
static bool select_sched_event(struct tp_selection *selection, const struct tp_batch *batch,
                               size_t row, struct tp_error *err)
{
    const struct tp_traits *columns = &tp_traits[TP_KIND_SCHED_EVENT];
    struct tp_sched_event event = tp_sched_event_at(batch, row);

    if (event.action == TP_SCHED_EVENT_LOST)
        return tp_forward_row(batch, row, err);
    if (!tp_window_holds(&selection->window, event.ts) ||
        !wants_thread(selection, batch, columns, row))
        return true;
    if (selection->criteria->cpus.count == 0 || event.action == TP_SCHED_EVENT_EXIT)
        return tp_forward_row(batch, row, err);
    if (event.action == TP_SCHED_EVENT_SWITCH_IN && wants_cpu(selection, batch, columns, row))
        return tp_forward_row(batch, row, err);
    if (event.action == TP_SCHED_EVENT_SWITCH_OUT && event.thread_id != 0) {
        event.action = TP_SCHED_EVENT_LOST;
        tp_put_sched_event(batch->stream->out, &event);
    }
    return true;
}

static bool select_row(struct tp_selection *selection, const struct tp_batch *batch,
                       const struct tp_traits *columns, size_t row, struct tp_error *err)
{
    enum tp_kind kind = batch->schema->kind;
    struct tp_stack_result result = {.wanted = true};

    if (kind == TP_KIND_SCHED_EVENT)
        return select_sched_event(selection, batch, row, err);
    if (!wants_thread(selection, batch, columns, row) || !wants_cpu(selection, batch, columns, row))
        return drop_row(selection, batch, columns, row);
    if (columns->callsite != TP_ABSENT) {
        result.callsite = cell_at(batch, columns->callsite, row);
        if (result.callsite < selection->rewrite.results.count)
            result = selection->rewrite.results.items[result.callsite];
    }
    if (kind == TP_KIND_SLICE)
        return pass_slice(selection, batch, row, &result, err);
    if (!result.wanted)
        return drop_row(selection, batch, columns, row);
    if (kind == TP_KIND_TOTAL)
        return pass_total(selection, batch, row, &result, err);
    if (columns->ts == TP_ABSENT)
        return tp_forward_row(batch, row, err);
    return pass_timed(selection, batch, columns, row, err);
}

static bool wants_kind(struct tp_criteria *criteria, const struct tp_schema *schema)
{
    return tp_wants_name(&criteria->kinds, schema->name) ||
           tp_wants_name(&criteria->kinds, tp_traits[schema->kind].alias);
}

static bool select_events(struct tp_selection *selection, const struct tp_batch *batch,
                          struct tp_error *err)
{
    struct tp_criteria *criteria = selection->criteria;
    const struct tp_traits *columns = &tp_traits[batch->schema->kind];
    bool checked = false;

    if (columns->ts != TP_ABSENT)
        tp_window_note_first_event(&selection->window, criteria, batch->stream,
                                   (int64_t)tp_number_at(batch, (size_t)columns->ts, 0));
    if (!wants_kind(criteria, batch->schema))
        return true;
    selection->saw_states |= tp_holds_states(batch->schema->kind);
    for (size_t row = 0; row < batch->count; row++) {
        /* Rows that --kind or --event drops cannot make the other options fail. */
        if (!wants_event(selection, batch, columns, row))
            continue;
        if (!checked && !can_apply(criteria, batch, columns, err))
            return false;
        checked = true;
        if (!select_row(selection, batch, columns, row, err))
            return false;
    }
    return true;
}

bool tp_select(struct tp_selection *selection, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_criteria *criteria = selection->criteria;
    const struct tp_schema *schema = batch->schema;

    if (schema->role == TP_ROLE_EVENT && schema->kind != TP_KIND_UNKNOWN)
        return select_events(selection, batch, err);
    if (!wants_kind(criteria, schema) && schema->role == TP_ROLE_EVENT)
        return true;
    if (schema->kind == TP_KIND_SPAN)
        return tp_window_cut_spans(&selection->window, criteria, batch, err);
    if (schema->kind == TP_KIND_FRAME && tp_reads_stacks(criteria))
        return tp_rewrite_frames(&selection->rewrite, batch, err);
    if (schema->kind == TP_KIND_CALLSITE && tp_reads_stacks(criteria))
        return tp_rewrite_callsites(&selection->rewrite, batch, err);
    if (schema->role == TP_ROLE_DEFINITION && tp_traits[schema->kind].cpu != TP_ABSENT)
        note_cpus(selection, batch);
    for (size_t row = 0; schema->kind == TP_KIND_THREAD && row < batch->count; row++)
        tp_match_thread(&selection->threads, criteria, selection->original, cell_at(batch, 0, row));
    if (schema->kind == TP_KIND_EVENT)
        return pass_event_definitions(selection, batch, err);
    if (schema->kind == TP_KIND_FILTERED)
        return pass_filtered_counts(selection, batch, err);
    return tp_forward(batch, err);
}
