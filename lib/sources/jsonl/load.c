/* Reads the lines, and handles `header` and `end` rows. load_rows.c writes all other rows. */
#include "sources/jsonl/load.h"

#include <inttypes.h>
#include <strings.h>

#include "base/lines.h"
#include "base/text.h"
#include "catalog/recognise.h"
#include "sources/jsonl/loader.h"
#include "stream/control.h"

struct loaded_stream {
    uint64_t number;
    bool has_header;
    struct tp_loader loader;
};

struct loading {
    struct tp_input *input;
    TP_VEC(struct loaded_stream *) open;
    bool has_rows;
    struct tp_buffer kind;
    struct tp_arena line;
};

static struct loaded_stream *open_stream(struct loading *loading, uint64_t number,
                                         const struct tp_header *header)
{
    struct loaded_stream *stream = TP_NEW(struct loaded_stream);

    stream->number = number;
    stream->loader.losses = &loading->input->losses;
    stream->loader.out = tp_writer_open(loading->input->channel, header);
    TP_PUSH(&loading->open, stream);
    return stream;
}

/* Takes the stream off the list, and returns its writer. */
static struct tp_writer *release_stream(struct loading *loading, size_t index)
{
    struct loaded_stream *stream = loading->open.items[index];
    struct tp_writer *out = stream->loader.out;

    loading->open.items[index] = loading->open.items[--loading->open.count];
    tp_loader_deinit(&stream->loader);
    free(stream);
    return out;
}

static bool close_stream(struct loading *loading, size_t index,
                         const struct tp_loss_counters *counters, struct tp_error *err)
{
    struct tp_loader *loader = &loading->open.items[index]->loader;

    tp_write_loose_slices(loader);
    if (!tp_writer_check_names(loader->out, err))
        return false;
    tp_writer_close(release_stream(loading, index), counters, NULL);
    return true;
}

static uint64_t version_part(const struct tp_json *version, size_t index)
{
    return index < tp_json_length(version) ? (uint64_t)tp_json_integer(&version->items[index]) : 0;
}

static bool load_header(struct loading *loading, uint64_t number, const struct tp_json *object,
                        struct tp_error *err)
{
    const struct tp_json *version = tp_json_get(object, "version");
    const struct tp_json *given_labels = tp_json_get(object, "labels");
    const struct tp_texts *added_labels = &loading->input->labels;
    uint64_t origin = 0;

    if (!tp_json_number(object, "origin", &origin, err) ||
        !tp_check_version(version_part(version, 0), version_part(version, 1), err))
        return false;

    TP_VEC(const char *) labels = {0};
    for (size_t i = 0; i < tp_json_length(given_labels); i++)
        TP_PUSH(&labels, tp_json_string(&given_labels->items[i]));
    for (size_t i = 0; i < added_labels->count; i++)
        TP_PUSH(&labels, added_labels->items[i]);

    struct tp_header header = {
        .source = tp_json_text(object, "source"),
        .input = tp_json_text(object, "input"),
        .clock = tp_json_text(object, "clock"),
        .origin = (int64_t)origin,
        .order = tp_order_named(tp_json_text(object, "order")),
        .labels = {labels.items, labels.count},
    };
    open_stream(loading, number, &header)->has_header = true;
    free(labels.items);
    return true;
}

static bool load_end(struct loading *loading, size_t index, const struct tp_json *object,
                     struct tp_error *err)
{
    const struct tp_json *losses = tp_json_get(object, "losses");
    struct tp_loss_counters counters = {0};

    if (tp_json_get(object, "status") != NULL && !tp_equal(tp_json_text(object, "status"), "ok"))
        return tp_fail(err, "an earlier stage failed: %s", tp_json_text(object, "error"));
    if (tp_json_length(losses) > TP_MAX_LOSS_COUNTERS)
        return tp_fail(err, "there are more than the limit of %d loss counters",
                       TP_MAX_LOSS_COUNTERS);
    for (size_t i = 0; i < tp_json_length(losses); i++) {
        const struct tp_json *loss = &losses->items[i];
        bool has_template = tp_json_is(tp_json_get(loss, "template"), TP_JSON_STRING);
        struct tp_loss_counter counter = {
            .stage = tp_json_text(loss, "stage"),
            .cause.name = tp_json_text(loss, "name"),
            .cause.severity =
                tp_equal(tp_json_text(loss, "severity"), "note") ? TP_NOTE : TP_WARNING,
            .cause.message = tp_json_text(loss, has_template ? "template" : "message"),
            .cause.uncounted = tp_json_integer(tp_json_get(loss, "uncounted")),
            .detail = tp_json_text(loss, "detail"),
            .count = (uint64_t)tp_json_integer(tp_json_get(loss, "count")),
            .total = (uint64_t)tp_json_integer(tp_json_get(loss, "total")),
        };

        tp_loss_counters_add(&counters, &counter);
    }

