/* Spells how a frame turned out, in the words of Perfetto's tables. */
#ifndef TP_SOURCES_PERFETTO_JANK_H
#define TP_SOURCES_PERFETTO_JANK_H

#include "base/buffer.h"
#include "stream/records.h"

/* The fields of those names in an actual frame's start. */
struct tp_frame_outcome {
    int32_t present_type;
    int32_t jank_type;
    int32_t jank_severity_type;
    int32_t prediction_type;
};

/* Sets the row's texts about the outcome. Its `jank_type` then points into `causes`. */
void tp_spell_frame_outcome(struct tp_timeline_frame *row, struct tp_frame_outcome outcome,
                            struct tp_buffer *causes);

#endif
