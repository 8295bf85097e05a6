#include "sources/folded/tokenize.h"

#include <inttypes.h>

#include "base/text.h"
#include "catalog/recognise.h"
#include "sources/common/named_stacks.h"
#include "sources/folded/columns.h"
#include "sources/folded/sums.h"

static const struct tp_cause bad_line = {
    .name = "folded_bad_line",
    .severity = TP_WARNING,
    .message = "{#line} {does|do} not end in a weight, and {was|were} skipped ({detail}).",
};

struct reader {
    struct tp_input *input;
    struct tp_lines lines;
    struct tp_folded_options options;
    struct tp_writer *out;    /* NULL until the first stack */
    struct tp_interner names; /* a name's id is that of its frame */
    struct tp_children callsites;
    struct tp_folded_sums sums;
    uint64_t first_bad_line;
};

/* The suffixes stay in the names, so that stack-fold gives back the lines that were read. */
static enum tp_frame_type type_of(const char *name)
{
    static const struct {
        const char *mark;
        enum tp_frame_type type;
    } marks[] = {
        {"_[k]", TP_FRAME_KERNEL}, {"_[j]", TP_FRAME_JIT},     {"_[i]", TP_FRAME_JIT},
        {"_[1]", TP_FRAME_JIT},    {"_[0]", TP_FRAME_MANAGED},
    };

    for (size_t i = 0; i < TP_COUNT_OF(marks); i++)
        if (tp_ends_with(name, marks[i].mark))
            return marks[i].type;
    return TP_FRAME_NATIVE;
}

static uint32_t frame_named(struct reader *reader, const char *name, size_t size)
{
    size_t known = reader->names.keys.count;
    uint32_t id = tp_intern(&reader->names, name, size);

    if (id > known) {
        const char *whole = tp_interned(&reader->names, id);

        tp_define_frame(reader->out, &(struct tp_frame){.name = whole, .type = type_of(whole)});
    }
    return id;
}

static bool add_stack(struct reader *reader, const char *stack, struct tp_folded_weight weight,
                      struct tp_error *err)
{
    uint32_t callsite = 0;

    if (reader->out == NULL)
        reader->out = tp_input_begin(reader->input, (struct tp_header){.source = "folded"});
    for (size_t depth = 0; *stack != '\0'; depth++) {
        size_t size = strcspn(stack, ";");

        if (depth == TP_MAX_STACK_DEPTH)
            return tp_fail_on_line(&reader->lines, err, TP_DEEP_STACK_TEXT);
        if (size > TP_MAX_NAME_BYTES)
            return tp_fail_on_line(&reader->lines, err, TP_LONG_NAME_TEXT);
        callsite = tp_callsite_below(&reader->callsites, callsite, frame_named(reader, stack, size),
                                     reader->out);
        stack += size + (stack[size] == ';');
    }
    return tp_add_folded_weight(&reader->sums, callsite, weight) ||
           tp_fail_on_line(&reader->lines, err, "the stack's weight does not fit in 64 bits");
}

static bool read_line(struct reader *reader, char *text, struct tp_error *err)
{
    if (tp_may_hide_a_line(text))
        return tp_fail_on_line(&reader->lines, err, "it ends in CR alone; save it with LF or CRLF");

    struct tp_folded_line line = tp_split_folded_line(text);

    if (line.type == TP_LINE_LOCAL_NUMBER)
        return tp_fail_on_line(&reader->lines, err, "the weight %s has a comma; write it as 1234.5",
                               line.word);
    if (line.type == TP_LINE_STACK && reader->options.columns == 2 &&
        tp_split_folded_line(text).type != TP_LINE_STACK)
        return tp_fail_on_line(&reader->lines, err,
                               "it has one weight, not two; --columns 1 reads the number before a "
                               "weight as part of a name");
    if (line.type == TP_LINE_STACK)
        return add_stack(reader, line.stack, line.weight, err);
    if (line.type == TP_LINE_ODD) {
        if (reader->first_bad_line == 0)
            reader->first_bad_line = reader->lines.number;
        tp_lose_because(&reader->input->losses, &bad_line, 1, "first on line %" PRIu64,
                        reader->lines.number);
    }
    return true;
}

static bool read_lines(struct reader *reader, bool looks_folded, struct tp_error *err)
{
    for (char *line; (line = tp_next_line(&reader->lines, err)) != NULL;)
        if (!read_line(reader, line, err))
            return false;
    if (reader->lines.failed)
        return false;
    tp_loss_out_of(&reader->input->losses, &bad_line, reader->lines.number);
    if (reader->out == NULL)
        return tp_fail(err, "not folded stacks: no line is of the form `main;work 12`");
    if (!looks_folded && reader->first_bad_line != 0)
        return tp_fail(err,
                       "not folded stacks: too many lines, such as line %" PRIu64
                       ", are not of the form `main;work 12`",
                       reader->first_bad_line);
    return tp_write_folded_sums(&reader->sums, reader->options.scale, reader->out,
                                &reader->input->losses, err);
}

bool tp_folded_tokenize(struct tp_input *input, struct tp_folded_options options,
                        struct tp_error *err)
{
    const struct tp_format *format = tp_format_of(input->source);

    if (format != &tp_folded_format && format != NULL)
        return tp_fail_format(input->source, "folded stacks", err);
    if (options.columns == 0 && !tp_count_folded_columns(input, &options.columns, err))
        return false;

    struct reader reader = {
        .input = input,
        .lines = {.source = input->source, .keeps_returns = true},
        .options = options,
    };
    bool ok = read_lines(&reader, format == &tp_folded_format, err);

    tp_lines_deinit(&reader.lines);
    tp_interner_deinit(&reader.names);
    tp_children_deinit(&reader.callsites);
    tp_folded_sums_deinit(&reader.sums);
    return ok;
}
