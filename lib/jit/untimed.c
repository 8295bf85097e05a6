#include "jit/untimed.h"

#include "jit/files.h"

static const struct tp_cause overlap = {
    .name = "jit_map_overlap",
    .severity = TP_WARNING,
    .message = "perf map entries that overlap earlier ones, so that names can be stale",
};

struct tp_untimed *tp_untimed_create(struct tp_code_book *book, struct tp_source *source)
{
    struct tp_untimed *untimed = TP_NEW(struct tp_untimed);

    untimed->book = book;
    untimed->map = (struct tp_perf_map){.lines.source = source, .losses = &book->stream->losses};
    return untimed;
}

void tp_untimed_destroy(struct tp_untimed *untimed)
{
    if (untimed == NULL)
        return;
    tp_perf_map_finish(&untimed->map);
    tp_source_close(untimed->map.lines.source);
    tp_perf_map_deinit(&untimed->map);
    tp_interner_deinit(&untimed->entries);
    free(untimed->codes.items);
    free(untimed);
}

static uint32_t code_of(struct tp_untimed *untimed, const struct tp_code_change *load)
{
    struct tp_buffer key = {0};

    tp_append(&key, &load->start, sizeof load->start);
    tp_append(&key, &load->size, sizeof load->size);
    tp_append_string(&key, load->name);

    uint32_t entry = tp_intern(&untimed->entries, key.bytes, key.size);

    tp_buffer_deinit(&key);
    if (entry > untimed->codes.count)
        TP_PUSH(&untimed->codes, tp_plan_step(untimed->book, *load).code);
    return untimed->codes.items[entry - 1];
}

static void add_entry(struct tp_untimed *untimed, struct tp_code_space *space,
                      const struct tp_code_change *load)
{
    struct tp_code_book *book = untimed->book;
    uint32_t code = code_of(untimed, load);
    uint64_t end = tp_end_of(load->start, load->size);
    struct tp_interval old = tp_forest_span(&book->forest, &space->untimed, load->start);

    if (load->start < end && (old.end < end || (old.value != 0 && old.value != code)))
        tp_lose_because(&book->stream->losses, &overlap, 1,
                        "%s; a jitdump has times: use node --perf-prof or the like",
                        tp_source_name(untimed->map.lines.source));
    tp_forest_paint(&book->forest, &space->untimed, load->start, end, code);
}

void tp_untimed_read(struct tp_untimed *untimed, struct tp_code_space *space, int32_t pid)
{
    struct tp_lines *lines = &untimed->map.lines;
    struct tp_code_change load;
    struct tp_error err = {0};

    if (lines->failed)
        return;
    tp_source_resume(lines->source);
    while (tp_perf_map_next(&untimed->map, &load, &err)) {
        load.pid = pid;
        add_entry(untimed, space, &load);
    }
    if (lines->failed || !tp_source_finish(lines->source, NULL, &err)) {
        lines->failed = true;
        tp_count_unreadable(untimed->book->stream, tp_source_name(lines->source), err.cause);
    }
}
