#include "base/text.h"
#include "cli/tool.h"
#include "sinks/jsonl/dump.h"

static const struct tp_cause unknown_field = {
    .name = "unknown_field",
    .severity = TP_WARNING,
    .message =
        "{#field} in --fields {is|are} in no printed row, such as {detail}. Check the spelling.",
};

static const struct tp_cause unknown_kind = {
    .name = "unknown_kind",
    .severity = TP_WARNING,
    .message = "{#kind} in --kind {is|are} neither built in nor in the input, such as {detail}. "
               "Check the spelling.",
};

struct context {
    struct tp_printer printer;
    struct tp_arena words;
};

static bool add_kinds(const struct tp_option *option TP_UNUSED, const char *list, void *field,
                      struct tp_error *err TP_UNUSED)
{
    struct context *context = field;
    char *rest = tp_arena_strdup(&context->words, list);

    while (rest != NULL)
        TP_PUSH(&context->printer.kinds, tp_trim(strsep(&rest, ",")));
    return true;
}

static bool add_fields(const struct tp_option *option TP_UNUSED, const char *list, void *field,
                       struct tp_error *err TP_UNUSED)
{
    struct context *context = field;
    char *rest = tp_arena_strdup(&context->words, list);

    while (rest != NULL)
        TP_PUSH(&context->printer.fields,
                (struct tp_printed_field){.key = tp_trim(strsep(&rest, ","))});
    return true;
}

static bool start(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;

    context->printer.file = run->output->file;
    return true;
}

static bool is_built_in(const char *name)
{
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        if (tp_equal(name, tp_schemas[kind].name) || tp_equal(name, tp_traits[kind].alias))
            return true;
    }
    return tp_equal(name, "schema");
}

static bool finish(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    struct context *context = run->context;

    for (size_t i = 0; i < context->printer.kinds.count && !context->printer.has_rows; i++) {
        const char *kind = context->printer.kinds.items[i];

        tp_lose_because(&run->losses, &unknown_kind, !is_built_in(kind), "%s", kind);
    }
    for (size_t i = 0; i < context->printer.fields.count; i++) {
        const char *key = context->printer.fields.items[i].key;

        if (tp_printer_missed(&context->printer, key))
            tp_lose_because(&run->losses, &unknown_field, 1, "%s", key);
    }
    tp_printer_finish(&context->printer);
    return true;
}

static void cleanup(struct tp_run *run)
{
    struct context *context = run->context;

    tp_printer_deinit(&context->printer);
    tp_arena_deinit(&context->words);
}

static const struct tp_option options[] = {
    {"kind", "KIND,...", "print only rows of these kinds, such as slice or sample",
     .parse = add_kinds},
    {"fields", "KEY,...", "print these keys as tab-separated text, in place of JSON",
     .parse = add_fields},
    {0},
};

static const struct tp_tool tool = {
    .name = "record-dump",
    .summary = "print streams as JSON lines",
    .description =
        "Prints a JSON object for each row, with its kind, its columns, and the names\n"
        "that its ids refer to. Addresses are \"0x...\" strings, and ts is in nanoseconds\n"
        "since the origin in the header. record-load turns the output back into a stream.\n",
    .example = "  art-tokenize app.trace | frame-intern | record-dump --kind slice |\n"
               "    jq -c 'select(.thread == \"main\" and .dur > 16e6) | {name, dur}'\n",
    .options = options,
    .start = start,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    struct context context = {0};
    const struct tp_stage stage = tp_dump_stage(&context.printer);

    return tp_sink_main(&tool, &context, &stage, TP_WRITES_TEXT, argc, argv);
}
