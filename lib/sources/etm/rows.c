#include "sources/etm/rows.h"

/* Larger batches would push the graph out of the processor's cache. */
enum { BATCH_RANGES = 8192 };

void tp_etm_add_thread(struct tp_etm_rows *rows, const struct tp_thread *thread)
{
    uint32_t process = tp_process_track(&rows->threads, thread->pid);
    uint32_t track = tp_tid_track(&rows->threads, thread->tid, 0);
    struct tp_track *known = tp_track_at(&rows->threads, track);

    /* A tid can be reused, and an update to the earlier thread must not hide the later one. */
    if (thread->id >= known->row) {
        known->row = thread->id;
        known->parent = process;
    }
}

struct tp_thread tp_etm_thread_of(struct tp_etm_rows *rows, int32_t tid)
{
    uint32_t track = tp_tid_track(&rows->threads, tid, 0);

    /* A unit that traces no context ids reports 0, which is then no thread's id. */
    if (tid != 0)
        tp_track_row(&rows->threads, track, rows->graph.code.stream->out);
    return tp_describe_track(&rows->threads, track);
}

static void list_instructions(struct tp_etm_graph *graph, const struct tp_etm_origin *origin,
                              const struct tp_etm_block *block)
{
    const struct tp_etm_bounds one = {TP_ETM_AT_BOUND, UINT64_MAX, 1};
    bool thumb = block->isa == TP_ETM_BLOCK_T32;
    uint64_t address = block->start;

    for (uint32_t left = block->instructions; left > 0; left--) {
        struct tp_etm_instruction next =
            tp_etm_read(graph, &origin->view, address | thumb, one).last;
        bool ends_block = left == 1 && block->branch != TP_ETM_BLOCK_NONE;

        tp_put_instruction(
            graph->code.stream->out,
            &(struct tp_instruction){
                .chunk = origin->chunk.id,
                .trace_id = origin->chunk.trace_id,
                .cpu = origin->chunk.cpu,
                .tid = origin->tid,
                .address = address,
                .opcode = next.opcode,
                .size = next.size,
                .type = next.type,
                .indirect = next.indirect,
                .taken = ends_block && block->taken,
                .target = ends_block ? block->target : tp_etm_address_of(next.target),
            });
        address += next.size;
    }
}

static void put(struct tp_etm_rows *rows, const struct tp_etm_origin *origin,
                struct tp_etm_element *element)
{
    bool is_missing_code = element->reason == TP_ETM_ELEMENT_MISSING_CODE;

    if (is_missing_code && rows->chunk_in_gap == origin->chunk.id)
        return;
    rows->chunk_in_gap = is_missing_code ? origin->chunk.id : 0;
    element->chunk = origin->chunk.id;
    element->thread_id = origin->thread_id;
    element->exception_level = origin->exception_level;
    element->security = origin->security;
    tp_put_etm_element(rows->graph.code.stream->out, element);
}

void tp_etm_end_run(struct tp_etm_rows *rows, const struct tp_etm_origin *origin)
{
    struct tp_etm_graph *graph = &rows->graph;

    if (rows->run_size == 0)
        return;
    put(rows, origin,
        &(struct tp_etm_element){.type = TP_ETM_ELEMENT_RANGES,
                                 .blocks = {rows->run, rows->run_size}});
    for (size_t i = 0; graph->keeps_blocks && i < rows->run_size; i++)
        list_instructions(graph, origin, &graph->blocks.items[rows->run[i]]);
    rows->unflushed += rows->run_size;
    rows->run_size = 0;
    if (rows->unflushed >= BATCH_RANGES) {
        tp_writer_flush(graph->code.stream->out);
        rows->unflushed = 0;
    }
}

void tp_etm_write(struct tp_etm_rows *rows, const struct tp_etm_origin *origin,
                  struct tp_etm_element element)
{
    tp_etm_end_run(rows, origin);
    put(rows, origin, &element);
}
