/* Decodes one chunk: finds where its packets start, parses them, resolves speculation, and hands
 * the elements to a walk. After any fault it starts again at the next A-sync and Trace Info. */
#ifndef TP_SOURCES_ETM_DECODER_H
#define TP_SOURCES_ETM_DECODER_H

#include "sources/etm/rows.h"

/* The stream must keep configurations. Returns NULL with *err set if the unit's trace is of a kind
 * that cannot be decoded. */
struct tp_etm_decoder *tp_etm_decoder_create(struct tp_etm_rows *rows,
                                             const struct tp_etm_chunk *chunk,
                                             struct tp_error *err);
void tp_etm_decoder_destroy(struct tp_etm_decoder *decoder);

uint32_t tp_etm_decoder_chunk(const struct tp_etm_decoder *decoder);

/* Takes the chunk's next piece. How the chunk is cut into pieces changes no range. */
void tp_etm_decode(struct tp_etm_decoder *decoder, struct tp_bytes piece,
                   enum tp_etm_data_then then);

#endif
