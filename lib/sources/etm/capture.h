/* Turns one capture, which is a snapshot's buffer or the trace of one AUX record, into `etm_chunk`
 * and `etm_data` rows: a chunk for each unit that has bytes in it. */
#ifndef TP_SOURCES_ETM_CAPTURE_H
#define TP_SOURCES_ETM_CAPTURE_H

#include "stream/records.h"

enum tp_etm_framing {
    TP_ETM_UNFRAMED, /* the packets of one unit: the first */
    TP_ETM_ALIGNED_FRAMES,
    TP_ETM_PORT_FRAMES,
};

/* `units` has a template for the chunks of each unit, with all but `id` and `size`, and outlives
 * the capture. A `chunk_set_id` of 0 is replaced, there too, by the id of the unit's next chunk. Of
 * two units with one trace id, the first gets the bytes. */
struct tp_etm_capture *tp_etm_capture_begin(enum tp_etm_framing framing, struct tp_etm_chunk *units,
                                            size_t unit_count, struct tp_writer *out);

/* The input may be split anywhere. The splits decide the rows' sizes, so for repeatable output they
 * must not depend on how much a read returned. */
void tp_etm_capture_add(struct tp_etm_capture *capture, struct tp_cursor input);

/* Says that bytes are missing before the next input, which starts at a whole frame. */
void tp_etm_capture_break(struct tp_etm_capture *capture);

/* Ends the chunks, counts the bytes that belong to no unit, and frees the capture. It flushes the
 * writer, so that state rows put afterwards do not apply to this data. */
void tp_etm_capture_end(struct tp_etm_capture *capture, struct tp_losses *losses);

#endif
