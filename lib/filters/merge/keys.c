#include "filters/merge/keys.h"

#include "filters/merge/extra.h"

void tp_key_add_number(struct tp_buffer *key, uint64_t number)
{
    tp_append(key, &number, sizeof number);
}

void tp_key_add_text(struct tp_buffer *key, const char *text)
{
    tp_append(key, text, strlen(text) + 1);
}

void tp_key_add_texts(struct tp_buffer *key, struct tp_texts texts)
{
    tp_key_add_number(key, texts.count);
    for (size_t i = 0; i < texts.count; i++)
        tp_key_add_text(key, texts.items[i]);
}

struct tp_texts tp_key_take_texts(struct tp_cursor *key, struct tp_arena *scratch)
{
    size_t count = tp_u64(key);
    const char **items = tp_arena_alloc(scratch, count * sizeof *items);

    for (size_t i = 0; i < count; i++)
        items[i] = tp_take_string(key);
    return (struct tp_texts){items, count};
}

void tp_key_add_numbers(struct tp_buffer *key, struct tp_numbers numbers)
{
    tp_key_add_number(key, numbers.count);
    tp_append(key, numbers.items, numbers.count * sizeof *numbers.items);
}

struct tp_numbers tp_key_take_numbers(struct tp_cursor *key, struct tp_arena *scratch)
{
    size_t count = tp_u64(key);
    size_t size = count * sizeof(uint64_t);

    return (struct tp_numbers){tp_arena_copy(scratch, tp_take(key, size), size), count};
}

void tp_make_event_key(struct tp_buffer *key, const struct tp_event *event)
{
    const uint8_t traits[] = {event->type,        event->has_weight, event->has_cpu,
                              event->appearances, event->preferred,  event->follower};

    key->size = 0;
    tp_key_add_text(key, event->name);
    tp_key_add_text(key, event->unit);
    tp_append(key, traits, sizeof traits);
    tp_key_add_number(key, (uint64_t)event->period);
}

uint32_t tp_define_event_from_key(struct tp_writer *out, struct tp_cursor key,
                                  struct tp_arena *scratch TP_UNUSED)
{
    struct tp_event event = {0};

    event.name = tp_take_string(&key);
    event.unit = tp_take_string(&key);
    event.type = tp_u8(&key);
    event.has_weight = tp_u8(&key);
    event.has_cpu = tp_u8(&key);
    event.appearances = tp_u8(&key);
    event.preferred = tp_u8(&key);
    event.follower = tp_u8(&key);
    event.period = (int64_t)tp_u64(&key);
    return tp_define_event(out, &event);
}

void tp_make_thread_key(struct tp_buffer *key, const struct tp_thread *thread)
{
    key->size = 0;
    tp_key_add_text(key, thread->name);
    tp_key_add_text(key, thread->process);
    tp_append_byte(key, thread->is_main);
    tp_key_add_texts(key, thread->labels);
}

uint32_t tp_define_thread_from_key(struct tp_writer *out, struct tp_cursor key,
                                   struct tp_arena *scratch)
{
    struct tp_thread thread = {0};

    thread.name = tp_take_string(&key);
    thread.process = tp_take_string(&key);
    thread.is_main = tp_u8(&key);
    thread.labels = tp_key_take_texts(&key, scratch);
    if (thread.name[0] == '\0' && thread.process[0] == '\0' && thread.labels.count == 0)
        return 0;
    return tp_define_thread(out, &thread);
}

static void add_mapping(struct tp_buffer *key, const struct tp_mapping *mapping)
{
    tp_key_add_text(key, mapping->name);
    tp_key_add_text(key, mapping->build_id);
    tp_append_byte(key, mapping->type);
    tp_key_add_number(key, mapping->start);
    tp_key_add_number(key, mapping->end);
    tp_key_add_number(key, mapping->exact_offset);
    tp_key_add_number(key, mapping->start_offset);
    tp_key_add_number(key, mapping->load_bias);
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

    key->size = 0;
    tp_key_add_text(key, frame->name);
    tp_key_add_text(key, frame->signature);
    tp_key_add_text(key, frame->original_name);
    tp_key_add_text(key, frame->scope);
    tp_key_add_text(key, frame->tier);
    tp_key_add_text(key, frame->file);
    tp_key_add_number(key, frame->line);
    tp_key_add_number(key, frame->rel_pc);
    tp_append_byte(key, frame->type);
    tp_key_add_texts(key, frame->inline_names);
    tp_key_add_texts(key, frame->inline_files);
    tp_key_add_numbers(key, frame->inline_lines);
    tp_key_add_text(key, frame->category);
    tp_key_add_number(key, frame->start_line);
    tp_key_add_numbers(key, frame->inline_start_lines);
    tp_key_add_number(key, frame->function_offset);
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
    frame.inline_names = tp_key_take_texts(&key, scratch);
    frame.inline_files = tp_key_take_texts(&key, scratch);
    frame.inline_lines = tp_key_take_numbers(&key, scratch);
    frame.category = tp_take_string(&key);
    frame.start_line = (uint32_t)tp_u64(&key);
    frame.inline_start_lines = tp_key_take_numbers(&key, scratch);
    frame.function_offset = (uint32_t)tp_u64(&key);
    if (tp_u8(&key))
        frame.mapping = intern_mapping(out, &key);

    uint32_t id = tp_define_frame(out, &frame);
    tp_put_extra_cells(out, TP_KIND_FRAME, key, scratch);
    return id;
}
