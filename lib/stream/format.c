#include "stream/format.h"

#include <ctype.h>

#include "base/limits.h"
#include "stream/header.h"

/* Formats with no magic number are judged by this much of their start. */
#define SAMPLE_SIZE (64 * TP_KIB)
#define UTF8_MARK "\xef\xbb\xbf"

static const struct {
    const char *description;
    const char *advice;
} formats[TP_FORMAT_COUNT] = {
    [TP_FORMAT_STREAM] = {"a tracepipe stream", "give it to a filter, a sink or tracepipe"},
    [TP_FORMAT_JSON_LINES] = {"JSON", "record-load reads the JSON lines of record-dump"},
    [TP_FORMAT_ART] = {"an ART method trace", "read it with art-tokenize or tracepipe"},
    [TP_FORMAT_PERF] = {"a perf.data recording", "read it with perf-tokenize or tracepipe"},
    [TP_FORMAT_PERFETTO] = {"a Perfetto trace", "read it with perfetto-tokenize or tracepipe"},
    [TP_FORMAT_SIMPLEPERF_PROTO] = {"Android Studio's protobuf export of simpleperf",
                                    "give it to perfetto-tokenize or tracepipe"},
    [TP_FORMAT_PPROF] = {"a pprof profile", "read it with pprof-tokenize or tracepipe"},
    [TP_FORMAT_FOLDED] = {"folded stacks", "read it with folded-tokenize or tracepipe"},
    [TP_FORMAT_JITDUMP] = {"a jitdump", "give it to --jitdump, with its recording as the input"},
    [TP_FORMAT_ELF] = {"an ELF file", "give its folder to --symfs, with a recording as the input"},
    [TP_FORMAT_ZIP] = {"a zip archive", "unpack it first"},
    [TP_FORMAT_SQLITE] = {"an SQLite database", "open it with sqlite3"},
};

static const struct {
    const char *magic;
    enum tp_format format;
} signatures[] = {
    {TP_STREAM_MAGIC, TP_FORMAT_STREAM},
    {"*version", TP_FORMAT_ART},
    {"SLOW", TP_FORMAT_ART},
    {"PERFILE2", TP_FORMAT_PERF},
    {"2ELIFREP", TP_FORMAT_PERF},
    {"PERFFILE", TP_FORMAT_PERF},
    {"SIMPLEPERF", TP_FORMAT_SIMPLEPERF_PROTO},
    {"DTiJ", TP_FORMAT_JITDUMP},
    {"JiTD", TP_FORMAT_JITDUMP},
    {"\177ELF", TP_FORMAT_ELF},
    {"PK\3\4", TP_FORMAT_ZIP},
    {"SQLite fo", TP_FORMAT_SQLITE},
};

enum { LONGEST_MAGIC = 11 };

static bool is_text(struct tp_cursor sample)
{
    for (size_t i = 0; i < sample.left; i++) {
        if (sample.next[i] < ' ' && !isspace(sample.next[i]) && sample.next[i] != '\033')
            return false;
    }
    return true;
}

/* Folded stacks end each line in a number, after white space. */
static bool ends_in_weight(struct tp_cursor line)
{
    size_t end = line.left;

    while (end > 0 && isspace(line.next[end - 1]))
        end--;

    size_t start = end;
    while (start > 0 && (isdigit(line.next[start - 1]) || line.next[start - 1] == '.'))
        start--;
    return start < end && start > 0 && isspace(line.next[start - 1]);
}

static enum tp_format text_format(struct tp_cursor sample)
{
    if (tp_next_is(&sample, UTF8_MARK))
        tp_skip(&sample, strlen(UTF8_MARK));
    while (sample.left > 0 && isspace(sample.next[0]))
        tp_skip(&sample, 1);
    if (tp_next_is(&sample, "{\"") || tp_next_is(&sample, "{ "))
        return TP_FORMAT_JSON_LINES;

    const uint8_t *newline = memchr(sample.next, '\n', sample.left);
    if (newline != NULL)
        sample.left = (size_t)(newline - sample.next);
    else if (sample.left > SAMPLE_SIZE / 2) /* one very deep stack */
        return memchr(sample.next, ';', sample.left) != NULL ? TP_FORMAT_FOLDED : TP_FORMAT_UNKNOWN;
    return ends_in_weight(sample) ? TP_FORMAT_FOLDED : TP_FORMAT_UNKNOWN;
}

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, LAST_PPROF_FIELD = 15 };

/* Both are protobuf messages. A Perfetto trace has only field 1, its packets; a pprof profile soon
 * has others, and no field above 15. */
static enum tp_format protobuf_format(struct tp_cursor sample)
{
    bool starts_with_packet = tp_next_is(&sample, "\n");
    bool only_packets = true;
    size_t whole_fields = 0;

    while (sample.left > 0 && !sample.overrun) {
        uint64_t tag = tp_uleb(&sample);
        uint64_t field = tag >> 3;
        uint64_t wire = tag & 7;
        uint64_t value = tp_uleb(&sample);

        if (sample.overrun)
            break;
        if (field == 0 || field > LAST_PPROF_FIELD || (wire != WIRE_VARINT && wire != WIRE_BYTES))
            return only_packets && whole_fields > 1 ? TP_FORMAT_PERFETTO : TP_FORMAT_UNKNOWN;
        only_packets &= field == 1 && wire == WIRE_BYTES;
        if (wire == WIRE_VARINT || tp_skip(&sample, value))
            whole_fields++;
    }
    if (only_packets)
        return starts_with_packet ? TP_FORMAT_PERFETTO : TP_FORMAT_UNKNOWN;
    return whole_fields > 1 ? TP_FORMAT_PPROF : TP_FORMAT_UNKNOWN;
}

enum tp_format tp_format_of(struct tp_source *source)
{
    struct tp_cursor sample = tp_source_peek(source, LONGEST_MAGIC);

    if (sample.left == 0)
        return TP_FORMAT_UNKNOWN;
    for (size_t i = 0; i < TP_COUNT_OF(signatures); i++) {
        const char *magic = signatures[i].magic;
        bool cut_stream = signatures[i].format == TP_FORMAT_STREAM && sample.left < strlen(magic) &&
                          memcmp(sample.next, magic, sample.left) == 0;

        if (tp_next_is(&sample, magic) || cut_stream)
            return signatures[i].format;
    }

    sample = tp_source_peek(source, SAMPLE_SIZE);
    sample.left = TP_MIN(sample.left, SAMPLE_SIZE);
    return is_text(sample) ? text_format(sample) : protobuf_format(sample);
}

bool tp_fail_format(struct tp_source *source, const char *wanted, struct tp_error *err)
{
    enum tp_format format = tp_format_of(source);
    const char *name = tp_source_name(source);

    if (format == TP_FORMAT_UNKNOWN)
        return tp_fail_in(err, name, "this is not %s", wanted);
    return tp_fail_in(err, name, "this is %s, not %s; %s", formats[format].description, wanted,
                      formats[format].advice);
}
