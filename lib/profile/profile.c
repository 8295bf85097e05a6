/* The tables of a profile. summing.c adds streams to them, and order.c puts them in order. */
#include "profile/profile.h"

#include "base/text.h"
#include "model/event_name.h"
#include "model/names.h"
#include "model/short_name.h"

const char *tp_profile_name(struct tp_profile *profile, const char *name)
{
    struct tp_buffer *printable = &profile->printable;

    printable->size = 0;
    tp_append_printable(printable, name);
    return tp_interned(&profile->strings,
                       tp_intern(&profile->strings, printable->bytes, printable->size));
}

const char *tp_profile_take_name(struct tp_profile *profile)
{
    const char *kept = tp_profile_name(profile, tp_buffer_string(&profile->text));

    profile->text.size = 0;
    return kept;
}

const char *tp_profile_shown_name(struct tp_profile *profile, const char *name)
{
    if (!profile->short_names)
        return name;
    tp_append_short_name(&profile->text, name);
    return tp_profile_take_name(profile);
}

/* Returns the columns in which events must be equal to add up, with the rest zeroed. */
static struct tp_event event_identity(struct tp_profile *profile, struct tp_event event)
{
    if (profile->as_recorded) {
        event.name = tp_intern_string(&profile->strings, event.name);
        event.unit = tp_intern_string(&profile->strings, event.unit);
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
    uint32_t position = tp_intern(&profile->event_numbers, key, sizeof key);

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
    struct tp_buffer *key = &profile->key;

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
    struct tp_profile_thread added = {.input = "", .labels = ""};

    tp_append_thread_name(&profile->text, thread);
    added.name = tp_profile_take_name(profile);
    tp_append_process_name(&profile->text, thread);
    added.process = tp_profile_take_name(profile);
    if (!profile->by_thread_name) {
        append_labels(&profile->text, stream->header.labels);
        append_labels(&profile->text, thread->labels);
        added.labels = tp_intern_string(&profile->strings, tp_buffer_string(&profile->text));
        profile->text.size = 0;
        added.input = tp_profile_name(profile, input_of(stream, thread));
        added.pid = thread->pid;
        added.tid = thread->shared ? 0 : thread->tid;
        added.is_main = thread->is_main;
        added.is_shared = thread->shared;
    }

    const uintptr_t key[] = {
        (uintptr_t)added.name,   (uintptr_t)added.process, (uintptr_t)added.input,
        (uintptr_t)added.labels, (uint32_t)added.pid,      (uint32_t)added.tid,
        added.is_main,           added.is_shared,
    };
    uint32_t position = tp_intern(&profile->thread_numbers, key, sizeof key);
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
    uint32_t position = tp_intern(&profile->function_numbers, key, sizeof key);

    if (position > profile->functions.count)
        TP_PUSH(&profile->functions, function);
    return position - 1;
}

void tp_profile_prepare(struct tp_profile *profile)
{
    profile->no_name = tp_profile_name(profile, "");
    TP_EXTEND(&profile->nodes, 1);
}

void tp_profile_deinit(struct tp_profile *profile)
{
    tp_interner_deinit(&profile->event_numbers);
    tp_interner_deinit(&profile->thread_numbers);
    tp_interner_deinit(&profile->function_numbers);
    tp_interner_deinit(&profile->strings);
    tp_buffer_deinit(&profile->text);
    tp_buffer_deinit(&profile->printable);
    tp_buffer_deinit(&profile->key);
    tp_interner_deinit(&profile->thread_keys.table);
    tp_interner_deinit(&profile->locations.table);
    free(profile->events.items);
    free(profile->threads.items);
    free(profile->functions.items);
    tp_nodes_deinit(&profile->nodes);
    tp_cells_deinit(&profile->cells);
    tp_cells_deinit(&profile->states);
    free(profile->inputs.items);
    free(profile->recordings.items);
    *profile = (struct tp_profile){0};
}
