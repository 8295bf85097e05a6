/* Writes the memory dumps of a snapshot's cores as `etm_image` rows. */
#ifndef TP_SOURCES_ETM_DUMPS_H
#define TP_SOURCES_ETM_DUMPS_H

#include "sources/etm/configuration.h"
#include "sources/etm/folder.h"
#include "stream/input.h"

/* The memory of one buffer. Set the three pointers, which it borrows, and zero the rest. */
struct tp_etm_dumps {
    struct tp_input *input;
    struct tp_etm_folder *folder;
    const struct tp_etm_set *set;
    struct tp_interner written; /* since cores list the same dumps; the caller frees it */
};

/* Writes those of a core's dumps that are new. One whose file is missing is counted. */
TP_MUST_USE bool tp_etm_write_dumps(struct tp_etm_dumps *dumps, const struct tp_ini *core,
                                    struct tp_error *err);

#endif
