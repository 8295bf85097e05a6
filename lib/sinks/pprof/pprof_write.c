/* Writes the profile as a run of Profile messages with one entry each, which readers take as one.
 * Strings, functions and mappings are numbered as they are first needed. */
#include <zlib.h>

#include "base/protobuf.h"
#include "model/pprof_notes.h"
#include "profile/location.h"
#include "schemas/pprof.pb-c.h"
#include "sinks/common/gzip_file.h"
#include "sinks/pprof/pprof.h"

struct writer {
    const struct tp_pprof_export *exporter;
    struct tp_pprof_types types;
    const struct tp_profile *profile;
    FILE *file; /* it compresses */
    struct tp_buffer bytes;
    struct tp_arena scratch;
    struct tp_interner strings;
    struct tp_interner functions;
    struct tp_interner mappings;
    TP_VEC(uint64_t) stack;
};

static void put(struct writer *writer, const Pprof__Profile *part)
{
    tp_proto_pack(&writer->bytes, &part->base);
    if (writer->bytes.size > 0)
        fwrite(writer->bytes.bytes, 1, writer->bytes.size, writer->file);
    writer->bytes.size = 0;
}

static int64_t string_index(struct writer *writer, const char *text)
{
    return tp_intern(&writer->strings, text, strlen(text)) - 1;
}

static void put_strings(struct writer *writer)
{
    for (uint32_t id = 1; id <= writer->strings.keys.count; id++) {
        Pprof__Profile part = PPROF__PROFILE__INIT;

        part.n_string_table = 1;
        part.string_table = (char *[]){(char *)tp_interned(&writer->strings, id)};
        put(writer, &part);
    }
}

static void put_note(struct writer *writer, const struct tp_pprof_type *type)
{
    if (writer->profile->events.count == 0)
        return;

    const struct tp_event *event = &writer->profile->events.items[type->event].about;
    bool appearances = type->weight == TP_WEIGHT_CALLS && event->appearances;
    char *note =
        tp_format(TP_PPROF_NOTE_MARK "\t%s\t%s\t%s", type->name,
                  appearances ? TP_PPROF_APPEARANCES : tp_weight_names[type->weight], event->name);
    Pprof__Profile part = PPROF__PROFILE__INIT;

    part.n_comment = 1;
    part.comment = (int64_t[]){string_index(writer, note)};
    put(writer, &part);
    free(note);
}

static void put_heading(struct writer *writer)
{
    const struct tp_pprof_types *types = &writer->types;
    Pprof__Profile scalars = PPROF__PROFILE__INIT;
    Pprof__ValueType period_type = PPROF__VALUE_TYPE__INIT;

    for (size_t i = 0; i < types->list.count; i++) {
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
        Pprof__Profile part = PPROF__PROFILE__INIT;

        TP_SET(type, type, string_index(writer, types->list.items[i].name));
        TP_SET(type, unit, string_index(writer, types->list.items[i].unit));
        part.n_sample_type = 1;
        part.sample_type = (Pprof__ValueType *[]){&type};
        put(writer, &part);
        put_note(writer, &types->list.items[i]);
        if (i == types->default_type)
            TP_SET(scalars, default_sample_type, type.type);
    }
    TP_SET(scalars, time_nanos, writer->exporter->start);
    TP_SET(scalars, duration_nanos, writer->profile->duration);
    TP_SET(scalars, period, types->period.value);
    TP_SET(period_type, type, string_index(writer, types->period.type));
    TP_SET(period_type, unit, string_index(writer, types->period.unit));
    scalars.period_type = &period_type;
    put(writer, &scalars);
}

static uint64_t mapping_id(struct writer *writer, const struct tp_location_mapping *wanted)
{
    size_t known = writer->mappings.keys.count;
    uint32_t id = tp_intern(&writer->mappings, wanted, sizeof *wanted);

    if (id > known) {
        Pprof__Mapping mapping = PPROF__MAPPING__INIT;
        Pprof__Profile part = PPROF__PROFILE__INIT;

        TP_SET(mapping, id, id);
        TP_SET(mapping, memory_start, wanted->start);
        TP_SET(mapping, memory_limit, wanted->limit);
        TP_SET(mapping, file_offset, wanted->offset);
        TP_SET(mapping, filename, string_index(writer, wanted->file));
        TP_SET(mapping, build_id, string_index(writer, wanted->build_id));

        /* These flags stop pprof from looking for the binary itself. Frames that have no mapping
         * get a blank one for the same reason. */
        TP_SET(mapping, has_functions, true);
        TP_SET(mapping, has_filenames, true);
        TP_SET(mapping, has_line_numbers, true);
        TP_SET(mapping, has_inline_frames, true);
        part.n_mapping = 1;
        part.mapping = (Pprof__Mapping *[]){&mapping};
        put(writer, &part);
    }
    return id;
}

static uint64_t function_id(struct writer *writer, const struct tp_location_function *wanted)
{
    size_t known = writer->functions.keys.count;
    uint32_t id = tp_intern(&writer->functions, wanted, sizeof *wanted);

    if (id > known) {
        Pprof__Function function = PPROF__FUNCTION__INIT;
        Pprof__Profile part = PPROF__PROFILE__INIT;

        TP_SET(function, id, id);
        TP_SET(function, name, string_index(writer, wanted->name));
        TP_SET(function, system_name, string_index(writer, wanted->original_name));
        TP_SET(function, filename, string_index(writer, wanted->file));
        TP_SET(function, start_line, (int64_t)wanted->start_line);
        part.n_function = 1;
        part.function = (Pprof__Function *[]){&function};
        put(writer, &part);
    }
    return id;
}

