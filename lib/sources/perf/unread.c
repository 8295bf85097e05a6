#include "sources/perf/unread.h"

#include <inttypes.h>
#include <stdio.h>

#include "sources/perf/record.h"

/* These describe the file, and nothing here needs them. */
enum { EVENT_TYPE = 65, ID_INDEX = 69, CPU_MAP = 74, FINISHED_INIT = 82 };

static const struct tp_cause unread_record = {
    .name = "perf_unread_record",
    .severity = TP_NOTE,
    .message = "{#record} {was|were} not read: {detail}.",
};

/* As perf and simpleperf name them. */
static const struct {
    uint32_t type;
    const char *name;
} names[] = {
    {5, "THROTTLE"}, {6, "UNTHROTTLE"}, {8, "READ"}, {11, "AUX"}, {12, "ITRACE_START"},
    {16, "NAMESPACES"}, {18, "BPF_EVENT"}, {19, "CGROUP"}, {20, "TEXT_POKE"},
    {21, "AUX_OUTPUT_HW_ID"}, {71, "AUXTRACE"}, {72, "AUXTRACE_ERROR"}, {75, "STAT_CONFIG"},
    {76, "STAT"}, {77, "STAT_ROUND"}, {84, "BPF_METADATA"}, {32770, "DSO"}, {32771, "SYMBOL"},
    {32775, "CALLCHAIN"}, {32776, "UNWINDING_RESULT"}, {32778, "DEBUG"},
};

static bool describes_file(uint32_t type)
{
    switch (type) {
    case EVENT_TYPE:
    case ID_INDEX:
    case CPU_MAP:
    case FINISHED_INIT:
    case TP_PERF_HEADER_ATTR:
    case TP_PERF_TRACING_DATA:
    case TP_PERF_BUILD_ID:
    case TP_PERF_AUXTRACE_INFO:
    case TP_PERF_THREAD_MAP:
    case TP_PERF_EVENT_UPDATE:
    case TP_PERF_TIME_CONV:
    case TP_PERF_HEADER_FEATURE:
    case TP_PERF_EVENT_IDS:
    case TP_PERF_SIMPLEPERF_TRACING_DATA:
        return true;
    default:
        return false;
    }
}

void tp_perf_count_unread(struct tp_tally *unread, uint32_t type)
{
    char number[sizeof "of type 4294967295"];

    if (describes_file(type))
        return;
    for (size_t i = 0; i < TP_COUNT_OF(names); i++) {
        if (names[i].type == type) {
            tp_tally_add(unread, names[i].name, 1);
            return;
        }
    }
    snprintf(number, sizeof number, "of type %" PRIu32, type);
    tp_tally_add(unread, number, 1);
}

void tp_perf_note_unread(const struct tp_tally *unread, struct tp_losses *losses)
{
    tp_tally_report(unread, &unread_record, losses);
}
