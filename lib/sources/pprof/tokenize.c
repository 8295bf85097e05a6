#include "sources/pprof/tokenize.h"

#include <inttypes.h>

#include "base/text.h"
#include "catalog/recognise.h"
#include "model/pprof_notes.h"
#include "model/weights.h"
#include "sources/common/named_stacks.h"
#include "sources/pprof/columns.h"
#include "sources/pprof/dropping.h"
#include "sources/pprof/labels.h"

static const struct tp_cause wrong_value_count = {
    .name = "pprof_wrong_value_count",
    .severity = TP_WARNING,
    .message = "{#sample} {does|do} not have one value for each sample type, and {was|were} "
               "skipped.",
};

static const struct tp_cause oversized_value = {
    .name = "pprof_oversized_value",
    .severity = TP_WARNING,
    .message = "{#value} {does|do} not fit in 64 bits as nanoseconds or bytes, and {was|were} "
               "skipped.",
};

static const struct tp_cause unnamed_undropped = {
    .name = "pprof_unnamed_location",
    .severity = TP_NOTE,
    .message = "{#location} {has|have} no function name in the profile, so drop_frames cannot "
               "apply to {it|them}.",
};

/* What drop_frames does to a location, and to those that it calls. */
enum pruning { KEPT, LOSES_CALLEES, DROPPED };

struct place {
    uint32_t frame;
    enum pruning pruning;
};

struct reader {
    struct tp_pprof_tables tables;
    struct tp_writer *out;
    struct tp_pprof_events events;
    struct tp_pprof_dropping dropping;
    struct tp_pprof_labels labels;
    uint32_t *mappings;   /* by position in the tables: the row written for it, or 0 */
    struct place *places; /* likewise, for locations */
    struct tp_children callsites;
    struct tp_arena sample_arena;
};

static const char *string(const struct reader *reader, int64_t index)
{
    return tp_pprof_string(&reader->tables, index);
}

/* Frames */

static bool is_kernel(const char *mapping_name)
{
    return tp_starts_with(mapping_name, "[kernel");
}

/* pprof allows a location whose mapping is missing. */
static void place_frame(struct reader *reader, const struct tp_pprof_location *location,
                        struct tp_frame *frame)
{
    size_t position = tp_pprof_position(&reader->tables.mapping_ids, location->mapping_id);

    frame->rel_pc = location->address;
    if (position == 0)
        return;

    const struct tp_pprof_mapping *mapping = &reader->tables.mappings.items[position - 1];
    const char *name = string(reader, mapping->filename);

    if (reader->mappings[position] == 0)
        reader->mappings[position] = tp_intern_mapping(
            reader->out,
            &(struct tp_mapping){.name = name,
                                 .type = is_kernel(name) ? TP_MAPPING_KERNEL : TP_MAPPING_USER,
                                 .build_id = string(reader, mapping->build_id),
                                 .start = mapping->memory_start,
                                 .end = mapping->memory_limit,
                                 .exact_offset = mapping->file_offset});
    frame->mapping = reader->mappings[position];
    frame->type = is_kernel(name) ? TP_FRAME_KERNEL : TP_FRAME_NATIVE;
    if (location->address >= mapping->memory_start)
        frame->rel_pc = location->address - mapping->memory_start + mapping->file_offset;
}

/* Returns a frame that has only what one Line says. */
static struct tp_frame frame_of_line(struct reader *reader, size_t index)
{
    const struct tp_pprof_line *line = &reader->tables.lines.items[index];
    size_t position = tp_pprof_position(&reader->tables.function_ids, line->function_id);
    struct tp_frame frame = {.name = "", .file = "", .line = (uint32_t)TP_MAX(line->line, 0)};

    if (position == 0) {
        tp_lose(reader->tables.losses, &tp_pprof_dangling_id, 1);
        return frame;
    }

    const struct tp_pprof_function *function = &reader->tables.functions.items[position - 1];
    const char *system_name = string(reader, function->system_name);

    frame.name = string(reader, function->name);
    frame.file = string(reader, function->filename);
    frame.start_line = (uint32_t)TP_MAX(function->start_line, 0);
    if (frame.name[0] == '\0')
        frame.name = system_name;
    else if (!tp_equal(frame.name, system_name))
        frame.original_name = system_name;
    return frame;
}

static uint32_t write_frame(struct reader *reader, const struct tp_pprof_location *location)
{
    size_t inlined = TP_MAX(location->line_count, 1) - 1;
    const char **texts = tp_arena_alloc(&reader->sample_arena, 2 * inlined * sizeof *texts);
    uint64_t *lines = tp_arena_alloc(&reader->sample_arena, 2 * inlined * sizeof *lines);
    struct tp_frame frame = {0};

    if (location->line_count > 0)
        frame = frame_of_line(reader, location->first_line + inlined);
    for (size_t i = 0; i < inlined; i++) {
        struct tp_frame inner = frame_of_line(reader, location->first_line + inlined - 1 - i);

        texts[i] = inner.name;
        texts[inlined + i] = inner.file;
        lines[i] = inner.line;
        lines[inlined + i] = inner.start_line;
    }
    frame.inline_names = (struct tp_texts){texts, inlined};
    frame.inline_files = (struct tp_texts){texts + inlined, inlined};
    frame.inline_lines = (struct tp_numbers){lines, inlined};
    frame.inline_start_lines = (struct tp_numbers){lines + inlined, inlined};
    place_frame(reader, location, &frame);
    return tp_intern_frame(reader->out, &frame);
}