static void put_location(struct writer *writer, uint64_t id, const struct tp_location *row)
{
    Pprof__Location location = PPROF__LOCATION__INIT;
    Pprof__Profile part = PPROF__PROFILE__INIT;

    TP_SET(location, id, id);
    TP_SET(location, mapping_id, mapping_id(writer, &row->mapping));
    TP_SET(location, address, row->address);
    location.n_line = row->line_count;
    location.line = tp_arena_alloc(&writer->scratch, row->line_count * sizeof *location.line);
    for (size_t i = 0; i < row->line_count; i++) {
        Pprof__Line *line = tp_arena_alloc(&writer->scratch, sizeof *line);

        pprof__line__init(line);
        TP_SET(*line, function_id, function_id(writer, &row->lines[i].function));
        TP_SET(*line, line, (int64_t)row->lines[i].number);
        location.line[i] = line;
    }
    part.n_location = 1;
    part.location = (Pprof__Location *[]){&location};
    put(writer, &part);
    tp_arena_reset(&writer->scratch);
}

static void set_labels(struct writer *writer, Pprof__Sample *sample, uint32_t thread)
{
    struct tp_interned key = writer->profile->thread_keys.table.keys.items[thread];
    const struct tp_pprof_label *rows = key.bytes;

    sample->n_label = key.size / sizeof *rows;
    sample->label = tp_arena_alloc(&writer->scratch, sample->n_label * sizeof *sample->label);
    for (size_t i = 0; i < sample->n_label; i++) {
        Pprof__Label *label = tp_arena_alloc(&writer->scratch, sizeof *label);

        pprof__label__init(label);
        TP_SET(*label, key, string_index(writer, rows[i].key));
        if (rows[i].text[0] != '\0')
            TP_SET(*label, str, string_index(writer, rows[i].text));
        else
            TP_SET(*label, num, rows[i].number);
        sample->label[i] = label;
    }
}

static void set_stack(struct writer *writer, Pprof__Sample *sample, uint32_t leaf)
{
    const struct tp_node *nodes = writer->profile->nodes.items;

    writer->stack.count = 0;
    for (uint32_t id = leaf; id != 0; id = nodes[id].parent)
        TP_PUSH(&writer->stack, nodes[id].location + 1);
    sample->n_location_id = writer->stack.count;
    sample->location_id = writer->stack.items;
}

/* The cells share their stack and labels, and each has another event. */
static void put_sample(struct writer *writer, const struct tp_cell *cells, size_t count)
{
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    Pprof__Profile part = PPROF__PROFILE__INIT;

    sample.n_value = writer->types.list.count;
    sample.value = tp_arena_alloc(&writer->scratch, sample.n_value * sizeof *sample.value);
    for (size_t column = 0; column < sample.n_value; column++) {
        const struct tp_pprof_type *type = &writer->types.list.items[column];

        sample.value[column] = 0;
        for (size_t i = 0; i < count; i++) {
            if (cells[i].event == type->event)
                sample.value[column] = tp_amount(&cells[i].self, type->weight);
        }
    }
    set_stack(writer, &sample, cells->node);
    set_labels(writer, &sample, cells->thread);
    part.n_sample = 1;
    part.sample = (Pprof__Sample *[]){&sample};
    put(writer, &part);
    tp_arena_reset(&writer->scratch);
}

static void put_profile(struct writer *writer)
{
    const struct tp_profile *profile = writer->profile;
    const struct tp_cell *cells = profile->cells.items;

    string_index(writer, "");
    put_heading(writer);
    for (size_t first = 0, end = 0; first < profile->cells.count; first = end) {
        while (end < profile->cells.count && cells[end].node == cells[first].node &&
               cells[end].thread == cells[first].thread)
            end++;
        put_sample(writer, cells + first, end - first);
    }
    for (uint32_t i = 0; i < profile->locations.table.keys.count; i++)
        put_location(writer, i + 1, tp_location_at(profile, i));
    put_strings(writer);
}

bool tp_pprof_export_write(struct tp_pprof_export *exporter, struct tp_output *output,
                           struct tp_losses *losses, struct tp_error *err)
{
    struct writer writer = {.exporter = exporter, .profile = &exporter->profile};

    tp_profile_finish(&exporter->profile, TP_BY_STACK);

    bool ok = tp_pprof_types_init(&writer.types, exporter, losses, err);

    if (ok) {
        writer.file = tp_gzip_into(output->file, Z_DEFAULT_COMPRESSION);
        put_profile(&writer);
        fclose(writer.file);
    }
    free(writer.types.list.items);
    tp_interner_deinit(&writer.types.names);
    tp_buffer_deinit(&writer.bytes);
    tp_arena_deinit(&writer.scratch);
    tp_interner_deinit(&writer.strings);
    tp_interner_deinit(&writer.functions);
    tp_interner_deinit(&writer.mappings);
    free(writer.stack.items);
    return ok;
}
