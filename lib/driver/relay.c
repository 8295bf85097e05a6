#include "driver/relay.h"

#include <poll.h>
#include <search.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/platform.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/run.h"
#include "stream/record.h"

#define COPY_SIZE (256 * TP_KIB)

static _Noreturn void fail_and_exit(const struct tp_error *err)
{
    tp_print_error("tracepipe", err);
    _exit(TP_EXIT_FAILED);
}

/* Drops each output whose reader has gone, and returns how many are left. */
static size_t write_to_each(int *outputs, size_t count, struct tp_cursor bytes)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        if (tp_write_all(outputs[i], bytes.next, bytes.left))
            outputs[kept++] = outputs[i];
    }
    return kept;
}

/* A reader that fails reports the reason itself. */
void tp_copy_and_exit(struct tp_cursor start, int input, int *outputs, size_t count)
{
    uint8_t *buffer = tp_alloc(COPY_SIZE, 1);
    struct tp_cursor bytes = start;
    ssize_t got = 1;

    signal(SIGPIPE, SIG_IGN);
    tp_drain_on_interrupt();
    tp_enlarge_pipe(input);
    while (got > 0) {
        count = write_to_each(outputs, count, bytes);
        if (count == 0)
            tp_die_of_signal(SIGPIPE);
        got = tp_read_some(input, buffer, COPY_SIZE);
        bytes = tp_cursor_over(buffer, (size_t)TP_MAX(got, 0));
    }
    if (got < 0) {
        struct tp_error err = {0};

        tp_error_set_errno(&err, "", "cannot read the input");
        fail_and_exit(&err);
    }
    _exit(TP_EXIT_OK);
}

/* Copies the records that have arrived from one of `count` jobs. A stage writes whole records, so
 * the rest of one that has begun is never far behind. */
static void copy_records(struct tp_source *source, size_t job, size_t count,
                         struct tp_buffer *joined)
{
    struct tp_record record = {0};
    struct tp_error err = {0};
    bool is_cut;

    do {
        if (!tp_record_read(&record, source, &is_cut, &err))
            fail_and_exit(&err);

        struct tp_cursor kind = tp_object_bytes(record.kind);
        char *name = tp_format("%.*s", (int)kind.left, (const char *)kind.next);

        tp_record_begin(joined, name, (uint32_t)((record.stream_id - 1) * count + job + 1));
        tp_append(joined, record.encoded_body.next, record.encoded_body.left);
        free(name);
    } while (tp_source_peek(source, 0).left > 0 && joined->size < COPY_SIZE);
    tp_record_deinit(&record);
}

void tp_join_and_exit(const int *inputs, size_t count, int output)
{
    struct pollfd *pipes = tp_alloc(count, sizeof *pipes);
    struct tp_source **sources = tp_alloc(count, sizeof(struct tp_source *));
    struct tp_buffer joined = {0};
    bool has_buffered_records = false;

    for (size_t job = 0; job < count; job++) {
        pipes[job] = (struct pollfd){.fd = inputs[job], .events = POLLIN};
        sources[job] = tp_source_from_fd(inputs[job], "");
    }
    for (size_t open_count = count; open_count > 0;) {
        if (poll(pipes, count, has_buffered_records ? 0 : -1) < 0)
            continue;
        has_buffered_records = false;
        for (size_t job = 0; job < count; job++) {
            if (pipes[job].revents == 0 && tp_source_peek(sources[job], 0).left == 0)
                continue;
            if (tp_source_at_end(sources[job])) {
                pipes[job].fd = -1;
                open_count--;
                continue;
            }
            joined.size = 0;
            copy_records(sources[job], job, count, &joined);
            if (!tp_write_all(output, joined.bytes, joined.size))
                tp_die_of_signal(SIGPIPE);
            has_buffered_records |= tp_source_peek(sources[job], 0).left > 0;
        }
    }
    _exit(TP_EXIT_OK);
}

/* A message is "TOOL: TEXT". Two are the same if their texts are. */
static int compare_messages(const void *left, const void *right)
{
    return strcmp((const char *)left + strcspn(left, ":"),
                  (const char *)right + strcspn(right, ":"));
}

void tp_print_once_and_exit(int input, const char *listing_tool)
{
    FILE *file = fdopen(input, "r");
    struct tp_strings lines = {0};
    void *seen = NULL;
    char *line = NULL;

    signal(SIGINT, SIG_IGN);
    for (size_t size = 0; file != NULL && getline(&line, &size, file) > 0; line = NULL, size = 0) {
        if (listing_tool != NULL && tp_starts_with(line, listing_tool) &&
            strstr(line, ": warning: ") != NULL)
            tsearch(line, &seen, compare_messages);
        else
            TP_PUSH(&lines, line);
    }
    for (size_t i = 0; i < lines.count; i++) {
        if (tfind(lines.items[i], &seen, compare_messages) == NULL)
            tp_print_to_stderr(lines.items[i]);
        tsearch(lines.items[i], &seen, compare_messages);
    }
    _exit(TP_EXIT_OK);
}
