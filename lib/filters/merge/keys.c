#include "filters/merge/keys.h"

static void add_number(struct tp_buffer *key, uint64_t number)
{
    tp_append(key, &number, sizeof number);
}

static void add_text(struct tp_buffer *key, const char *text)
{
    tp_append(key, text, strlen(text) + 1);
}

static void add_texts(struct tp_buffer *key, struct tp_texts texts)
{
    add_number(key, texts.count);
    for (size_t i = 0; i < texts.count; i++)
        add_text(key, texts.items[i]);
}

static struct tp_texts take_texts(struct tp_cursor *key, struct tp_arena *scratch)
{
    size_t count = tp_u64(key);
    const char **items = tp_arena_alloc(scratch, count * sizeof *items);

    for (size_t i = 0; i < count; i++)
        items[i] = tp_take_string(key);
    return (struct tp_texts){items, count};
}

static void add_numbers(struct tp_buffer *key, struct tp_numbers numbers)
{
    add_number(key, numbers.count);
    tp_append(key, numbers.items, numbers.count * sizeof *numbers.items);
}

static struct tp_numbers take_numbers(struct tp_cursor *key, struct tp_arena *scratch)
{
    size_t count = tp_u64(key);
    size_t size = count * sizeof(uint64_t);

    return (struct tp_numbers){tp_arena_copy(scratch, tp_take(key, size), size), count};
}

static bool is_empty(const struct tp_batch *batch, size_t column, size_t row)
{
    const struct tp_column_type *type = &batch->schema->columns[column];

    if (tp_is_list(type))
        return tp_list_size_at(batch, column, row) == 0;
    if (type->shape == TP_SHAPE_TEXT)
        return tp_text_at(batch, column, row)[0] == '\0';
    return tp_number_at(batch, column, row) == 0;
}

static void pack_cell(struct tp_buffer *cells, const struct tp_batch *batch, size_t column,
                      size_t row)
{
    switch (batch->schema->columns[column].shape) {
    case TP_SHAPE_NUMBER:
        add_number(cells, tp_number_at(batch, column, row));
        break;
    case TP_SHAPE_TEXT:
        add_text(cells, tp_text_at(batch, column, row));
        break;
    case TP_SHAPE_NUMBERS:
        add_numbers(cells, tp_numbers_at(batch, column, row));
        break;
    case TP_SHAPE_TEXTS:
        add_texts(cells, tp_texts_at(batch, column, row));
        break;
    case TP_SHAPE_BYTES:
        add_number(cells, tp_list_size_at(batch, column, row));
        tp_append(cells, tp_bytes_at(batch, column, row).items,
                  tp_list_size_at(batch, column, row));
        break;
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const struct tp_column_type *const *)left)->name,
                  (*(const struct tp_column_type *const *)right)->name);
}

void tp_pack_extra_cells(struct tp_buffer *cells, const struct tp_batch *batch, size_t row)
{
    const struct tp_schema *schema = batch->schema;
    const struct tp_column_type *filled[TP_MAX_COLUMNS];
    size_t count = 0;

    for (size_t column = schema->known_count; column < schema->column_count; column++) {
        if (schema->columns[column].base != TP_TYPE_REF && !is_empty(batch, column, row))
            filled[count++] = &schema->columns[column];
    }
    tp_sort(filled, count, sizeof *filled, compare_names);

    cells->size = 0;
    for (size_t i = 0; i < count; i++) {
        add_text(cells, filled[i]->name);
        add_text(cells, filled[i]->notation);
        pack_cell(cells, batch, (size_t)(filled[i] - schema->columns), row);
    }
}

static void put_cell(struct tp_table *table, size_t column, struct tp_cursor *cells,
                     struct tp_arena *scratch)
{
    struct tp_new_row row = {table, table->cells + table->rows - 1};
    size_t size;

    switch (table->schema->columns[column].shape) {
    case TP_SHAPE_NUMBER:
        tp_set_number(row, column, tp_u64(cells));
        break;
    case TP_SHAPE_TEXT:
        tp_set_text(row, column, tp_take_string(cells));
        break;
    case TP_SHAPE_NUMBERS:
        tp_set_numbers(row, column, take_numbers(cells, scratch));
        break;
    case TP_SHAPE_TEXTS:
        tp_set_texts(row, column, take_texts(cells, scratch));
        break;
    case TP_SHAPE_BYTES:
        size = tp_u64(cells);
        tp_set_bytes(row, column, (struct tp_bytes){tp_take(cells, size), size});
        break;
    }
}

