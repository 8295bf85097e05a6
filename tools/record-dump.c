#include "base/text.h"
#include "cli/tool.h"
#include "sinks/jsonl/dump.h"

static const struct tp_cause unknown_field = {
    .name = "unknown_field",
    .severity = TP_WARNING,
    .message = "fields that no printed row has",
};

static const struct tp_cause unknown_kind = {
    .name = "unknown_kind",
    .severity = TP_WARNING,
    .message = "kinds that are not built in and that no row has",
};

static struct tp_printer printer;
static struct tp_arena words;

static bool add_kinds(const struct tp_option *option TP_UNUSED, const char *list,
                      struct tp_error *err TP_UNUSED)
{
    char *rest = tp_arena_strdup(&words, list);

    while (rest != NULL)
        TP_PUSH(&printer.kinds, tp_trim(strsep(&rest, ",")));
    return true;
}

static bool add_fields(const struct tp_option *option TP_UNUSED, const char *list,
                       struct tp_error *err TP_UNUSED)
{
    char *rest = tp_arena_strdup(&words, list);

    while (rest != NULL)
        TP_PUSH(&printer.fields, (struct tp_printed_field){.key = tp_trim(strsep(&rest, ","))});
    return true;
}

static bool start(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    printer.file = run->output->file;
    return true;
}

static bool is_built_in(const char *kind)
{
    return tp_kind_named(kind) != TP_KIND_UNKNOWN || tp_equal(kind, "range") ||
           tp_equal(kind, "schema");
}

static bool finish(struct tp_run *run, struct tp_error *err TP_UNUSED)
{
    for (size_t i = 0; i < printer.kinds.count && !printer.has_rows; i++) {
        const char *kind = printer.kinds.items[i];

        tp_lose_because(&run->losses, &unknown_kind, !is_built_in(kind), "%s", kind);
    }
    for (size_t i = 0; i < printer.fields.count; i++) {
        const char *key = printer.fields.items[i].key;

        if (tp_printer_missed(&printer, key))
            tp_lose_because(&run->losses, &unknown_field, 1, "%s", key);
    }
    tp_printer_finish(&printer);
    return true;
}

static void cleanup(void)
{
    tp_printer_deinit(&printer);
    tp_arena_deinit(&words);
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
        "Prints one object for each row, with its kind, its columns, and the names that\n"
        "its ids stand for. Addresses are \"0x...\" strings, and ts is nanoseconds from the\n"
        "header's origin. record-load is the inverse.\n",
    .example = "  art-tokenize app.trace | frame-intern | record-dump --kind slice |\n"
               "    jq -c 'select(.thread == \"main\" and .dur > 16e6) | {name, dur}'\n",
    .options = options,
    .start = start,
    .finish = finish,
    .cleanup = cleanup,
};

int main(int argc, char **argv)
{
    return tp_sink_main(&tool, tp_dump_stage(&printer), TP_WRITES_TEXT, argc, argv);
}