/* Removes the outermost inlined function that drop_frames matches, and those inlined into it. A
 * match on the location's own function drops the whole location. */
static enum pruning drop_lines(struct reader *reader, struct tp_pprof_location *location)
{
    if (!reader->dropping.has_drop)
        return KEPT;
    tp_lose(reader->tables.losses, &unnamed_undropped, location->line_count == 0);
    for (uint32_t kept = 0; kept < location->line_count; kept++) {
        uint32_t index = location->line_count - 1 - kept;
        struct tp_frame frame = frame_of_line(reader, location->first_line + index);

        if (!tp_pprof_drops(&reader->dropping, frame.name))
            continue;
        if (kept == 0)
            return DROPPED;
        location->first_line += index + 1;
        location->line_count = kept;
        return LOSES_CALLEES;
    }
    return KEPT;
}

static struct place look_up_location(struct reader *reader, uint64_t location_id)
{
    size_t position = tp_pprof_position(&reader->tables.location_ids, location_id);
    struct place *place = &reader->places[position];

    if (position == 0) {
        tp_lose(reader->tables.losses, &tp_pprof_dangling_id, 1);
        place->frame = tp_intern_frame(reader->out, &(struct tp_frame){.type = TP_FRAME_OTHER});
    } else if (place->frame == 0) {
        struct tp_pprof_location *location = &reader->tables.locations.items[position - 1];

        place->pruning = drop_lines(reader, location);
        place->frame = write_frame(reader, location);
    }
    return *place;
}

/* Samples */

static uint32_t stack_of(struct reader *reader, const Pprof__Sample *sample)
{
    size_t depth = sample->n_location_id;
    uint32_t callsite = 0;

    /* These lookups are done before the walk down the tree, so that their cache misses overlap. */
    struct place *places = tp_arena_alloc(&reader->sample_arena, depth * sizeof *places);

    for (size_t i = 0; i < depth; i++)
        places[i] = look_up_location(reader, sample->location_id[depth - 1 - i]);

    /* As in pprof, nothing is dropped until a location has been kept whole, going from the root. */
    bool can_cut = false;

    for (size_t i = 0; i < depth && !(can_cut && places[i].pruning == DROPPED); i++) {
        callsite = tp_callsite_below(&reader->callsites, callsite, places[i].frame, reader->out);
        if (can_cut && places[i].pruning == LOSES_CALLEES)
            break;
        can_cut |= places[i].pruning == KEPT;
    }
    return callsite;
}

/* An absent column gives 0. Returns false if the value does not fit. */
static bool read_value(const Pprof__Sample *sample, struct tp_pprof_column column, int64_t *value)
{
    return !__builtin_mul_overflow(sample->value[column.index], column.scale, value);
}

/* pprof-export sums all waiting states into one column, so they come back as blocked. */
static void write_states(struct reader *reader, const Pprof__Sample *sample,
                         const struct tp_total *place)
{
    struct tp_state_total total = {.thread_id = place->thread_id, .callsite = place->callsite};
    int64_t wall, waiting;

    if (!read_value(sample, reader->events.wall, &wall) ||
        !read_value(sample, reader->events.waiting, &waiting)) {
        tp_lose(reader->tables.losses, &oversized_value, 1);
        return;
    }
    total.state = TP_STATE_TOTAL_BLOCKED;
    total.weight = waiting;
    if (waiting != 0)
        tp_put_state_total(reader->out, &total);
    total.state = TP_STATE_TOTAL_RUNNING;
    total.weight = tp_difference(wall, waiting);
    if (reader->events.wall.scale != 0 && total.weight != 0)
        tp_put_state_total(reader->out, &total);
}

static void write_sample(struct reader *reader, const Pprof__Sample *sample)
{
    struct tp_total total = {
        .thread_id = tp_pprof_thread_of(&reader->labels, &reader->tables, sample, reader->out)};

    total.callsite = stack_of(reader, sample);
    write_states(reader, sample, &total);
    for (size_t i = 0; i < reader->events.count; i++) {
        const struct tp_pprof_event *event = &reader->events.items[i];

        if (!read_value(sample, event->count, &total.count) ||
            !read_value(sample, event->weight, &total.weight) ||
            !read_value(sample, event->cpu_time, &total.cpu_time)) {
            tp_lose(reader->tables.losses, &oversized_value, 1);
            continue;
        }
        if (total.count == 0 && total.weight == 0 && total.cpu_time == 0)
            continue;
        if (event->count.scale == 0)
            total.count = 1;
        if (!event->row.has_weight)
            total.weight = event->row.has_cpu ? total.cpu_time : total.count;
        total.event_id = event->row.id;
        tp_put_total(reader->out, &total);
    }
}