/* Adds them to the frame that was just put. */
static void put_extra_cells(struct tp_writer *out, struct tp_cursor cells, struct tp_arena *scratch)
{
    while (cells.left > 0) {
        struct tp_column_type type = {0};
        struct tp_error err = {0};

        type.name = tp_take_string(&cells);
        type.notation = tp_take_string(&cells);

        int column = tp_writer_column(out, &out->tables[TP_KIND_FRAME], &type, &err);
        if (column < 0)
            abort(); /* the merge has checked that all columns fit one schema */
        put_cell(&out->tables[TP_KIND_FRAME], (size_t)column, &cells, scratch);
    }
}

void tp_make_thread_key(struct tp_buffer *key, const struct tp_thread *thread)
{
    add_text(key, thread->name);
    add_text(key, thread->process);
    tp_append_byte(key, thread->is_main);
    add_texts(key, thread->labels);
}

uint32_t tp_define_thread_from_key(struct tp_writer *out, struct tp_cursor key,
                                   struct tp_arena *scratch)
{
    struct tp_thread thread = {0};

    thread.name = tp_take_string(&key);
    thread.process = tp_take_string(&key);
    thread.is_main = tp_u8(&key);
    thread.labels = take_texts(&key, scratch);
    if (thread.name[0] == '\0' && thread.process[0] == '\0' && thread.labels.count == 0)
        return 0;
    return tp_define_thread(out, &thread);
}

static void add_mapping(struct tp_buffer *key, const struct tp_mapping *mapping)
{
    add_text(key, mapping->name);
    add_text(key, mapping->build_id);
    tp_append_byte(key, mapping->type);
    add_number(key, mapping->start);
    add_number(key, mapping->end);
    add_number(key, mapping->exact_offset);
    add_number(key, mapping->start_offset);
    add_number(key, mapping->load_bias);
    tp_append_byte(key, mapping->contested);
}

static uint32_t intern_mapping(struct tp_writer *out, struct tp_cursor *key)
{
    struct tp_mapping mapping = {0};

    mapping.name = tp_take_string(key);
    mapping.build_id = tp_take_string(key);
    mapping.type = tp_u8(key);
    mapping.start = tp_u64(key);
    mapping.end = tp_u64(key);
    mapping.exact_offset = tp_u64(key);
    mapping.start_offset = tp_u64(key);
    mapping.load_bias = tp_u64(key);
    mapping.contested = tp_u8(key);
    return tp_intern_mapping(out, &mapping);
}

void tp_make_frame_key(struct tp_buffer *key, const struct tp_placed_frame *placed,
                       struct tp_interned extra_cells)
{
    const struct tp_frame *frame = &placed->frame;

    add_text(key, frame->name);
    add_text(key, frame->signature);
    add_text(key, frame->original_name);
    add_text(key, frame->scope);
    add_text(key, frame->tier);
    add_text(key, frame->file);
    add_number(key, frame->line);
    add_number(key, frame->rel_pc);
    tp_append_byte(key, frame->type);
    add_texts(key, frame->inline_names);
    add_texts(key, frame->inline_files);
    add_numbers(key, frame->inline_lines);
    add_text(key, frame->category);
    add_number(key, frame->start_line);
    add_numbers(key, frame->inline_start_lines);
    add_number(key, frame->function_offset);
    tp_append_byte(key, placed->has_mapping);
    if (placed->has_mapping)
        add_mapping(key, &placed->mapping);
    tp_append(key, extra_cells.bytes, extra_cells.size);
}

uint32_t tp_define_frame_from_key(struct tp_writer *out, struct tp_cursor key,
                                  struct tp_arena *scratch)
{
    struct tp_frame frame = {0};

    frame.name = tp_take_string(&key);
    frame.signature = tp_take_string(&key);
    frame.original_name = tp_take_string(&key);
    frame.scope = tp_take_string(&key);
    frame.tier = tp_take_string(&key);
    frame.file = tp_take_string(&key);
    frame.line = (uint32_t)tp_u64(&key);
    frame.rel_pc = tp_u64(&key);
    frame.type = tp_u8(&key);
    frame.inline_names = take_texts(&key, scratch);
    frame.inline_files = take_texts(&key, scratch);
    frame.inline_lines = take_numbers(&key, scratch);
    frame.category = tp_take_string(&key);
    frame.start_line = (uint32_t)tp_u64(&key);
    frame.inline_start_lines = take_numbers(&key, scratch);
    frame.function_offset = (uint32_t)tp_u64(&key);
    if (tp_u8(&key))
        frame.mapping = intern_mapping(out, &key);

    uint32_t id = tp_define_frame(out, &frame);
    put_extra_cells(out, key, scratch);
    return id;
}
