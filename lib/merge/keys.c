#include "merge/keys.h"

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

void tp_make_event_key(struct tp_buffer *key, const struct tp_event *event)
{
    const uint8_t traits[] = {event->type, event->has_weight, event->has_cpu, event->appearances,
                              event->preferred};

    key->size = 0;
    add_text(key, event->name);
    add_text(key, event->unit);
    tp_append(key, traits, sizeof traits);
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
    return tp_define_event(out, &event);
}

void tp_make_thread_key(struct tp_buffer *key, const struct tp_thread *thread)
{
    key->size = 0;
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
    return tp_intern_mapping(out, &mapping);
}

void tp_make_frame_key(struct tp_buffer *key, const struct tp_placed_frame *placed)
{
    const struct tp_frame *frame = &placed->frame;

    key->size = 0;
    add_text(key, frame->name);
    add_text(key, frame->signature);
    add_text(key, frame->original_name);
    add_text(key, frame->tier);
    add_text(key, frame->file);
    add_number(key, frame->line);
    add_number(key, frame->rel_pc);
    tp_append_byte(key, frame->type);
    add_texts(key, frame->inline_names);
    add_texts(key, frame->inline_files);
    add_number(key, frame->inline_lines.count);
    tp_append(key, frame->inline_lines.items, frame->inline_lines.count * sizeof(uint64_t));
    if (frame->mapping != 0)
        add_mapping(key, &placed->mapping);
}

uint32_t tp_define_frame_from_key(struct tp_writer *out, struct tp_cursor key,
                                  struct tp_arena *scratch)
{
    struct tp_frame frame = {0};

    frame.name = tp_take_string(&key);
    frame.signature = tp_take_string(&key);
    frame.original_name = tp_take_string(&key);
    frame.tier = tp_take_string(&key);
    frame.file = tp_take_string(&key);
    frame.line = (uint32_t)tp_u64(&key);
    frame.rel_pc = tp_u64(&key);
    frame.type = tp_u8(&key);
    frame.inline_names = take_texts(&key, scratch);
    frame.inline_files = take_texts(&key, scratch);
    frame.inline_lines.count = tp_u64(&key);

    size_t size = frame.inline_lines.count * sizeof(uint64_t);
    frame.inline_lines.items = tp_arena_copy(scratch, tp_take(&key, size), size);
    if (key.left > 0)
        frame.mapping = intern_mapping(out, &key);
    return tp_define_frame(out, &frame);
}
