/* Writes what the decoder finds as `etm_element`, `instruction` and `thread` rows. */
#ifndef TP_SOURCES_ETM_ROWS_H
#define TP_SOURCES_ETM_ROWS_H

#include "sources/common/threads.h"
#include "sources/etm/graph.h"

enum { TP_ETM_RUN_SIZE = 2048 };

/* The chunk, thread and address space that the next rows belong to. */
struct tp_etm_origin {
    struct tp_etm_chunk chunk;
    struct tp_etm_view view;
    int32_t tid;
    uint32_t thread_id;
    uint32_t exception_level;
    enum tp_etm_element_security security;
};

/* One for each stream, shared by the decoders of all its units. Start it zeroed, and release the
 * first two fields. */
struct tp_etm_rows {
    struct tp_etm_graph graph; /* with `keeps_blocks`, instructions are listed */
    struct tp_threads threads;
    uint32_t chunk_in_gap; /* the chunk whose missing code the latest row reported, or 0 */
    size_t unflushed;      /* ranges since this last flushed the writer */

    /* Ranges that are not yet written. End the run before the origin changes. */
    size_t run_size;
    uint64_t run[TP_ETM_RUN_SIZE];
};

/* Learns of a thread that was written under `thread->id`. */
void tp_etm_add_thread(struct tp_etm_rows *rows, const struct tp_thread *thread);

/* Returns a thread's `id` and `pid`, writing a row for it if none is known. */
struct tp_thread tp_etm_thread_of(struct tp_etm_rows *rows, int32_t tid);

void tp_etm_end_run(struct tp_etm_rows *rows, const struct tp_etm_origin *origin);

/* Ends the run and writes `element`, completed from the origin. Gaps for missing code that follow
 * one another are written as one. */
void tp_etm_write(struct tp_etm_rows *rows, const struct tp_etm_origin *origin,
                  struct tp_etm_element element);

#endif
