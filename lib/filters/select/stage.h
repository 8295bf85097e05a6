/* record-filter's stage. It selects as rows arrive, unless that depends on later rows: --from and
 * --until look for a call, a later event may fit --event better, a thread may be named last, and a
 * merged stream tells its start last. Such a stream is spooled, and selected from at its end. */
#ifndef TP_FILTERS_SELECT_STAGE_H
#define TP_FILTERS_SELECT_STAGE_H

#include "filters/select/criteria.h"
#include "stream/stream.h"

/* The stage borrows the criteria. */
struct tp_stage tp_filter_stage(struct tp_criteria *criteria);

#endif
