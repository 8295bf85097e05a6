#include "driver/saved.h"

#include "stream/record.h"

/* Each needs the stages of the one before it too. */
enum work { NAMING, RESOLVING, DECODING };

static const struct {
    const char *kind;
    enum work work;
} unfinished[] = {
    {"raw_sample", RESOLVING},  {"mmap", RESOLVING},    {"process_change", RESOLVING},
    {"code_change", RESOLVING}, {"etm_data", DECODING}, {"etm_image", DECODING},
};

static const struct tp_route shorter_routes[DECODING] = {
    [NAMING] = {.reading = "", .resolving = "frame-intern frame-symbolize", .many_streams = true},
    [RESOLVING] = {.reading = "",
                   .resolving = "frame-unwind jit-resolve frame-intern frame-symbolize",
                   .many_streams = true},
};

static enum work work_for(const struct tp_record *record)
{
    for (size_t i = 0; i < TP_COUNT_OF(unfinished); i++) {
        if (tp_object_is(record->kind, unfinished[i].kind))
            return unfinished[i].work;
    }
    return NAMING;
}

/* Damage ends the search, as it will end the first stage, which tells of it. */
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
    return input->route == tp_route_for(TP_FORMAT_STREAM) && input->pipe < 0;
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
            inputs[i].route = &shorter_routes[most];
    }
}
