/* The tables of a profile. summing.c adds streams to them, and order.c puts them in order. */
#include "profile/profile.h"

#include "base/text.h"
#include "model/event_name.h"
#include "model/names.h"
#include "model/short_name.h"

uint32_t tp_profile_name_id(struct tp_profile_index *index, const char *name)
{
    struct tp_buffer *printable = &index->printable_name;

    printable->size = 0;
    tp_append_printable(printable, name);
    return tp_intern(&index->strings, printable->bytes, printable->size);
}

const char *tp_profile_name(struct tp_profile *profile, const char *name)
{
    return tp_interned(&profile->index->strings, tp_profile_name_id(profile->index, name));
}

const char *tp_profile_take_name(struct tp_profile *profile, struct tp_buffer *name)
{
    const char *kept = tp_profile_name(profile, tp_buffer_string(name));

    name->size = 0;
    return kept;
}

const char *tp_profile_shown_name(struct tp_profile *profile, const char *name)
{
    if (!profile->short_names)
        return name;
    tp_append_short_name(&profile->index->raw_name, name);
    return tp_profile_take_name(profile, &profile->index->raw_name);
}

/* Returns the columns in which events must be equal to add up, with the rest zeroed. */
static struct tp_event event_identity(struct tp_profile *profile, struct tp_event event)
{
    if (profile->as_recorded) {
        event.name = tp_intern_string(&profile->index->strings, event.name);
        event.unit = tp_intern_string(&profile->index->strings, event.unit);
        return event;
    }

    char *summed_name = tp_summed_event_name(event.name, profile->wanted_event);
    const char *name = tp_profile_name(profile, summed_name);

    free(summed_name);
    return (struct tp_event){
        .name = name, .unit = tp_profile_name(profile, event.unit), .type = event.type};
}

uint32_t tp_profile_add_event(struct tp_profile *profile, const struct tp_event *event)
{
    struct tp_event about = event_identity(profile, *event);
    const uint64_t key[] = {
        (uintptr_t)about.name, (uintptr_t)about.unit, about.type,
        about.has_weight,      about.has_cpu,         about.appearances,
        about.preferred,       about.follower,        (uint64_t)about.period,
    };
    uint32_t position = tp_intern(&profile->index->events, key, sizeof key);

    if (position > profile->events.count) {
        about.period = event->period;
        TP_PUSH(&profile->events, (struct tp_profile_event){.about = about});
    }

    struct tp_profile_event *known = &profile->events.items[position - 1];

    known->about.has_weight |= event->has_weight;
    known->about.has_cpu |= event->has_cpu;
    known->about.appearances |= event->appearances;
    known->about.preferred |= event->preferred;
    known->about.period = TP_MAX(known->about.period, event->period);
    known->leads |= !event->follower;
    known->inputs_without_weight += !event->has_weight;
    known->inputs_without_cpu += !event->has_cpu;
    return position - 1;
}

static uint32_t add_key(struct tp_profile *profile, struct tp_keys *keys,
                        const struct tp_stream *stream, uint32_t id)
{
    struct tp_buffer *key = &profile->index->key;

    key->size = 0;
    keys->make(keys->context, key, stream, id);
    return tp_intern(&keys->table, key->bytes, key->size) - 1;
}

uint32_t tp_profile_add_location(struct tp_profile *profile, const struct tp_stream *stream,
                                 uint32_t frame_id)
{
    return add_key(profile, &profile->locations, stream, frame_id);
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
                               uint32_t thread_id)
{
    if (profile->thread_keys.make != NULL)
        return add_key(profile, &profile->thread_keys, stream, thread_id);

    const struct tp_thread *thread = tp_thread_of(stream, thread_id);
    struct tp_profile_index *index = profile->index;
    struct tp_profile_thread added = {.input = "", .labels = ""};

    tp_append_thread_name(&index->raw_name, thread);
    added.name = tp_profile_take_name(profile, &index->raw_name);
    tp_append_process_name(&index->raw_name, thread);
    added.process = tp_profile_take_name(profile, &index->raw_name);
    if (!profile->by_thread_name) {
        append_labels(&index->raw_name, stream->header.labels);
        append_labels(&index->raw_name, thread->labels);
        added.labels = tp_intern_string(&index->strings, tp_buffer_string(&index->raw_name));
        index->raw_name.size = 0;
        added.input = tp_profile_name(profile, input_of(stream, thread));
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

    if (known->event == cell->event && known->thread == cell->thread &&
        known->bucket == cell->bucket)
        return *first;

    const uint32_t key[] = {cell->event, cell->thread, cell->bucket};
    uint32_t context = tp_intern(&index->contexts, key, sizeof key);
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

void tp_profile_extend_axis(struct tp_profile *profile, const struct tp_time_axis *other)
{
    struct tp_time_axis old = profile->axis;
    struct tp_time_axis *axis = &profile->axis;
    size_t count = profile->cells.count;

    /* Buckets cannot be split again, so the axis must be at least as coarse as the other. */
    if (old.count == 0 || other->width > old.width) {
        *axis = *other;
        other = old.count > 0 ? &old : other;
    }
    tp_axis_cover(axis, tp_bucket_start(other, 0), tp_bucket_start(other, other->count - 1));
    if (old.count == 0 || (axis->first == old.first && axis->width == old.width))
        return;

    /* Cells can only merge, so they are added again in place. */
    profile->cells.count = profile->index->first_cells.count = 0;
    TP_EXTEND(&profile->index->first_cells, profile->nodes.count);
    tp_map_deinit(&profile->index->cells);
    for (size_t i = 0; i < profile->events.count; i++)
        profile->events.items[i].sum = (struct tp_amounts){0};
    for (size_t i = 0; i < count; i++) {
        struct tp_cell cell = profile->cells.items[i];

        if (cell.bucket != TP_NO_BUCKET)
            cell.bucket = tp_bucket_at(axis, tp_bucket_start(&old, cell.bucket));
        tp_profile_add_cell(profile, &cell);
    }
}

void tp_profile_prepare(struct tp_profile *profile)
{
    if (profile->index != NULL)
        return;
    profile->index = TP_NEW(struct tp_profile_index);
    profile->index->no_name = tp_profile_name(profile, "");
    TP_PUSH(&profile->nodes, (struct tp_node){0});
}

void tp_profile_drop_lookups(struct tp_profile *profile)
{
    struct tp_profile_index *index = profile->index;

    tp_interner_deinit(&index->events);
    tp_interner_deinit(&index->threads);
    tp_interner_deinit(&index->functions);
    tp_child_index_deinit(&index->nodes);
    tp_interner_deinit(&index->contexts);
    tp_map_deinit(&index->cells);
    free(index->first_cells.items);
    index->first_cells.items = NULL;
    tp_interner_deinit(&index->states);
    tp_buffer_deinit(&index->key);
    tp_buffer_deinit(&index->raw_name);
    tp_buffer_deinit(&index->printable_name);
}

void tp_profile_deinit(struct tp_profile *profile)
{
    if (profile->index != NULL) {
        tp_profile_drop_lookups(profile);
        tp_interner_deinit(&profile->index->strings);
    }
    free(profile->index);
    tp_interner_deinit(&profile->thread_keys.table);
    tp_interner_deinit(&profile->locations.table);
    free(profile->events.items);
    free(profile->threads.items);
    free(profile->functions.items);
    free(profile->nodes.items);
    free(profile->cells.items);
    free(profile->states.items);
    free(profile->inputs.items);
    free(profile->recordings.items);
    *profile = (struct tp_profile){0};
}
