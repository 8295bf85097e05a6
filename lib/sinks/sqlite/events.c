/* The event, slice, perf_sample, heap_sample and total tables. */
#include "base/text.h"
#include "model/heap_events.h"
#include "sinks/sqlite/export.h"

/* A later row can revise an event, so its own table is filled at the end. */
void tp_sql_note_event(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_event event = tp_event_at(batch, row);
    enum tp_heap_measure measure = tp_heap_measure_of(event.name);
    struct tp_sql_heap_event heap_event = {0};

    if (measure != TP_NO_HEAP_MEASURE) {
        char *heap = tp_heap_of(event.name);

        heap_event.heap = tp_sql_keep(input->database, &input->arena, tp_sql_text(heap));
        heap_event.measure = tp_sql_text(tp_heap_measure_names[measure]);
        free(heap);
    }
    TP_EXTEND(&input->heap_events, (size_t)event.id + 1);
    input->heap_events.items[event.id] = heap_event;
}

void tp_sql_add_events(struct tp_sql_input *input)
{
    for (uint32_t id = 1; id <= input->stream->defined[TP_KIND_EVENT]; id++) {
        const struct tp_event *event = tp_event_of(input->stream, id);

        TP_INSERT(input->database, "event (id, input_id, name, type, unit)",
                  tp_sql_reference(input, TP_KIND_EVENT, id), input->id, tp_sql_text(event->name),
                  tp_sql_enum(TP_KIND_EVENT, TP_COLUMN_EVENT_TYPE, event->type),
                  tp_sql_nonempty(event->unit));
    }
}

struct slice_ids {
    uint64_t own;
    uint64_t parent; /* 0 at depth 0 */
};

static uint32_t depth_of(const struct tp_sql_call_stack *stack)
{
    return stack->runs.count == 0 ? 0 : TP_LAST(&stack->runs).end_depth;
}

static uint64_t innermost_id(const struct tp_sql_call_stack *stack)
{
    const struct tp_sql_callers *run = &TP_LAST(&stack->runs);

    return run->first_id + (run->end_depth - 1 - run->first_depth);
}

static void unwind_to(struct tp_sql_call_stack *stack, uint32_t depth)
{
    while (stack->runs.count > 0 && TP_LAST(&stack->runs).first_depth >= depth)
        stack->runs.count--;
    if (depth_of(stack) > depth)
        TP_LAST(&stack->runs).end_depth = depth;
}

/* A slice arrives before its callers do, so their ids are reserved now. That also numbers the
 * slices of a thread in the order of entry. If a filter has dropped a caller, its id is never used.
 */
static struct slice_ids number_slice(struct tp_sql_export *exporter,
                                     struct tp_sql_call_stack *stack, const struct tp_slice *slice)
{
    uint32_t end_depth = slice->depth + 1;

    if (depth_of(stack) > end_depth) {
        exporter->missing_caller = true;
        unwind_to(stack, end_depth);
    }
    if (depth_of(stack) == end_depth && slice->ts > TP_LAST(&stack->runs).latest_start) {
        exporter->missing_caller = true;
        unwind_to(stack, slice->depth);
    }
    if (depth_of(stack) < end_depth) {
        struct tp_sql_callers run = {.first_depth = depth_of(stack),
                                     .end_depth = end_depth,
                                     .first_id = exporter->last_ids[TP_KIND_SLICE] + 1,
                                     .latest_start = slice->ts};

        exporter->last_ids[TP_KIND_SLICE] += run.end_depth - run.first_depth;
        TP_PUSH(&stack->runs, run);
    }

    struct slice_ids ids = {.own = innermost_id(stack)};

    unwind_to(stack, slice->depth);
    if (slice->depth > 0)
        ids.parent = innermost_id(stack);
    return ids;
}

/* In a Perfetto trace some tracks have no CPU clock, and their CPU time is always 0. */
static bool has_cpu_time(const struct tp_stream *stream, const struct tp_slice *slice)
{
    return tp_event_of(stream, slice->event_id)->has_cpu &&
           (slice->cpu_ts != 0 || slice->cpu_dur != 0 ||
            !tp_equal(stream->header.source, "perfetto"));
}

