#include "sources/perf/unread.h"

#include <inttypes.h>
#include <stdio.h>

#include "sources/perf/record.h"

/* These describe the file, and nothing here needs them. */
enum { EVENT_TYPE = 65, ID_INDEX = 69, CPU_MAP = 74, FINISHED_INIT = 82 };

/* The bits of `sample_type` that perf mem and perf record -d or -W set. */
enum { HAS_WEIGHT = 1 << 14, HAS_DATA_SOURCE = 1 << 15, HAS_WEIGHTS = 1 << 24 };

static const struct tp_cause unread_record = {
    .name = "perf_unread_record",
    .severity = TP_NOTE,
    .message = "{#record} {was|were} not read: {detail}.",
};

static const struct tp_cause unread_branches = {
    .name = "perf_unread_branch_stack",
    .severity = TP_NOTE,
    .message = "{#sample} also {holds|hold} recent branches, which were not read.",
};

static const struct tp_cause unread_access = {
    .name = "perf_unread_memory_access",
    .severity = TP_NOTE,
    .message = "{#sample} also {holds|hold} a data address or a latency, which was not read.",
};

/* As perf and simpleperf name them. */
static const struct {
    uint32_t type;
    const char *name;
} names[] = {
    {5, "THROTTLE"},      {6, "UNTHROTTLE"},
    {8, "READ"},          {11, "AUX"},
    {12, "ITRACE_START"}, {16, "NAMESPACES"},
    {18, "BPF_EVENT"},    {19, "CGROUP"},
    {20, "TEXT_POKE"},    {21, "AUX_OUTPUT_HW_ID"},
    {71, "AUXTRACE"},     {72, "AUXTRACE_ERROR"},
    {75, "STAT_CONFIG"},  {76, "STAT"},
    {77, "STAT_ROUND"},   {84, "BPF_METADATA"},
    {32770, "DSO"},       {32771, "SYMBOL"},
    {32775, "CALLCHAIN"}, {32776, "UNWINDING_RESULT"},
    {32778, "DEBUG"},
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

void tp_perf_count_unread(struct tp_perf_unread *unread, uint32_t type)
{
    char number[sizeof "of type 4294967295"];

    if (describes_file(type))
        return;
    for (size_t i = 0; i < TP_COUNT_OF(names); i++) {
        if (names[i].type == type) {
            tp_tally_add(&unread->records, names[i].name, 1);
            return;
        }
    }
    snprintf(number, sizeof number, "of type %" PRIu32, type);
    tp_tally_add(&unread->records, number, 1);
}

void tp_perf_count_unread_parts(struct tp_perf_unread *unread, const struct tp_perf_attr *attr)
{
    uint64_t fields = attr->sample_type;

    if ((fields & TP_PERF_HAS_BRANCH_STACK) != 0 &&
        (attr->branch_sample_type & TP_PERF_BRANCH_CALL_STACK) == 0)
        unread->with_branches++;

    /* perf also asks for data addresses whenever it copies stacks, and that does not count. */
    if ((fields & (HAS_WEIGHT | HAS_WEIGHTS)) != 0 ||
        (fields & (HAS_DATA_SOURCE | TP_PERF_HAS_STACK_USER)) == HAS_DATA_SOURCE)
        unread->with_memory_access++;
}

void tp_perf_note_unread(const struct tp_perf_unread *unread, struct tp_losses *losses)
{
    tp_tally_report(&unread->records, &unread_record, losses);
    tp_lose(losses, &unread_branches, unread->with_branches);
    tp_lose(losses, &unread_access, unread->with_memory_access);
}

void tp_perf_unread_deinit(struct tp_perf_unread *unread)
{
    tp_tally_deinit(&unread->records);
}
