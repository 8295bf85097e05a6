#include "sources/pprof/labels.h"

#include <inttypes.h>

#include "base/text.h"

enum meaning { PLAIN_LABEL, THREAD_NAME, THREAD_ID, PROCESS_NAME, PROCESS_ID };

/* pprof has no convention for threads, so each profiler has its own. */
static const struct {
    const char *key;
    enum meaning meaning;
} known_keys[] = {
    {"thread", THREAD_NAME},        {"thread_name", THREAD_NAME}, {"thread name", THREAD_NAME},
    {"thread_comm", THREAD_NAME},   {"tid", THREAD_ID},           {"thread_id", THREAD_ID},
    {"thread id", THREAD_ID},       {"process", PROCESS_NAME},    {"comm", PROCESS_NAME},
    {"process_name", PROCESS_NAME}, {"pid", PROCESS_ID},          {"process_id", PROCESS_ID},
};

static enum meaning meaning_of(const char *key)
{
    for (size_t i = 0; i < TP_COUNT_OF(known_keys); i++)
        if (tp_equal(key, known_keys[i].key))
            return known_keys[i].meaning;
    return PLAIN_LABEL;
}

static bool parse_id(const char *text, int32_t *id)
{
    uint64_t value;

    if (!tp_parse_u64(text, 10, &value) || value > INT32_MAX)
        return false;
    *id = (int32_t)value;
    return true;
}

/* Returns false if the label says nothing that a thread has a column for. */
static bool describe_thread(struct tp_thread *thread, const char *key, const char *value)
{
    switch (meaning_of(key)) {
    case THREAD_NAME:
        thread->name = value;
        return true;
    case PROCESS_NAME:
        thread->process = value;
        return true;
    case THREAD_ID:
        return parse_id(value, &thread->tid);
    case PROCESS_ID:
        return parse_id(value, &thread->pid);
    default:
        return false;
    }
}

static void define_thread(const struct tp_pprof_tables *tables, const Pprof__Sample *sample,
                          struct tp_writer *out)
{
    struct tp_arena arena = {0};
    struct tp_buffer text = {0};
    const char **others = tp_arena_alloc(&arena, sample->n_label * sizeof *others);
    struct tp_thread thread = {.labels.items = others};

    for (size_t i = 0; i < sample->n_label; i++) {
        const Pprof__Label *label = sample->label[i];
        const char *key = tp_pprof_string(tables, label->key);

        text.size = 0;
        if (label->str != 0)
            tp_append_format(&text, "%s=%s", key, tp_pprof_string(tables, label->str));
        else
            tp_append_format(&text, "%s=%" PRId64, key, label->num);

        const char *pair = tp_arena_copy(&arena, text.bytes, text.size);
        if (!describe_thread(&thread, key, pair + strlen(key) + 1))
            others[thread.labels.count++] = pair;
    }
    thread.is_main = thread.tid != 0 && thread.tid == thread.pid;
    tp_define_thread(out, &thread);
    tp_buffer_deinit(&text);
    tp_arena_deinit(&arena);
}

uint32_t tp_pprof_thread_of(struct tp_pprof_labels *labels, const struct tp_pprof_tables *tables,
                            const Pprof__Sample *sample, struct tp_writer *out)
{
    if (sample->n_label == 0)
        return 0;

    labels->key.count = 0;
    for (size_t i = 0; i < sample->n_label; i++) {
        TP_PUSH(&labels->key, sample->label[i]->key);
        TP_PUSH(&labels->key, sample->label[i]->str);
        TP_PUSH(&labels->key, sample->label[i]->num);
    }

    size_t known = labels->sets.keys.count;
    uint32_t id = tp_intern(&labels->sets, labels->key.items, labels->key.count * sizeof(int64_t));

    if (id > known)
        define_thread(tables, sample, out);
    return id;
}

void tp_pprof_labels_deinit(struct tp_pprof_labels *labels)
{
    tp_interner_deinit(&labels->sets);
    free(labels->key.items);
}
