#include "filters/jit/untimed.h"

struct tp_untimed *tp_untimed_create(struct tp_code_book *book, struct tp_source *source)
{
    struct tp_untimed *untimed = TP_NEW(struct tp_untimed);

    untimed->book = book;
    untimed->map = (struct tp_perf_map){.lines.source = source, .losses = book->losses};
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
    tp_forest_clear(&untimed->book->forest, &untimed->listed);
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

    for (uint64_t address = load->start; address < end;) {
        struct tp_interval old = tp_forest_span(&book->forest, &untimed->listed, address);
        bool is_contested = old.value >= TP_CONTESTED ||
                            (old.value != 0 && !tp_same_name(book, (uint32_t)old.value, code));
        uint32_t value = is_contested ? code + TP_CONTESTED : code;
        uint64_t piece_end = TP_MIN(old.end, end);

        tp_forest_paint(&book->forest, &untimed->listed, address, piece_end, value);
        tp_forest_paint(&book->forest, &space->untimed, address, piece_end, value);
        address = piece_end;
    }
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
        tp_count_unreadable(untimed->book, tp_source_name(lines->source), err.cause);
    }
}
