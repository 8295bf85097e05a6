#include <ctype.h>

#include "catalog/entries.h"

static bool starts_object(struct tp_cursor line)
{
    while (line.left > 0 && isspace(line.next[0]))
        tp_skip(&line, 1);
    return tp_next_is(&line, "{\"") || tp_next_is(&line, "{ ") || tp_next_is(&line, "{\t");
}

/* The first line must be an object, or else most lines. The reader names any line that is not. */
static enum tp_confidence recognise(const struct tp_excerpt *start)
{
    size_t objects = 0, stacks = 0, others = 0;

    for (struct tp_cursor text = start->text, line; tp_take_line(&text, &line);) {
        if (tp_is_blank_or_comment(line))
            continue;
        if (tp_take_last_number(&line))
            stacks++;
        else if (!starts_object(line))
            others++;
        else if (objects++ == 0 && stacks + others == 0)
            return TP_PLAUSIBLE;
    }
    return objects >= others && objects > stacks ? TP_PLAUSIBLE : TP_NOT_THIS;
}

/* Like a saved stream, the rows can come from any source and have been through any filters. */
const struct tp_format tp_jsonl_format = {
    .name = "JSON",
    .recognise = recognise,
    .tool = "record-load",
    .advice = "record-load reads the JSON lines of record-dump",
    .decoding = "etm-decode",
    .resolving = "frame-unwind jit-resolve frame-intern frame-symbolize",
    .many_streams = true,
};
