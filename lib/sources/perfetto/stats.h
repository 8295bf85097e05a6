/* Reads the counters that the recorder polls from /proc, with Perfetto's names for them. */
#ifndef TP_SOURCES_PERFETTO_STATS_H
#define TP_SOURCES_PERFETTO_STATS_H

#include "schemas/perfetto.pb-c.h"
#include "sources/common/kit.h"

void tp_perfetto_read_process_stats(struct tp_kit *kit, struct tp_time time,
                                    const Perfetto__ProcessStats *stats);
void tp_perfetto_read_sys_stats(struct tp_kit *kit, struct tp_time time,
                                const Perfetto__SysStats *stats);

#endif
