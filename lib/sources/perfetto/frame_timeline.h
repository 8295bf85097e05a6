/* Reads Android's frame timeline into `timeline_frame` rows.
 *
 * For each frame of an app's surface, and of the whole display, SurfaceFlinger writes when it was
 * expected and when it really happened. Each is a start packet and then an end packet, which share
 * a cookie. The start of an actual frame says how it turned out. */
#ifndef TP_SOURCES_PERFETTO_FRAME_TIMELINE_H
#define TP_SOURCES_PERFETTO_FRAME_TIMELINE_H

#include "schemas/perfetto.pb-c.h"
#include "sources/common/kit.h"

/* Set `kit` and zero the rest. */
struct tp_perfetto_frames {
    struct tp_kit *kit;
    TP_VEC(struct tp_perfetto_open_frame) open;
    struct tp_map positions; /* by cookie: the index in `open`, plus 1 */
    struct tp_interner layers;
    struct tp_map last_expected; /* by thread: the token of its last expected frame, plus 1 */
};

void tp_perfetto_read_frame_event(struct tp_perfetto_frames *frames, struct tp_time time,
                                  const Perfetto__FrameTimelineEvent *event);

/* Adds the frames that never ended. Call it at the end of the input. */
void tp_perfetto_frames_finish(struct tp_perfetto_frames *frames);

/* Takes an item of type TP_ITEM_FRAME. */
void tp_perfetto_write_frame(struct tp_perfetto_frames *frames, int64_t ts, struct tp_cursor item,
                             struct tp_writer *out);
void tp_perfetto_frames_deinit(struct tp_perfetto_frames *frames);

#endif
