#include "stream/format.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/lines.h"
#include "base/protobuf.h"
#include "stream/header.h"
#include "stream/text_format.h"

/* Formats with no magic number are judged by this much of their start. */
#define SAMPLE_SIZE (64 * TP_KIB)

/* Text is given longer to show its first `;` or weight, since one name can fill that. */
#define LONG_SAMPLE_SIZE (2 * TP_MAX_NAME_BYTES)

static const struct {
    const char *description;
    const char *advice;
} formats[TP_FORMAT_COUNT] = {
    [TP_FORMAT_STREAM] = {"a tracepipe stream", "give it to a filter, a sink or tracepipe"},
    [TP_FORMAT_JSON_LINES] = {"JSON", "record-load reads the JSON lines of record-dump"},
    [TP_FORMAT_ART] = {"an ART method trace", "read it with art-tokenize or tracepipe"},
    [TP_FORMAT_PERF] = {"a perf.data recording", "read it with perf-tokenize or tracepipe"},
    [TP_FORMAT_ETM] = {"an ETM recording", "read it with etm-tokenize or tracepipe"},
    [TP_FORMAT_PERFETTO] = {"a Perfetto trace", "read it with perfetto-tokenize or tracepipe"},
    [TP_FORMAT_SIMPLEPERF_PROTO] = {"Android Studio's protobuf export of simpleperf",
                                    "give it to perfetto-tokenize or tracepipe"},
    [TP_FORMAT_PPROF] = {"a pprof profile", "read it with pprof-tokenize or tracepipe"},
    [TP_FORMAT_FOLDED] = {"folded stacks", "read it with folded-tokenize or tracepipe"},
    [TP_FORMAT_BRANCH_LIST] = {"a branch list from simpleperf inject",
                               "branch lists are not supported, so give the perf.data instead"},
    [TP_FORMAT_JITDUMP] = {"a jitdump", "give it to --jitdump, with its recording as the input"},
    [TP_FORMAT_ELF] = {"an ELF file", "give its folder to --symfs, with a recording as the input"},
    [TP_FORMAT_ZIP] = {"a zip archive", "unpack it first"},
    [TP_FORMAT_COMPRESSED] = {"compressed data",
                              "unpack it first; only one layer of gzip or zstd is read"},
    [TP_FORMAT_SQLITE] = {"an SQLite database", "open it with sqlite3"},
    [TP_FORMAT_TRACE_JSON] = {"a trace in Chrome's JSON format",
                              "record it in Perfetto's protobuf format instead"},
    [TP_FORMAT_SYSTRACE] = {"ftrace or atrace text", "record it with perfetto instead"},
    [TP_FORMAT_PPROF_TEXT] = {"a profile in pprof's text format",
                              "convert it with `go tool pprof -proto`"},
    [TP_FORMAT_PPROF_REPORT] = {"a report from pprof", "give the profile that it was made from"},
    [TP_FORMAT_CALLGRIND] = {"a callgrind profile",
                             "it holds no whole stacks, so open it with callgrind_annotate"},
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
    {"\n\030simpleperf:Etm", TP_FORMAT_BRANCH_LIST},
    {"simpleperf:EtmBr", TP_FORMAT_BRANCH_LIST},
    {"DTiJ", TP_FORMAT_JITDUMP},
    {"JiTD", TP_FORMAT_JITDUMP},
    {"\177ELF", TP_FORMAT_ELF},
    {"PK\3\4", TP_FORMAT_ZIP},
    {"\3757zXZ", TP_FORMAT_COMPRESSED},
    {"BZh91AY&SY", TP_FORMAT_COMPRESSED},
    {"\x1f\x8b", TP_FORMAT_COMPRESSED},
    {"SQLite fo", TP_FORMAT_SQLITE},
    {"{\"traceEvents\"", TP_FORMAT_TRACE_JSON},
    {"TRACE:\n", TP_FORMAT_SYSTRACE},
};

enum { LONGEST_MAGIC = 16 };

/* No more than `size`, so that a verdict does not depend on how much one read brought. */
static struct tp_cursor sample_of(struct tp_source *source, size_t size)
{
    struct tp_cursor sample = tp_source_peek(source, size);

    sample.left = TP_MIN(sample.left, size);
    return sample;
}

/* Returns the whole lines before the first byte that is not text; or all, if there is none. */
static struct tp_cursor leading_text(struct tp_cursor sample)
{
    size_t lines_end = 0;

    for (size_t i = 0; i < sample.left; i++) {
        if (sample.next[i] == '\n')
            lines_end = i + 1;
        if (sample.next[i] < ' ' && !isspace(sample.next[i]) && sample.next[i] != '\033')
            return tp_cursor_over(sample.next, lines_end);
    }
    return sample;
}

static struct tp_text_verdict judge_text(struct tp_source *source, size_t size)
{
    struct tp_cursor text = leading_text(sample_of(source, size));

