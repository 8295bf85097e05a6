#include "merge/aggregate.h"

#include "merge/keys.h"
#include "profile/gather.h"
#include "profile/names.h"

static struct tp_aggregate *the_aggregate;

static uint32_t intern_key(const struct tp_aggregate *aggregate, struct tp_interner *table)
{
    return tp_intern(table, aggregate->key.bytes, aggregate->key.size);
}

static uint32_t add_event(struct tp_aggregate *aggregate, const struct tp_stream *stream,
                          uint32_t id)
{
    tp_make_event_key(&aggregate->key, tp_event_of(stream, id));
    return intern_key(aggregate, &aggregate->events);
}

static uint32_t add_thread(struct tp_aggregate *aggregate, const struct tp_stream *stream,
                           uint32_t id)
{
    struct tp_thread thread = *tp_thread_of(stream, id);

    aggregate->name.size = 0;
    tp_append_thread_name(&aggregate->name, &thread); /* its id goes, so that becomes its name */
    thread.name = tp_buffer_string(&aggregate->name);
    thread.labels = tp_gather_labels(&aggregate->labels, stream, &thread, &aggregate->options);
    tp_make_thread_key(&aggregate->key, &thread);
    return intern_key(aggregate, &aggregate->threads);
}

static uint32_t add_frame(struct tp_aggregate *aggregate, const struct tp_stream *stream,
                          uint32_t id)
{
    struct tp_placed_frame placed = tp_without_randomisation(stream, *tp_frame_of(stream, id));

    /* Where JIT code lay, and in which tier, differs from run to run. */
    if (placed.frame.type == TP_FRAME_JIT && placed.frame.name[0] != '\0') {
        placed.frame.rel_pc = 0;
        placed.frame.tier = "";
        placed.mapping = (struct tp_mapping){
            .name = placed.mapping.name, .type = placed.mapping.type, .build_id = ""};
    }
    tp_make_frame_key(&aggregate->key, &placed);
    return intern_key(aggregate, &aggregate->frames);
}

static uint32_t add_node(struct tp_aggregate *aggregate, uint32_t parent, uint32_t frame)
{
    uint32_t id = tp_map_number(&aggregate->children, tp_pair(parent, frame));

    if (id > aggregate->nodes.count) {
        uint32_t depth = parent != 0 ? aggregate->nodes.items[parent - 1].depth + 1 : 0;

        TP_PUSH(&aggregate->nodes, (struct tp_aggregate_node){parent, frame, depth});
    }
    return id;
}

/* Returns each call site's node; 0 for those that no weight is at or below. */
static uint32_t *add_callsites(struct tp_aggregate *aggregate, const struct tp_gathering *gathering)
{
    const struct tp_stream *stream = gathering->stream;
    bool *needed = tp_weighted_callsites(gathering);
    uint32_t *nodes = tp_table_by_id(stream, TP_KIND_CALLSITE);
    uint32_t *frames = tp_table_by_id(stream, TP_KIND_FRAME);

    for (uint32_t id = 1; id <= stream->defined[TP_KIND_CALLSITE]; id++) {
        const struct tp_callsite *callsite = tp_callsite_of(stream, id);

        if (!needed[id])
            continue;
        if (frames[callsite->frame] == 0)
            frames[callsite->frame] = add_frame(aggregate, stream, callsite->frame);
        nodes[id] = add_node(aggregate, nodes[callsite->parent], frames[callsite->frame]);
    }
    free(frames);
    free(needed);
    return nodes;
}

static void add_stream(const struct tp_gathering *gathering)
{
    struct tp_aggregate *aggregate = the_aggregate;
    const struct tp_stream *stream = gathering->stream;
    uint32_t *nodes = add_callsites(aggregate, gathering);
    uint32_t *threads = tp_table_by_id(stream, TP_KIND_THREAD);
    uint32_t *events = tp_table_by_id(stream, TP_KIND_EVENT);

    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++)
        events[id] = add_event(aggregate, stream, id);
    for (size_t i = 0; i < gathering->totals.rows.count; i++) {
        struct tp_total total = gathering->totals.rows.items[i];

        if (threads[total.thread_id] == 0)
            threads[total.thread_id] = add_thread(aggregate, stream, total.thread_id);
        total.thread_id = threads[total.thread_id];
        total.event_id = events[total.event_id];
        total.callsite = nodes[total.callsite];
        tp_totals_add(&aggregate->totals, &total);
    }
    aggregate->duration = tp_sum(aggregate->duration, tp_gathered_duration(gathering));
    free(events);
    free(threads);
    free(nodes);
}

const struct tp_stage *tp_aggregate_stage(struct tp_aggregate *aggregate)
{
    the_aggregate = aggregate;
    return tp_gathering_stage(add_stream);
}

void tp_aggregate_deinit(struct tp_aggregate *aggregate)
{
    tp_interner_deinit(&aggregate->events);
    tp_interner_deinit(&aggregate->threads);
    tp_interner_deinit(&aggregate->frames);
    tp_map_deinit(&aggregate->children);
    free(aggregate->nodes.items);
    tp_totals_deinit(&aggregate->totals);
    tp_buffer_deinit(&aggregate->key);
    tp_buffer_deinit(&aggregate->name);
    tp_label_set_deinit(&aggregate->labels);
}
