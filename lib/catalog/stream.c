/* tracepipe's own record stream, as an input and as an output. */
#include "catalog/entries.h"
#include "stream/header.h"

/* A stream that ends within its magic number is still one, and its reader reports the cut. */
static enum tp_confidence recognise(const struct tp_excerpt *start)
{
    return tp_starts_like_stream(start->bytes) ? TP_CERTAIN : TP_NOT_THIS;
}

/* A saved stream can come from any source and have been through any filters. So it goes through
 * all of them, and each passes on what is already done. */
const struct tp_format tp_stream_format = {
    .name = "a tracepipe stream",
    .recognise = recognise,
    .advice = "give it to a filter, a sink or tracepipe",
    .decoding = "etm-decode",
    .resolving = "frame-unwind jit-resolve frame-intern frame-symbolize",
    .many_streams = true,
};

/* With no options, record-filter copies its input. */
const struct tp_sink tp_stream_sink = {
    .format = "tps",
    .suffixes = ".tps",
    .summary = "a record stream, to save and read again",
    .tool = "record-filter",
    .need = TP_NEEDS_EVENTS,
};