    return tp_judge_text(text, text.left == size);
}

enum { LAST_PPROF_FIELD = 15, LAST_VALUE_TYPE_FIELD = 2, FEWEST_PPROF_FIELDS = 3 };

static bool is_pprof_field(const struct tp_proto_field *field)
{
    return field->number <= LAST_PPROF_FIELD &&
           (field->wire_type == PROTOBUF_C_WIRE_TYPE_VARINT ||
            field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
}

/* In both formats field 1 is a message, and usually comes first. pprof's is a sample type, whose
 * two fields are numbers. Perfetto's is a packet, in which those two fields are messages. */
static bool starts_with_packet(struct tp_cursor sample)
{
    struct tp_proto_field field;

    do {
        if (!tp_next_is(&sample, "\n") || !tp_proto_field_head(&sample, &field))
            return false;
    } while (field.value == 0);

    bool is_whole = field.value <= sample.left;
    struct tp_cursor packet = tp_take_cursor(&sample, TP_MIN(field.value, sample.left));
    struct tp_cursor first = packet;

    if (!tp_proto_field_head(&first, &field) ||
        (field.number <= LAST_VALUE_TYPE_FIELD && field.wire_type == PROTOBUF_C_WIRE_TYPE_VARINT))
        return false;
    while (tp_proto_next_field(&packet, &field))
        continue;
    return !is_whole || !packet.overrun;
}

static enum tp_format protobuf_format(struct tp_cursor sample)
{
    struct tp_proto_field field;
    size_t whole_fields = 0;

    if (starts_with_packet(sample))
        return TP_FORMAT_PERFETTO;
    for (; tp_proto_next_field(&sample, &field); whole_fields++) {
        if (!is_pprof_field(&field))
            return TP_FORMAT_UNKNOWN;
    }
    return whole_fields >= FEWEST_PPROF_FIELDS ? TP_FORMAT_PPROF : TP_FORMAT_UNKNOWN;
}

/* One layout of ART's puts a summary packet first: its type, a u16 size, and the key text. */
static bool starts_with_art_summary(struct tp_cursor sample)
{
    enum { SUMMARY_PACKET = 3 };

    return tp_u8(&sample) == SUMMARY_PACKET && tp_skip(&sample, sizeof(uint16_t)) &&
           tp_next_is(&sample, "*version");
}

/* A magic number that is a word, such as SLOW, can also start the name of a frame. */
static bool starts_a_word(struct tp_cursor sample, const char *magic)
{
    bool is_word = magic[strspn(magic, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '\0';

    sample.left = TP_MIN(sample.left, LONGEST_MAGIC);
    return is_word && sample.left > strlen(magic) && leading_text(sample).left == sample.left;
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

        if ((tp_next_is(&sample, magic) && !starts_a_word(sample, magic)) || cut_stream)
            return signatures[i].format;
    }

    if (starts_with_art_summary(sample))
        return TP_FORMAT_ART;

    sample = sample_of(source, SAMPLE_SIZE);
    if (tp_wide_encoding_of(sample) != NULL)
        return TP_FORMAT_UNKNOWN;

    /* Text with damage further on is still text, and its reader can say where the damage is. */
    struct tp_cursor text = leading_text(sample);
    enum tp_format format = text.left < sample.left ? protobuf_format(sample) : TP_FORMAT_UNKNOWN;

    if (format == TP_FORMAT_UNKNOWN)
        format = judge_text(source, SAMPLE_SIZE).format;
    if (format == TP_FORMAT_UNKNOWN && text.left == SAMPLE_SIZE)
        format = judge_text(source, LONG_SAMPLE_SIZE).format;
    return format;
}

/* Returns the number of the first line that is no folded stack, or 0 if this is not text. */
static size_t telling_line(struct tp_source *source)
{
    struct tp_cursor sample = sample_of(source, SAMPLE_SIZE);

    return leading_text(sample).left < sample.left ? 0 : tp_judge_text(sample, false).odd_line;
}

bool tp_fail_format(struct tp_source *source, const char *wanted, struct tp_error *err)
{
    enum tp_format format = tp_format_of(source);
    const char *name = tp_source_name(source);
    const char *wide_encoding = tp_wide_encoding_of(tp_source_peek(source, LONGEST_MAGIC));

    if (wide_encoding != NULL)
        return tp_fail_in(err, name, "line 1: " TP_WIDE_TEXT_FORMAT, wide_encoding);
    if (format == TP_FORMAT_UNKNOWN && telling_line(source) != 0)
        return tp_fail_in(err, name,
                          "this is not %s; line %zu is text, but no folded stack or JSON row",
                          wanted, telling_line(source));
    if (format == TP_FORMAT_UNKNOWN)
        return tp_fail_in(err, name, "this is not %s", wanted);
    return tp_fail_in(err, name, "this is %s, not %s; %s", formats[format].description, wanted,
                      formats[format].advice);
}
