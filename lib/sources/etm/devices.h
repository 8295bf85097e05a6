/* A trace unit as a snapshot's device files describe it. */
#ifndef TP_SOURCES_ETM_DEVICES_H
#define TP_SOURCES_ETM_DEVICES_H

#include "sources/etm/ini_file.h"
#include "stream/records.h"

/* Sets the trace id, the registers and, unless `core` is NULL, the profile and architecture. */
TP_MUST_USE bool tp_etm_describe_unit(const struct tp_ini *source, const struct tp_ini *core,
                                      struct tp_etm_configuration *unit, struct tp_error *err);

#endif
