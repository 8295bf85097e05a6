/* Takes each committed element in turn: keeps the context, which says whose code is running, moves
 * the walk on, and writes the elements that say anything else. */
#include "sources/etm/walk.h"

static void set_origin(struct tp_etm_walk *walk)
{
    const struct tp_etm_context *context = &walk->context;
    const struct tp_etm_features *features = walk->features;
    struct tp_etm_origin *origin = &walk->origin;
    bool uses_vmid = features->vmid_is_thread && context->has_vmid;
    bool has_tid = uses_vmid || context->has_id;
    struct tp_thread thread = {0};

    tp_etm_walk_pause(walk);
    origin->tid = has_tid ? (int32_t)(uses_vmid ? context->vmid : context->id) : origin->chunk.tid;
    if (has_tid || origin->tid != 0)
        thread = tp_etm_thread_of(walk->rows, origin->tid);
    origin->thread_id = thread.id;
    origin->exception_level = context->exception_level;
    origin->security = context->security;
    origin->view.space.pid = thread.pid != 0 ? thread.pid : thread.tid;
    origin->view.space.sees_kernel = context->exception_level > 0;
    origin->view =
        tp_etm_view_of(&walk->rows->graph, origin->view.space,
                       (context->is_64bit ? TP_ETM_MODE_64BIT : 0) |
                           (features->waits_are_waypoints ? TP_ETM_MODE_WAITS_ARE_WAYPOINTS : 0) |
                           (features->has_return_stack ? TP_ETM_MODE_RETURN_STACK : 0));
}

/* An id that a packet leaves out keeps its value. */
static void change_context(struct tp_etm_walk *walk, struct tp_etm_context context)
{
    if (!context.has_id) {
        context.id = walk->context.id;
        context.has_id = walk->context.has_id;
    }
    if (!context.has_vmid) {
        context.vmid = walk->context.vmid;
        context.has_vmid = walk->context.has_vmid;
    }
    walk->context = context;
    walk->has_context = true;
    set_origin(walk);
    tp_etm_walk_report(walk, (struct tp_etm_element){.type = TP_ETM_ELEMENT_CONTEXT,
                                                     .value = context.id,
                                                     .vmid = context.vmid});
}

void tp_etm_walk_init(struct tp_etm_walk *walk, struct tp_etm_rows *rows,
                      const struct tp_etm_features *features, const struct tp_etm_chunk *chunk)
{
    const struct tp_stream *stream = rows->graph.code.stream;

    *walk = (struct tp_etm_walk){.rows = rows, .features = features, .origin.chunk = *chunk};
    walk->origin.view.space.set_id = tp_etm_configuration_of(stream, chunk->configuration)->set_id;
    tp_etm_walk_reset(walk);
}

void tp_etm_walk_reset(struct tp_etm_walk *walk)
{
    walk->context = (struct tp_etm_context){0};
    walk->has_context = false;
    set_origin(walk);
    tp_etm_walk_forget(walk);
}

/* Writes the row of an element that says something besides where execution went. */
static void report(struct tp_etm_walk *walk, const struct tp_etm_packet *element)
{
    static const enum tp_etm_element_type row_types[TP_ETM_BAD_PACKET + 1] = {
        [TP_ETM_TIMESTAMP] = TP_ETM_ELEMENT_TIMESTAMP,
        [TP_ETM_TRACE_ON] = TP_ETM_ELEMENT_GAP,
        [TP_ETM_EXCEPTION_RETURN] = TP_ETM_ELEMENT_EXCEPTION_RETURN,
        [TP_ETM_CYCLE_COUNT] = TP_ETM_ELEMENT_CYCLES,
        [TP_ETM_EVENT] = TP_ETM_ELEMENT_EVENT,
        [TP_ETM_INSTRUMENTATION] = TP_ETM_ELEMENT_INSTRUMENTATION,
        [TP_ETM_TRANSACTION_START] = TP_ETM_ELEMENT_TRANSACTION_START,
        [TP_ETM_TRANSACTION_COMMIT] = TP_ETM_ELEMENT_TRANSACTION_COMMIT,
        [TP_ETM_TRANSACTION_FAILURE] = TP_ETM_ELEMENT_TRANSACTION_FAILURE,
    };
    enum tp_etm_element_type type = row_types[element->type]; /* 0 if it has no row */
    bool awaits_marker = walk->features->timestamps_need_marker && !walk->has_timestamp_marker;

    walk->has_timestamp_marker |= element->type == TP_ETM_TIMESTAMP_MARKER;
    if (type == 0 || (type == TP_ETM_ELEMENT_TIMESTAMP && awaits_marker))
        return;
    tp_etm_walk_report(walk, (struct tp_etm_element){
                                 .type = type,
                                 .reason = type == TP_ETM_ELEMENT_GAP ? TP_ETM_ELEMENT_TRACE_ON : 0,
                                 .value = element->value,
                                 .cycles = element->cycles,
                             });
}

void tp_etm_walk_element(struct tp_etm_walk *walk, const struct tp_etm_packet *element)
{
    /* A context belongs to the element's address, and that of a Q is where it ends. */
    bool context_follows = element->type == TP_ETM_Q;

    walk->offset = element->offset;
    if (element->has_context && !context_follows)
        change_context(walk, element->context);
    tp_etm_walk_follow(walk, element);
    if (element->has_context && context_follows)
        change_context(walk, element->context);
    report(walk, element);
}
