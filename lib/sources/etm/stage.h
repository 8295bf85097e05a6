/* The filter that turns `etm_data` into executed ranges. Streams without any pass through. */
#ifndef TP_SOURCES_ETM_STAGE_H
#define TP_SOURCES_ETM_STAGE_H

#include "binary/finder.h"

struct tp_etm_choices {
    bool lists_instructions;
    bool trusts_files;
    struct tp_finder finder;

    /* If not NULL, gets each stream's summary as a table. */
    void (*show_summary)(const struct tp_stream *stream, const char *table);
};

struct tp_stage tp_etm_stage(struct tp_etm_choices *choices);

#endif
