#include "driver/saved.h"

#include "stream/record.h"
#include "stream/schema.h"

static enum tp_work work_for(const struct tp_record *record)
{
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        enum tp_pending pending = tp_traits[kind].pending;

        if (pending >= TP_PENDING_RESOLVING && tp_object_is(record->kind, tp_schemas[kind].name))
            return pending == TP_PENDING_DECODING ? TP_WORK_DECODING : TP_WORK_RESOLVING;
    }
    return TP_WORK_NAMING;
}

/* Damage ends the search, as it will end the first stage, which tells of it. */
static enum tp_work work_left_in(const char *path)
{
    struct tp_error err = {0};
    struct tp_source *source = tp_source_open(path, &err);
    struct tp_record record = {0};
    enum tp_work most = TP_WORK_NAMING;
    bool is_cut;

    while (source != NULL && most != TP_WORK_DECODING && !tp_source_at_end(source) &&
           tp_record_read(&record, source, &is_cut, &err)) {
        enum tp_work work = work_for(&record);

        most = TP_MAX(most, work);
    }
    tp_record_deinit(&record);
    tp_source_close(source);
    return most;
}

static bool is_saved(const struct tp_driver_input *input)
{
    return input->route == tp_route_for(TP_FORMAT_STREAM) && input->pipe < 0;
}

void tp_shorten_saved_routes(struct tp_driver_input *inputs, size_t count)
{
    enum tp_work most = TP_WORK_NAMING;

    for (size_t i = 0; i < count && most != TP_WORK_DECODING; i++) {
        enum tp_work work = is_saved(&inputs[i]) ? work_left_in(inputs[i].path) : TP_WORK_NAMING;

        most = TP_MAX(most, work);
    }
    for (size_t i = 0; i < count; i++) {
        if (is_saved(&inputs[i]))
            inputs[i].route = tp_route_for_saved(most);
    }
}