static void write_samples(struct reader *reader, struct tp_source *file)
{
    struct tp_losses *losses = reader->tables.losses;
    struct tp_proto_field field;
    struct tp_bytes whole;
    uint64_t count = 0;

    tp_source_seek(file, 0);
    while (tp_pprof_next_field(file, &field, &whole)) {
        if (field.number != TP_PPROF_SAMPLE_FIELD)
            continue;

        const Pprof__Sample *sample =
            tp_proto_unpack(&pprof__sample__descriptor, field.bytes, &reader->sample_arena);
        if (sample == NULL)
            tp_lose(losses, &tp_pprof_malformed, 1);
        else if (sample->n_location_id > TP_MAX_STACK_DEPTH)
            tp_lose_because(losses, &tp_pprof_malformed, 1, TP_DEEP_STACK_TEXT);
        else if (sample->n_value != reader->tables.profile->n_sample_type)
            tp_lose(losses, &wrong_value_count, 1);
        else
            write_sample(reader, sample);
        tp_arena_reset(&reader->sample_arena);
        count++;
    }
    tp_loss_out_of(losses, &tp_pprof_malformed, reader->tables.field_count);
    tp_loss_out_of(losses, &wrong_value_count, count);
    tp_loss_out_of(losses, &oversized_value, count * reader->tables.profile->n_sample_type);
}

static void write_notes(struct reader *reader)
{
    const Pprof__Profile *profile = reader->tables.profile;
    struct tp_buffer comments = {0};

    if (profile->duration_nanos > 0)
        tp_put_span(reader->out,
                    &(struct tp_span){profile->time_nanos,
                                      tp_sum(profile->time_nanos, profile->duration_nanos)});
    if (profile->time_nanos > 0) {
        char *digits = tp_format("%" PRId64, profile->time_nanos);

        tp_put_fact(reader->out, &(struct tp_fact){TP_FACT_START_TIME, digits});
        free(digits);
    }
    for (size_t i = 0; i < reader->tables.profile->n_comment && comments.size <= TP_MAX_NAME_BYTES;
         i++) {
        const char *comment = string(reader, reader->tables.profile->comment[i]);

        if (!tp_starts_with(comment, TP_PPROF_NOTE_MARK))
            tp_append_format(&comments, "%s%s", comments.size > 0 ? "\n" : "", comment);
    }
    if (comments.size > 0)
        tp_put_fact(reader->out, &(struct tp_fact){"comment", tp_buffer_string(&comments)});
    tp_buffer_deinit(&comments);
}

static bool read_profile(struct reader *reader, struct tp_input *input, struct tp_error *err)
{
    struct tp_source *file = input->source;

    if (!tp_source_make_start_seekable(file, TP_MAX_PPROF_BYTES + 1, err))
        return false;
    if (tp_source_size(file) > TP_MAX_PPROF_BYTES)
        return tp_fail(err, "the profile is larger than the limit of %zu MiB",
                       TP_MAX_PPROF_BYTES / TP_MIB);
    if (!tp_pprof_read_tables(&reader->tables, file, err))
        return false;
    if (reader->tables.strings.count == 0 || reader->tables.profile->n_sample_type == 0)
        return tp_fail(err, "the profile has no %s; it may be cut short",
                       reader->tables.strings.count == 0 ? "string table" : "sample types");
    if (!tp_pprof_dropping_init(&reader->dropping, &reader->tables, err))
        return false;

    reader->out = tp_input_begin(input, (struct tp_header){.source = "pprof"});
    reader->mappings = tp_alloc(reader->tables.mappings.count + 1, sizeof *reader->mappings);
    reader->places = tp_alloc(reader->tables.locations.count + 1, sizeof *reader->places);
    write_notes(reader);
    reader->events = tp_pprof_define_events(&reader->tables, reader->out);
    write_samples(reader, file);
    return true;
}

bool tp_pprof_tokenize(struct tp_input *input, struct tp_error *err)
{
    if (!tp_expect_format(input->source, &tp_pprof_format, err))
        return false;

    struct reader reader = {.tables.losses = &input->losses};
    bool ok = read_profile(&reader, input, err);

    tp_pprof_tables_deinit(&reader.tables);
    tp_pprof_labels_deinit(&reader.labels);
    tp_children_deinit(&reader.callsites);
    tp_arena_deinit(&reader.sample_arena);
    free(reader.mappings);
    free(reader.places);
    free(reader.events.items);
    tp_pprof_dropping_deinit(&reader.dropping);
    return ok;
}
