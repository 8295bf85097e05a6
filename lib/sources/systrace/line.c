#include "sources/systrace/line.h"

#include "sources/common/trace_text.h"

/* Returns where the run of `characters` that ends at `end` starts. */
static const char *back_over(const char *text, const char *end, const char *characters)
{
    while (end > text && strchr(characters, end[-1]) != NULL)
        end--;
    return end;
}

static bool read_task(const char *text, const char *bracket, struct tp_ftrace_line *line)
{
    const char *end = back_over(text, bracket, " \t");

    line->pid = 0;
    if (end > text && end[-1] == ')') {
        const char *tgid = back_over(text, end - 1, "0123456789- ");

        if (tgid == text || tgid[-1] != '(')
            return false;
        tp_scan_id(tgid + tp_count_blanks(tgid), &line->pid); /* dashes stand for unknown */
        line->pid = TP_MAX(line->pid, 0);
        end = back_over(text, tgid - 1, " \t");
    }

    const char *tid = back_over(text, end, "0123456789");
    const char *task = text + tp_count_blanks(text);

    if (tid <= task || tid[-1] != '-' || tp_scan_id(tid, &line->tid) == 0)
        return false;
    line->task = tp_cursor_over(task, (size_t)(tid - 1 - task));
    return true;
}

/* Returns what follows the time and its colon, or NULL. */
static const char *read_time(const char *text, int64_t *time)
{
    text += tp_count_blanks(text);

    size_t size = tp_scan_seconds(text, time);

    return size != 0 && text[size] == ':' ? text + size + 1 : NULL;
}

bool tp_parse_ftrace_line(const char *text, struct tp_ftrace_line *line)
{
    for (const char *open = strchr(text, '['); open != NULL; open = strchr(open + 1, '[')) {
        size_t digits = tp_is_digit(open[1]) ? tp_scan_id(open + 1, &line->cpu) : 0;

        if (digits == 0 || open[1 + digits] != ']' || !read_task(text, open, line))
            continue;

        const char *flags = open + 1 + digits + 1;

        flags += tp_count_blanks(flags);

        const char *event = read_time(flags, &line->time);

        if (event == NULL)
            event = read_time(flags + strcspn(flags, " \t"), &line->time);
        if (event == NULL)
            continue;
        line->event = (size_t)(event - text) + tp_count_blanks(event);
        return true;
    }
    return false;
}
