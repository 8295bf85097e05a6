#include "base/buffer.h"
#include "base/text.h"
#include "catalog/entries.h"
#include "sources/common/trace_text.h"
#include "sources/perf_script/header.h"

static bool is_frame(const char *line)
{
    uint64_t address;

    return tp_is_blank(line[0]) && tp_scan_script_address(line + tp_count_blanks(line), &address);
}

static bool is_sample(const char *line, bool is_whole)
{
    struct tp_script_header header = tp_parse_script_header(line);
    const char *rest = line + header.rest;

    /* Any line can pass for an event's name if it is cut after a colon. */
    if (!is_whole && !header.has_time && rest[0] == '\0')
        return false;

    /* Many logs also start with a time and a colon, so that alone is not enough. */
    return tp_is_sample_header(&header, line) &&
           (header.event.left > 0 || header.has_period || rest[0] == '\0' ||
            tp_find_script_address(rest) != NULL || strstr(rest, "PERF_RECORD_") != NULL);
}

/* A header with only a name, a source line and a tracepoint's field count neither for nor
 * against. */
static enum tp_confidence recognise(const struct tp_excerpt *start)
{
    struct tp_buffer copy = {0};
    size_t samples = 0;
    size_t frames = 0;
    size_t odd = 0;
    bool follows_odd = false;

    for (struct tp_cursor text = start->text, bytes; tp_take_line(&text, &bytes);) {
        if (tp_is_blank_or_comment(bytes))
            continue;
        copy.size = 0;
        tp_append(&copy, bytes.next, bytes.left);

        const char *line = tp_buffer_string(&copy);
        bool is_whole = text.next[-1] == '\n'; /* the last line may have been cut */
        size_t odd_before = odd;

        if (is_frame(line) && (line[0] == '\t' || (samples > 0 && !is_sample(line, is_whole)))) {
            frames++;
            odd -= follows_odd;
        } else if (is_sample(line, is_whole)) {
            samples++;
        } else if (!tp_is_blank(line[0]) || samples + frames == 0) {
            odd += is_whole;
        }
        follows_odd = odd > odd_before;
    }
    tp_buffer_deinit(&copy);
    return samples + frames > odd ? TP_LIKELY : TP_NOT_THIS;
}

const struct tp_format tp_perf_script_format = {
    .name = "the text of perf script",
    .telltales = TP_STRINGS("# captured on"),
    .recognise = recognise,
    .tool = "perf-script-tokenize",
    .resolving = "frame-intern frame-symbolize",
};
