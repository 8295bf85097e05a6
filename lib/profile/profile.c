/* The tables of a profile. translate.c adds streams to them, and order.c puts them in order. */
#include "profile/profile.h"

#include "base/text.h"
#include "model/event_name.h"
#include "model/names.h"
#include "profile/index.h"
#include "profile/order.h"

uint32_t tp_profile_name_id(struct tp_profile_index *index, const char *name)
{
    struct tp_buffer *printable = &index->printable_name;

    printable->size = 0;
    tp_append_printable(printable, name);
    return tp_intern(&index->strings, printable->bytes, printable->size);
}

const char *tp_profile_keep_name(struct tp_profile_index *index, const char *name)
{
    return tp_interned(&index->strings, tp_profile_name_id(index, name));
}

const char *tp_profile_keep_raw_name(struct tp_profile_index *index)
{
    const char *name = tp_profile_keep_name(index, tp_buffer_string(&index->raw_name));

    index->raw_name.size = 0;
    return name;
}

uint32_t tp_profile_add_event(struct tp_profile *profile, const struct tp_event *event)
{
    char *summed_name = tp_summed_event_name(event->name, profile->wanted_event);
    const char *name = tp_profile_keep_name(profile->index, summed_name);
    const char *unit = tp_profile_keep_name(profile->index, event->unit);
    const uintptr_t key[] = {(uintptr_t)name, (uintptr_t)unit, event->type};
    uint32_t position = tp_intern(&profile->index->events, key, sizeof key);

    free(summed_name);
    if (position > profile->events.count) {
        struct tp_event about = {.name = name, .unit = unit, .type = event->type};

        TP_PUSH(&profile->events, (struct tp_profile_event){.about = about});
    }
    tp_note_event(&profile->events.items[position - 1], event);
    return position - 1;
}

static void append_labels(struct tp_buffer *text, struct tp_texts labels)
{
    for (size_t i = 0; i < labels.count; i++) {
        tp_append_printable(text, labels.items[i]);
        tp_append_byte(text, '\n');
    }
}

/* A merged stream's threads remember their own input in a label. */
static const char *input_of(const struct tp_stream *stream, const struct tp_thread *thread)
{
    for (size_t i = 0; i < thread->labels.count; i++) {
        if (tp_starts_with(thread->labels.items[i], TP_INPUT_LABEL))
            return thread->labels.items[i] + strlen(TP_INPUT_LABEL);
    }
    return stream->header.input;
}

uint32_t tp_profile_add_thread(struct tp_profile *profile, const struct tp_stream *stream,
                               const struct tp_thread *thread)
{
    struct tp_profile_index *index = profile->index;
    struct tp_profile_thread added = {.input = "", .labels = ""};

    tp_append_thread_name(&index->raw_name, thread);
    added.name = tp_profile_keep_raw_name(index);
    tp_append_process_name(&index->raw_name, thread);
    added.process = tp_profile_keep_raw_name(index);
    if (!profile->by_thread_name) {
        append_labels(&index->raw_name, stream->header.labels);
        append_labels(&index->raw_name, thread->labels);
        added.labels = tp_intern_string(&index->strings, tp_buffer_string(&index->raw_name));
        index->raw_name.size = 0;
        added.input = tp_profile_keep_name(index, input_of(stream, thread));
        added.pid = thread->pid;
        added.tid = thread->tid;
        added.is_main = thread->is_main;
    }

    const uintptr_t key[] = {
        (uintptr_t)added.name,   (uintptr_t)added.process, (uintptr_t)added.input,
        (uintptr_t)added.labels, (uint32_t)added.pid,      (uint32_t)added.tid,
        added.is_main,
    };
    uint32_t position = tp_intern(&index->threads, key, sizeof key);
    if (position > profile->threads.count)
        TP_PUSH(&profile->threads, added);
    return position - 1;
}

uint32_t tp_profile_add_function(struct tp_profile *profile, struct tp_function function)
{
    const uintptr_t key[] = {(uintptr_t)function.name,
                             (uintptr_t)function.binary,
                             (uintptr_t)function.file,
                             (uintptr_t)function.scope,
                             tp_pair(function.line, function.type),
                             function.is_copy};
    uint32_t position = tp_intern(&profile->index->functions, key, sizeof key);

    if (position > profile->functions.count)
        TP_PUSH(&profile->functions, function);
    return position - 1;
}

/* Returns the index + 1 of the cell like this one, which is the next if there is none yet. */
static uint32_t cell_position(struct tp_profile *profile, const struct tp_cell *cell)
{
    struct tp_profile_index *index = profile->index;
    uint32_t next = (uint32_t)profile->cells.count + 1;
    uint32_t *first = &index->first_cells.items[cell->node];

    if (*first == 0) {
        *first = next;
        return next;
    }

    const struct tp_cell *known = &profile->cells.items[*first - 1];

    if (known->event == cell->event && known->thread == cell->thread)
        return *first;

    uint32_t context = tp_map_number(&index->contexts, tp_pair(cell->event, cell->thread));
    uint32_t position = (uint32_t)tp_map_get(&index->cells, tp_pair(context, cell->node));

    if (position != 0)
        return position;
    tp_map_set(&index->cells, tp_pair(context, cell->node), next);
    return next;
}

void tp_profile_add_cell(struct tp_profile *profile, const struct tp_cell *cell)
{
    uint32_t position = cell_position(profile, cell);

    if (position > profile->cells.count)
        TP_PUSH(&profile->cells, *cell);
    else
        tp_add_amounts(&profile->cells.items[position - 1].self, &cell->self);
    tp_add_amounts(&profile->events.items[cell->event].sum, &cell->self);
}

void tp_profile_prepare(struct tp_profile *profile)
{
    if (profile->index != NULL)
        return;
    profile->index = TP_NEW(struct tp_profile_index);
    profile->index->no_name = tp_profile_keep_name(profile->index, "");
    TP_PUSH(&profile->nodes, (struct tp_node){0});
}

static void drop_lookups(struct tp_profile *profile)
{
    struct tp_profile_index *index = profile->index;

    tp_interner_deinit(&index->events);
    tp_interner_deinit(&index->threads);
    tp_interner_deinit(&index->functions);
    tp_children_deinit(&index->nodes);
    tp_map_deinit(&index->contexts);
    tp_map_deinit(&index->cells);
    free(index->first_cells.items);
    index->first_cells.items = NULL;
    tp_buffer_deinit(&index->raw_name);
    tp_buffer_deinit(&index->printable_name);
}

void tp_profile_finish(struct tp_profile *profile)
{
    tp_profile_prepare(profile);
    drop_lookups(profile);
    tp_order_profile(profile);
}

void tp_profile_deinit(struct tp_profile *profile)
{
    if (profile->index != NULL) {
        drop_lookups(profile);
        tp_interner_deinit(&profile->index->strings);
    }
    free(profile->index);
    free(profile->events.items);
    free(profile->threads.items);
    free(profile->functions.items);
    free(profile->nodes.items);
    free(profile->cells.items);
    free(profile->inputs.items);
    free(profile->recordings.items);
    *profile = (struct tp_profile){0};
}
