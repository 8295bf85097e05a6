/* The sink that counts each stream's ETM ranges and branch stacks, and adds them to tp_fdo. */
#ifndef TP_SINKS_AUTOFDO_STAGE_H
#define TP_SINKS_AUTOFDO_STAGE_H

#include "stream/stream.h"

extern const struct tp_stage tp_fdo_stage;

#endif
