#include "sources/chrome/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEY(key, field)                                                                            \
    {                                                                                              \
        key, sizeof(key) - 1, TP_CHROME_##field                                                    \
    }
#define MEMBERS(...) .members = ((const struct tp_chrome_member[]){__VA_ARGS__, {0}})

/* A CPU profile lists its nodes, whose children are ids, and its samples are ids too. A heap
 * profile nests its nodes under `head`, and its samples are objects. A trace has CPU profiles in
 * pieces, under an event's args.data. */
const struct tp_chrome_contents tp_chrome_contents[TP_CHROME_FIELD_COUNT] = {
    [TP_CHROME_ROOT] = {MEMBERS(KEY("traceEvents", EVENTS), KEY("systemTraceEvents", SYSTEM_EVENTS),
                                KEY("head", NODE), KEY("nodes", NODES), KEY("samples", SAMPLES),
                                KEY("timeDeltas", DELTAS), KEY("startTime", START_TIME),
                                KEY("endTime", END_TIME)),
                        .item = TP_CHROME_EVENT},
    [TP_CHROME_EVENTS] = {.item = TP_CHROME_EVENT},
    [TP_CHROME_EVENT] = {MEMBERS(KEY("ph", PHASE), KEY("ts", TS), KEY("pid", PID), KEY("tid", TID),
                                 KEY("name", NAME), KEY("dur", DUR), KEY("cat", CATEGORY),
                                 KEY("args", ARGS), KEY("tts", CPU_TS), KEY("tdur", CPU_DUR),
                                 KEY("id", ID), KEY("id2", ID2), KEY("s", INSTANT_SCOPE),
                                 KEY("scope", ID_SCOPE))},
    [TP_CHROME_ID2] = {MEMBERS(KEY("local", LOCAL_ID), KEY("global", ID))},
    [TP_CHROME_ARGS] = {.other_member = TP_CHROME_ARG},
    [TP_CHROME_ARG] = {MEMBERS(KEY("cpuProfile", CPU_PROFILE), KEY("timeDeltas", DELTAS),
                               KEY("lines", SAMPLE_LINES), KEY("startTime", START_TIME),
                               KEY("endTime", END_TIME))},
    [TP_CHROME_CPU_PROFILE] = {MEMBERS(KEY("nodes", NODES), KEY("samples", SAMPLES),
                                       KEY("timeDeltas", DELTAS), KEY("startTime", START_TIME),
                                       KEY("endTime", END_TIME))},
    [TP_CHROME_NODES] = {.item = TP_CHROME_NODE},
    [TP_CHROME_NODE] = {MEMBERS(KEY("id", NODE_ID), KEY("callFrame", CALL_FRAME),
                                KEY("children", CHILDREN), KEY("parent", PARENT),
                                KEY("selfSize", SELF_SIZE), KEY("positionTicks", POSITIONS))},
    [TP_CHROME_CHILDREN] = {.item = TP_CHROME_CHILD},
    [TP_CHROME_CHILD] = {MEMBERS(KEY("id", NODE_ID), KEY("callFrame", CALL_FRAME),
                                 KEY("children", CHILDREN), KEY("selfSize", SELF_SIZE))},
    [TP_CHROME_CALL_FRAME] = {MEMBERS(KEY("functionName", FUNCTION), KEY("url", URL),
                                      KEY("lineNumber", LINE), KEY("columnNumber", COLUMN))},
    [TP_CHROME_POSITIONS] = {.item = TP_CHROME_POSITION},
    [TP_CHROME_POSITION] = {MEMBERS(KEY("line", POSITION_LINE), KEY("ticks", POSITION_TICKS))},
    [TP_CHROME_SAMPLES] = {.item = TP_CHROME_SAMPLE},
    [TP_CHROME_SAMPLE] = {MEMBERS(KEY("nodeId", ALLOCATED_NODE))},
    [TP_CHROME_DELTAS] = {.item = TP_CHROME_DELTA},
    [TP_CHROME_SAMPLE_LINES] = {.item = TP_CHROME_SAMPLE_LINE},
};

enum { DECIMAL = 10, NANOSECONDS_IN_MICROSECOND = 1000 };

/* As a time, this many nanoseconds is in the year 2096. */
static const int64_t largest = 4000000000000000000;

static bool is_digit(const char *at, const char *end)
{
    return at < end && *at >= '0' && *at <= '9';
}

/* Stops at the first digit that would pass `limit`. */
static int64_t take_digits(const char **at, const char *end, int64_t limit)
{
    int64_t value = 0;

    for (; is_digit(*at, end) && value < limit / DECIMAL; ++*at)
        value = value * DECIMAL + (**at - '0');
    return value;
}

/* Reads a number with an exponent: Python writes 1e-05, and jq writes 1.7e+15. */
static bool parse_real(const char *text, size_t size, int scale, int64_t *value)
{
    char copy[64];
    char *end;

    if (size == 0 || size >= sizeof copy)
        return false;
    memcpy(copy, text, size);
    copy[size] = '\0';

    long double real = strtold(copy, &end) * scale;

    if (end != copy + size || !(fabsl(real) < (long double)largest))
        return false;
    *value = llroundl(real);
    return true;
}

bool tp_chrome_integer(const char *text, size_t size, int64_t *value)
{
    const char *at = text;

    *value = take_digits(&at, text + size, largest);
    return (size > 0 && at == text + size) || parse_real(text, size, 1, value);
}

bool tp_chrome_time(const char *text, size_t size, int64_t *nanoseconds)
{
    const char *at = text;
    const char *end = text + size;
    int64_t unit = NANOSECONDS_IN_MICROSECOND;

    *nanoseconds = take_digits(&at, end, largest / unit) * unit;
    if (at < end && *at == '.') {
        for (at++; unit > 1 && is_digit(at, end); at++) {
            unit /= DECIMAL;
            *nanoseconds += unit * (*at - '0');
        }
    }
    return (size > 0 && at == end) ||
           parse_real(text, size, NANOSECONDS_IN_MICROSECOND, nanoseconds);
}
