#include "catalog/entries.h"

/* One layout puts a summary packet first: its type, a u16 size, and then the usual text. */
static enum tp_confidence recognise(const struct tp_excerpt *start)
{
    enum { SUMMARY_PACKET = 3 };
    struct tp_cursor bytes = start->bytes;
    bool has_summary = tp_u8(&bytes) == SUMMARY_PACKET && tp_skip(&bytes, sizeof(uint16_t)) &&
                       tp_next_is(&bytes, "*version");

    return has_summary ? TP_CERTAIN : TP_NOT_THIS;
}

const struct tp_format tp_art_format = {
    .name = "an ART method trace",
    .magics = TP_STRINGS("*version", "SLOW"),
    .recognise = recognise,
    .tool = "art-tokenize",
    .resolving = "frame-intern",
    .optional = "frame-symbolize",
    .sums_itself = true,
    .timeline_flag = "--pid-first",
    .is_recorded_live = true,
};
