#include "driver/saved.h"

#include "catalog/entries.h"
#include "stream/record.h"
#include "stream/schema.h"

/* What is left to do to a saved stream. Each needs the stages of the one before it too. */
enum work { NAMING, RESOLVING, DECODING };

static const struct tp_format shorter_routes[DECODING] = {
    [NAMING] = {.resolving = "frame-intern frame-symbolize", .many_streams = true},
    [RESOLVING] = {.resolving = "frame-unwind jit-resolve frame-intern frame-symbolize",
                   .many_streams = true},
};

static enum work work_for(const struct tp_record *record)
{
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        enum tp_pending pending = tp_traits[kind].pending;

        if (pending >= TP_PENDING_RESOLVING && tp_object_is(record->kind, tp_schemas[kind].name))
            return pending == TP_PENDING_DECODING ? DECODING : RESOLVING;
    }
    return NAMING;
}

/* Damage just ends the search, because the first stage will report it. */
static enum work work_left_in(const char *path)
{
    struct tp_error err = {0};
    struct tp_source *source = tp_source_open(path, &err);
    struct tp_record record = {0};
    enum work most = NAMING;
    bool is_cut;

    while (source != NULL && most != DECODING && !tp_source_at_end(source) &&
           tp_record_read(&record, source, &is_cut, &err)) {
        enum work work = work_for(&record);

        most = TP_MAX(most, work);
    }
    tp_record_deinit(&record);
    tp_source_close(source);
    return most;
}

static bool is_saved(const struct tp_driver_input *input)
{
    return input->format == &tp_stream_format && input->pipe < 0;
}

void tp_shorten_saved_routes(struct tp_driver_input *inputs, size_t count)
{
    enum work most = NAMING;

    for (size_t i = 0; i < count && most != DECODING; i++) {
        enum work work = is_saved(&inputs[i]) ? work_left_in(inputs[i].path) : NAMING;

        most = TP_MAX(most, work);
    }
    for (size_t i = 0; i < count && most != DECODING; i++) {
        if (is_saved(&inputs[i]))
            inputs[i].format = &shorter_routes[most];
    }
}
