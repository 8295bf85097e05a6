#include "driver/inputs.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "catalog/recognise.h"
#include "cli/run.h"
#include "sources/perf/recognise.h"
#include "stream/record.h"
#include "stream/writer.h"

#define WANTED "a trace, profile or stream that tracepipe knows"

/* Every format can be recognised from this much, even if it is compressed. */
#define ENOUGH_TO_RECOGNISE (256 * TP_KIB)

enum { PAUSE_MS = 100 };

static bool recognise_source(struct tp_driver_input *input, struct tp_source *source,
                             struct tp_error *err)
{
    if (tp_source_at_end(source))
        return tp_source_finish(source, NULL, err) && tp_fail(err, "the input is empty");

    const struct tp_format *format = tp_format_of(source);

    if (format == NULL || !tp_is_readable(format))
        return tp_fail_format(source, WANTED, err);
    input->format = format == &tp_perf_format ? tp_perf_variant(source) : format;
    return true;
}

static struct tp_source *source_over(const struct tp_buffer *bytes)
{
    return tp_source_from_memory(bytes->bytes, bytes->size, SIZE_MAX);
}

/* A live recorder writes its header at once and the rest slowly, so do not wait for that. */
static bool has_paused_after_header(const struct tp_driver_input *input)
{
    struct tp_source *source = source_over(&input->start);
    const struct tp_format *format = tp_format_of(source);
    struct pollfd more = {.fd = input->pipe, .events = POLLIN};

    tp_source_close(source);
    return format != NULL && format->is_recorded_live && poll(&more, 1, PAUSE_MS) == 0;
}

static bool read_start(struct tp_driver_input *input, struct tp_error *err)
{
    struct tp_buffer *start = &input->start;

    while (start->size < ENOUGH_TO_RECOGNISE && !has_paused_after_header(input)) {
        size_t room = ENOUGH_TO_RECOGNISE - start->size;
        ssize_t got = tp_read_some(input->pipe, tp_buffer_extend(start, room), room);

        start->size -= room - (size_t)TP_MAX(got, 0);
        if (got == 0)
            break;
        if (got < 0)
            return tp_fail_errno(err, "", "cannot read");
    }
    return true;
}

static struct tp_source *open_pipe(struct tp_driver_input *input, struct tp_error *err)
{
    bool is_stdin = tp_equal(input->path, "-");

    input->pipe = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(input->path, O_RDONLY | O_CLOEXEC);
    if (input->pipe < 0) {
        tp_error_set_errno(err, "", "cannot open");
        return NULL;
    }
    tp_drain_on_interrupt();
    return read_start(input, err) ? source_over(&input->start) : NULL;
}

/* Tells whether a path is a folder that holds this file, or is the file itself. */
static bool leads_to_index(const char *path, bool is_folder, const char *index_file)
{
    if (!is_folder)
        return tp_equal(tp_base_name(path), index_file);

    char *index = tp_format("%s/%s", path, index_file);
    bool found = access(index, F_OK) == 0;

    free(index);
    return found;
}

static bool recognise(struct tp_driver_input *input, struct tp_error *err)
{
    const char *path = input->path;
    struct stat status;

    if (!tp_stat_input(path, &status))
        return tp_fail_errno(err, "", "cannot open");
    for (const struct tp_format *const *format = tp_formats; *format != NULL; format++) {
        const char *index_file = (*format)->index_file;

        if (index_file != NULL && leads_to_index(path, S_ISDIR(status.st_mode), index_file)) {
            input->format = *format;
            return tp_is_readable(*format) ||
                   tp_fail(err, "this is %s; %s", (*format)->name, (*format)->advice);
        }
    }
    if (S_ISDIR(status.st_mode))
        return tp_fail(err, "is a directory, and not a trace snapshot; name the files in it");

    struct tp_source *source =
        S_ISREG(status.st_mode) ? tp_source_open(path, err) : open_pipe(input, err);
    bool ok = source != NULL && recognise_source(input, source, err);

    tp_source_close(source);
    return ok;
}

bool tp_recognise_input(struct tp_driver_input *input, const char *path, struct tp_error *err)
{
    *input = (struct tp_driver_input){.path = path, .pipe = -1};
    if (recognise(input, err))
        return true;
    err->file[0] = '\0'; /* the start of a pipe is read as nameless memory */
    tp_error_in(err, tp_equal(path, "-") ? "stdin" : path);
    return false;
}

void tp_driver_input_deinit(struct tp_driver_input *input)
{
    if (input->pipe >= 0)
        close(input->pipe);
    tp_buffer_deinit(&input->start);
}

/* Saved streams */

/* The work that is left in a saved stream. Each value includes the work of those before it. */
enum work { NAMING, RESOLVING, DECODING };

static const struct tp_format shorter_routes[DECODING] = {
    [NAMING] = {.resolving = "frame-intern frame-symbolize", .many_streams = true},
    [RESOLVING] = {.resolving = "frame-unwind jit-resolve frame-intern frame-symbolize",
                   .many_streams = true},
};

/* Returns the more of `most` and what the file needs. Damage just ends the search, because the
 * first stage will report it. */
static enum work work_left_in(const char *path, enum work most)
{
    struct tp_error err = {0};
    struct tp_source *source = tp_source_open(path, &err);
    struct tp_record record = {0};
    bool is_cut;

    while (source != NULL && most != DECODING && !tp_source_at_end(source) &&
           tp_record_read(&record, source, &is_cut, &err)) {
        for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
            enum tp_pending pending = tp_traits[kind].pending;

            if (pending >= TP_PENDING_RESOLVING && tp_object_is(record.kind, tp_schemas[kind].name))
                most = pending == TP_PENDING_DECODING ? DECODING : RESOLVING;
        }
    }
    tp_record_deinit(&record);
    tp_source_close(source);
    return most;
}

static bool is_saved(const struct tp_driver_input *input)
{
    return input->format == &tp_stream_format && input->pipe < 0;
}

void tp_shorten_saved_routes(struct tp_driver_input *inputs, size_t count)
{
    enum work most = NAMING;

    for (size_t i = 0; i < count && most != DECODING; i++) {
        if (is_saved(&inputs[i]))
            most = work_left_in(inputs[i].path, most);
    }
    for (size_t i = 0; i < count && most != DECODING; i++) {
        if (is_saved(&inputs[i]))
            inputs[i].format = &shorter_routes[most];
    }
}

bool tp_write_failed_inputs(int fd, const struct tp_failed_input *inputs, size_t count)
{
    struct tp_channel *channel = tp_channel_create(fd, "");
    struct tp_error err = {0};

    for (size_t i = 0; i < count; i++)
        tp_writer_close(tp_writer_open(channel, &(struct tp_header){.input = inputs[i].path}), NULL,
                        inputs[i].failure);
    tp_channel_finish(channel);

    bool ok = tp_channel_check(channel, &err);
    tp_channel_destroy(channel);
    return ok;
}
