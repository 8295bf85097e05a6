/* Finds the launches of Android apps among atrace's markers, and writes `app_launch` rows.
 *
 * system_server marks a launch with an asynchronous slice named "launching: PACKAGE". Newer
 * versions also write a slice "launchingActivity#ID", which starts earlier, at the intent, and an
 * instant "launchingActivity#ID:completed-TYPE:PACKAGE". They give the launch its type, and stand
 * in for the first slice in a trace that has none. */
#ifndef TP_SOURCES_COMMON_LAUNCHES_H
#define TP_SOURCES_COMMON_LAUNCHES_H

#include "sources/common/timeline.h"
#include "stream/records.h"

/* Zeroed is empty. */
struct tp_launches {
    TP_VEC(struct tp_launch_marker) markers;
    struct tp_interner names;
    TP_VEC(struct tp_launch_slice) slices; /* by id in `names` */
};

/* Takes any marker, in any order. `phase` is its letter. */
void tp_note_launch_marker(struct tp_launches *launches, struct tp_time time, char phase,
                           const char *name);

void tp_write_launches(struct tp_launches *launches, const struct tp_source_timeline *timeline,
                       struct tp_writer *out);
void tp_launches_deinit(struct tp_launches *launches);

#endif
