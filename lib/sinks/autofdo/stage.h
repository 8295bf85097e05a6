/* The sink that counts each stream's ETM ranges and branch stacks, and adds them to an export. */
#ifndef TP_SINKS_AUTOFDO_STAGE_H
#define TP_SINKS_AUTOFDO_STAGE_H

#include "sinks/autofdo/export.h"
#include "stream/stream.h"

struct tp_stage tp_fdo_stage(struct tp_fdo_export *export);

#endif
