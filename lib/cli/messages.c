#include "cli/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "stream/warning.h"

#define CLEAR_LINE "\r\033[K"

enum { FIRST_PROGRESS_MS = 500, PROGRESS_INTERVAL_MS = 200, SHOWN_NAME_BYTES = 40 };

static bool progress_is_shown;

bool tp_print_to_stderr(const char *text)
{
    return tp_write_all(STDERR_FILENO, text, strlen(text));
}

bool tp_shares_terminal(int fd)
{
    return isatty(fd) && isatty(STDERR_FILENO);
}

static void print_and_free(struct tp_buffer *text)
{
    tp_print_to_stderr(tp_buffer_string(text));
    tp_buffer_deinit(text);
}

static struct tp_buffer start_message(const char *tool, const char *file)
{
    struct tp_buffer text = {0};

    tp_clear_progress();
    tp_append_format(&text, "%s: ", tool);
    if (file[0] != '\0') {
        tp_append_printable(&text, file);
        tp_append_string(&text, ": ");
    }
    return text;
}

void tp_print_error(const char *tool, const struct tp_error *err)
{
    struct tp_buffer text = start_message(tool, err->file);

    if (err->has_offset)
        tp_append_format(&text, "byte %" PRIu64 ": ", err->offset);
    tp_append_printable(&text, err->cause);
    tp_append_byte(&text, '\n');
    print_and_free(&text);
}

void tp_print_warning(const char *tool, const char *file, const char *label,
                      const struct tp_loss_counter *counter)
{
    struct tp_buffer text = start_message(tool, file);

    tp_append_format(&text, "%s: ", label);
    tp_append_warning(&text, counter);
    tp_append_byte(&text, '\n');
    print_and_free(&text);
}

static bool progress_is_due(void)
{
    static int64_t due_ms;
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);

    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (due_ms == 0)
        due_ms = isatty(STDERR_FILENO) ? now_ms + FIRST_PROGRESS_MS : INT64_MAX;
    if (now_ms < due_ms)
        return false;
    due_ms = now_ms + PROGRESS_INTERVAL_MS;
    return true;
}

void tp_show_progress(const char *tool, const struct tp_source *source)
{
    if (!progress_is_due())
        return;

    char name[SHOWN_NAME_BYTES + 1];
    double share = tp_source_progress(source);
    struct tp_buffer text = {0};

    snprintf(name, sizeof name, "%s", tp_base_name(tp_source_name(source)));
    tp_append_format(&text, CLEAR_LINE "%s: ", tool);
    tp_append_printable(&text, name);
    tp_append_format(&text, ": %" PRIu64 " MiB", tp_source_offset(source) / TP_MIB);
    if (share >= 0)
        tp_append_format(&text, ", %.0f%%", share * 100);
    print_and_free(&text);
    progress_is_shown = true;
}

void tp_clear_progress(void)
{
    if (progress_is_shown)
        tp_print_to_stderr(CLEAR_LINE);
    progress_is_shown = false;
}
