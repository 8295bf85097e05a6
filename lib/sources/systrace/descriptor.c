#include "base/buffer.h"
#include "catalog/entries.h"
#include "sources/systrace/line.h"

static bool is_page(const struct tp_excerpt *start)
{
    static const char *const signs[] = {"<title>Android System Trace",
                                        "<script class=\"trace-data\""};
    struct tp_buffer copy = {0};
    bool found = false;

    tp_append(&copy, start->text.next, start->text.left);
    for (size_t i = 0; i < TP_COUNT_OF(signs); i++)
        found |= strstr(tp_buffer_string(&copy), signs[i]) != NULL;
    tp_buffer_deinit(&copy);
    return found;
}

/* perf script's lines can look the same, but it calls a tracepoint SYSTEM:EVENT. */
static bool is_event(const char *text)
{
    struct tp_ftrace_line line;

    if (!tp_parse_ftrace_line(text, &line))
        return false;

    const char *end = text + line.event + strcspn(text + line.event, ": ");

    return end[0] == ':' && end[1] == ' ';
}

static enum tp_confidence recognise(const struct tp_excerpt *start)
{
    struct tp_buffer copy = {0};
    size_t events = 0;
    size_t odd = 0;

    for (struct tp_cursor text = start->text, line; tp_take_line(&text, &line);) {
        if (tp_is_blank_or_comment(line))
            continue;
        if (events + odd == 0 && (tp_next_is(&line, "<!") || tp_next_is(&line, "<html")))
            return is_page(start) ? TP_CERTAIN : TP_NOT_THIS;
        copy.size = 0;
        tp_append(&copy, line.next, line.left);
        if (is_event(tp_buffer_string(&copy)))
            events++;
        else
            odd++;
    }
    tp_buffer_deinit(&copy);
    return events > 0 && events >= odd ? TP_CERTAIN : TP_NOT_THIS;
}

const struct tp_format tp_systrace_format = {
    .name = "ftrace, atrace or systrace text",
    .telltales = TP_STRINGS("TRACE:", "# tracer: "),
    .recognise = recognise,
    .tool = "systrace-tokenize",
    .resolving = "frame-intern",
};