static void add_slice(struct tp_sql_input *input, const struct tp_slice *slice)
{
    uint32_t thread = tp_thread_index(&input->lifetimes, slice->thread_id);
    struct slice_ids ids = number_slice(input->exporter, &input->call_stacks.items[thread], slice);
    const struct tp_sql_frame *frame =
        &input->frames.items[input->callsites.items[slice->callsite].frame];
    bool has_cpu = has_cpu_time(input->stream, slice);
    struct tp_sql_value track = tp_sql_define(input, TP_KIND_THREAD, thread);

    TP_INSERT(input->database,
              "slice (id, input_id, ts, dur, self_dur, thread_ts, thread_dur, thread_self_dur,"
              " track_id, depth, parent_id, name, source_file, line_number, callsite_id, event_id,"
              " unfinished, continued, category, slice_id, cat)",
              tp_sql_integer(ids.own), input->id, tp_sql_time(input, slice->ts),
              tp_sql_integer(slice->dur), tp_sql_integer(slice->self),
              tp_sql_if(has_cpu, tp_sql_integer(slice->cpu_ts)),
              tp_sql_if(has_cpu, tp_sql_integer(slice->cpu_dur)),
              tp_sql_if(has_cpu, tp_sql_integer(slice->cpu_self)), track,
              tp_sql_integer(slice->depth), tp_sql_nonzero(ids.parent), frame->name, frame->file,
              frame->line, tp_sql_reference(input, TP_KIND_CALLSITE, slice->callsite),
              tp_sql_reference(input, TP_KIND_EVENT, slice->event_id),
              tp_sql_integer(slice->unfinished), tp_sql_integer(slice->continued), frame->category,
              tp_sql_integer(ids.own), frame->category);
}

bool tp_sql_add_slices(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct tp_sql_input *input = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_slice slice = tp_slice_at(batch, row);

        if (slice.depth > TP_MAX_STACK_DEPTH)
            return tp_fail(err, "a slice is more than %d calls deep", TP_MAX_STACK_DEPTH);
        add_slice(input, &slice);
    }
    return tp_database_ok(input->database, err);
}

void tp_sql_add_sample(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_sample sample = tp_sample_at(batch, row);
    const struct tp_sql_heap_event *heap_event = &input->heap_events.items[sample.event_id];
    struct tp_sql_value ts = tp_sql_time(input, sample.ts);
    struct tp_sql_value utid = tp_sql_needed_utid(input, sample.thread_id);
    struct tp_sql_value event = tp_sql_reference(input, TP_KIND_EVENT, sample.event_id);
    struct tp_sql_value callsite = tp_sql_reference(input, TP_KIND_CALLSITE, sample.callsite);

    if (heap_event->heap.type != TP_SQL_NULL)
        TP_INSERT(input->database,
                  "heap_sample (input_id, heap_name, measure, ts, utid, event_id, callsite_id, "
                  "count, weight)",
                  input->id, heap_event->heap, heap_event->measure, ts, utid, event, callsite,
                  tp_sql_integer(tp_sample_weight(&sample).count), tp_sql_integer(sample.weight));
    else
        TP_INSERT(input->database,
                  "perf_sample (input_id, perf_session_id, ts, utid, cpu, cpu_mode, callsite_id, "
                  "event_id, weight)",
                  input->id, input->id, ts, utid,
                  tp_sql_if(sample.cpu >= 0, tp_sql_integer(sample.cpu)),
                  tp_sql_enum(TP_KIND_SAMPLE, TP_COLUMN_SAMPLE_MODE, sample.mode), callsite, event,
                  tp_sql_integer(sample.weight));
}

void tp_sql_add_total(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_total total = tp_total_at(batch, row);
    bool has_cpu = tp_event_of(input->stream, total.event_id)->has_cpu;

    TP_INSERT(
        input->database, "total (input_id, utid, event_id, callsite_id, count, weight, cpu_time)",
        input->id, tp_sql_utid(input, total.thread_id),
        tp_sql_reference(input, TP_KIND_EVENT, total.event_id),
        tp_sql_reference(input, TP_KIND_CALLSITE, total.callsite), tp_sql_integer(total.count),
        tp_sql_integer(total.weight), tp_sql_if(has_cpu, tp_sql_integer(total.cpu_time)));
}