    bool ok = close_stream(loading, index, &counters, err);

    tp_loss_counters_deinit(&counters);
    return ok;
}

static bool fail_as_cut(const struct loaded_stream *stream, struct tp_error *err)
{
    return tp_fail(err,
                   "stream %" PRIu64 " has a header but no end row, so it was cut; keep the end "
                   "row, or drop the header too",
                   stream->number);
}

/* A built-in kind may be typed in either case, or with spaces around it. */
static const char *kind_of(struct loading *loading, const struct tp_json *object)
{
    loading->kind.size = 0;
    tp_append_string(&loading->kind, tp_json_text(object, "kind"));

    const char *typed = tp_trim(tp_buffer_string(&loading->kind));
    for (size_t kind = 0; kind < TP_KIND_COUNT; kind++) {
        if (strcasecmp(typed, tp_schemas[kind].name) == 0)
            return tp_schemas[kind].name;
    }
    return typed;
}

static bool load_object(struct loading *loading, struct tp_json *object, struct tp_error *err)
{
    const char *kind = kind_of(loading, object);
    uint64_t number = 1;
    size_t index = 0;

    if (!tp_json_number(object, "stream", &number, err))
        return false;
    while (index < loading->open.count && loading->open.items[index]->number != number)
        index++;
    if (index == TP_MAX_OPEN_STREAMS)
        return tp_fail(err, "more than the limit of %d streams are open", TP_MAX_OPEN_STREAMS);

    if (tp_equal(kind, "header")) {
        if (index < loading->open.count && loading->open.items[index]->has_header)
            return fail_as_cut(loading->open.items[index], err);
        if (index < loading->open.count && !close_stream(loading, index, NULL, err))
            return false;
        return load_header(loading, number, object, err);
    }
    if (index == loading->open.count) {
        const struct tp_input *input = loading->input;

        open_stream(loading, number,
                    &(struct tp_header){.source = "json",
                                        .input = input->name,
                                        .clock = "unknown",
                                        .order = TP_ORDER_THREAD,
                                        .labels = input->labels});
    }
    if (tp_equal(kind, "end"))
        return load_end(loading, index, object, err);

    struct tp_loader *loader = &loading->open.items[index]->loader;
    bool ok = tp_equal(kind, "schema") ? tp_load_schema(loader, object, err)
                                       : tp_load_row(loader, kind, object, err);

    if (ok && tp_writer_is_crowded(loader->out))
        tp_writer_flush(loader->out);
    return ok;
}

static bool load_line(struct loading *loading, const char *line, struct tp_error *err)
{
    struct tp_error fault = {0};

    tp_arena_reset(&loading->line);
    loading->has_rows = true;

    struct tp_json *object = tp_json_parse(line, &loading->line, &fault);
    if (object == NULL)
        return tp_fail(err, "not one JSON object on one line: %s", fault.cause);
    if (object->type != TP_JSON_OBJECT)
        return tp_fail(err, "not one JSON object on one line");
    return load_object(loading, object, err);
}

static bool load_lines(struct loading *loading, struct tp_lines *lines, struct tp_error *err)
{
    char *line;

    while ((line = tp_next_line(lines, err)) != NULL) {
        line = tp_trim(line);
        if (line[0] != '\0' && !load_line(loading, line, err))
            return tp_fail_on_line(lines, err, "%s", err->cause);
    }
    if (lines->failed || !tp_source_finish(lines->source, NULL, err))
        return false;
    if (!loading->has_rows)
        return tp_fail(err, "the input has no rows");
    for (size_t i = 0; i < loading->open.count; i++) {
        if (loading->open.items[i]->has_header)
            return fail_as_cut(loading->open.items[i], err);
    }
    while (loading->open.count > 0) {
        if (!close_stream(loading, loading->open.count - 1, NULL, err))
            return false;
    }
    return true;
}

bool tp_load_json_lines(struct tp_input *input, struct tp_error *err)
{
    const struct tp_format *format = tp_format_of(input->source);

    if (format != &tp_jsonl_format && format != NULL)
        return tp_fail_format(input->source, "JSON lines", err);

    struct loading loading = {.input = input};
    struct tp_lines lines = {.source = input->source};
    bool ok = load_lines(&loading, &lines, err);

    /* After a failure the tool ends one stream with the cause, and the others end here. */
    while (loading.open.count > 1)
        tp_writer_close(release_stream(&loading, 0), NULL, err->cause);
    if (loading.open.count == 1)
        input->out = release_stream(&loading, 0);
    free(loading.open.items);
    tp_buffer_deinit(&loading.kind);
    tp_arena_deinit(&loading.line);
    tp_lines_deinit(&lines);
    return ok;
}
