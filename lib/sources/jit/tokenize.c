#include "sources/jit/tokenize.h"

#include <inttypes.h>

#include "catalog/recognise.h"
#include "sources/jit/jitdump.h"
#include "sources/jit/names.h"
#include "sources/jit/perf_map.h"

#define WANTED "a jitdump or perf map"

static void put_count(struct tp_writer *out, const char *key, uint64_t count)
{
    char *value = tp_format("%" PRIu64, count);

    tp_put_fact(out, &(struct tp_fact){.key = key, .value = value});
    free(value);
}

static void tokenize_dump(struct tp_input *input, bool keep_code)
{
    static const char *const count_keys[TP_JITDUMP_TYPE_COUNT] = {
        [TP_JITDUMP_LOAD] = "code_loads",
        [TP_JITDUMP_MOVE] = "code_moves",
        [TP_JITDUMP_LINES] = "debug_info_records",
        [TP_JITDUMP_CLOSE] = "close_records",
        [TP_JITDUMP_UNWINDING] = "unwinding_info_records",
    };
    struct tp_jitdump dump = {.source = input->source, .losses = &input->losses};
    struct tp_code_change change;
    bool has_change = tp_jitdump_next(&dump, &change);
    struct tp_writer *out = tp_input_begin(
        input, (struct tp_header){.source = "jitdump",
                                  .clock = dump.counts_ticks ? "ticks" : "monotonic"});

    for (; has_change; has_change = tp_jitdump_next(&dump, &change)) {
        if (!keep_code)
            change.machine_code.count = change.unwinding.count = 0;
        tp_put_code_change(out, &change);
    }
    for (size_t type = 0; type < TP_JITDUMP_TYPE_COUNT; type++)
        put_count(out, count_keys[type], dump.counts[type]);
    put_count(out, "trailing_bytes", tp_jitdump_trailing_bytes(&dump));
    tp_jitdump_finish(&dump);
    tp_jitdump_deinit(&dump);
}

static bool tokenize_map(struct tp_input *input, struct tp_error *err)
{
    struct tp_perf_map map = {.lines.source = input->source, .losses = &input->losses};
    struct tp_writer *out = tp_input_begin(input, (struct tp_header){.source = "perf-map"});
    int32_t pid = tp_perf_map_pid(input->name);
    struct tp_code_change load;

    while (tp_perf_map_next(&map, &load, err)) {
        load.pid = pid;
        tp_put_code_change(out, &load);
    }
    tp_perf_map_finish(&map);
    put_count(out, "entries", map.entries);
    put_count(out, "malformed_lines", map.malformed_lines);
    tp_perf_map_deinit(&map);
    if (map.lines.failed)
        return false;
    return map.entries > 0 || tp_fail(err, "not " WANTED ": no line is `START SIZE NAME`");
}

bool tp_jit_tokenize(struct tp_input *input, bool keep_code, struct tp_error *err)
{
    if (tp_is_jitdump(input->source)) {
        tokenize_dump(input, keep_code);
        return true;
    }

    const struct tp_format *format = tp_format_of(input->source);

    /* A map whose first name ends in a number looks like folded stacks. */
    if (format != NULL && format != &tp_folded_format)
        return tp_fail_format(input->source, WANTED, err);
    return tokenize_map(input, err);
}
