/* The kernel's names for the lines of /proc/meminfo and /proc/vmstat, by Perfetto's numbers. */
#ifndef TP_SOURCES_PERFETTO_STAT_NAMES_H
#define TP_SOURCES_PERFETTO_STAT_NAMES_H

#include <stdint.h>

/* These return NULL for an unknown key. */
const char *tp_perfetto_meminfo_name(int32_t key);
const char *tp_perfetto_vmstat_name(int32_t key);

#endif
