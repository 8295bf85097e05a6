#include "sources/pprof/columns.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/pprof_notes.h"
#include "model/state_sums.h"

struct type {
    const char *name;
    const char *unit; /* in the form that `event` rows use */
    struct tp_pprof_column column;
};

/* What pprof-export says about one of its sample types, in a comment. */
struct note {
    const char *weight;
    const char *event;
};

struct notes {
    struct tp_interner types;
    TP_VEC(struct note) list; /* a type's id - 1 is the index */
};

static struct type read_type(const struct tp_pprof_tables *tables, const Pprof__ValueType *type,
                             size_t index)
{
    static const struct {
        const char *name;
        const char *base;
        int64_t scale;
    } units[] = {
        {"count", "", 1},
        {"ns", "nanoseconds", 1},
        {"us", "nanoseconds", 1000},
        {"microseconds", "nanoseconds", 1000},
        {"ms", "nanoseconds", 1000000},
        {"milliseconds", "nanoseconds", 1000000},
        {"seconds", "nanoseconds", 1000000000},
        {"byte", "bytes", 1},
        {"kilobytes", "bytes", 1 << 10},
        {"megabytes", "bytes", 1 << 20},
    };
    const char *name = tp_pprof_string(tables, type->type);
    const char *unit = tp_pprof_string(tables, type->unit);

    for (size_t i = 0; i < TP_COUNT_OF(units); i++)
        if (tp_equal(unit, units[i].name))
            return (struct type){name, units[i].base, {index, units[i].scale}};
    return (struct type){name, unit, {index, 1}};
}

static struct type type_at(const struct tp_pprof_tables *tables, size_t index)
{
    return read_type(tables, tables->profile->sample_type[index], index);
}

/* As in pprof: the type that the profile names, or else the last. */
static size_t default_column(const struct tp_pprof_tables *tables)
{
    const char *wanted = tp_pprof_string(tables, tables->profile->default_sample_type);

    for (size_t i = 0; wanted[0] != '\0' && i < tables->profile->n_sample_type; i++)
        if (tp_equal(type_at(tables, i).name, wanted))
            return i;
    return tables->profile->n_sample_type - 1;
}

static void read_notes(struct tp_pprof_tables *tables, struct notes *notes)
{
    struct tp_map seen = {0}; /* many comments may name one long string */

    for (size_t i = 0; i < tables->profile->n_comment; i++) {
        const char *comment = tp_pprof_string(tables, tables->profile->comment[i]);

        if (!tp_starts_with(comment, TP_PPROF_NOTE_MARK "\t") ||
            tp_map_get(&seen, (uintptr_t)comment) != 0)
            continue;
        tp_map_set(&seen, (uintptr_t)comment, true);

        char *rest = tp_arena_strdup(&tables->arena, comment + strlen(TP_PPROF_NOTE_MARK "\t"));
        const char *type = strsep(&rest, "\t");
        const char *weight = strsep(&rest, "\t");

        if (rest != NULL && tp_intern(&notes->types, type, strlen(type)) > notes->list.count)
            TP_PUSH(&notes->list, (struct note){weight, rest});
    }
    tp_map_deinit(&seen);
}

static struct tp_pprof_event *add_event(struct tp_pprof_events *events, const char *name,
                                        enum tp_event_type type)
{
    TP_PUSH(events, (struct tp_pprof_event){
                        .row = {.name = name[0] != '\0' ? name : "value", .type = type}});
    return &TP_LAST(events);
}

static void set_weight(struct tp_pprof_event *event, struct type type)
{
    event->weight = type.column;
    event->row.unit = type.unit;
    event->row.has_weight = true;
}

/* pprof-export lists an event's count and then its other weights. Returns false if the note does
 * not fit that order. */
static bool add_noted_type(struct tp_pprof_events *events, struct type type, struct note note)
{
    bool appearances = tp_equal(note.weight, TP_PPROF_APPEARANCES);
    struct tp_pprof_event *event = events->count > 0 ? &TP_LAST(events) : NULL;
    bool is_of_last = event != NULL && tp_equal(event->row.name, note.event);

    if (tp_equal(note.event, TP_STATES_EVENT) && tp_equal(note.weight, "wall")) {
        events->wall = type.column;
    } else if (tp_equal(note.event, TP_STATES_EVENT) && tp_equal(note.weight, "waiting")) {
        events->waiting = type.column;
    } else if (tp_equal(note.weight, "samples")) {
        add_event(events, note.event, TP_EVENT_SAMPLES)->count = type.column;
    } else if (tp_equal(note.weight, "calls") || appearances) {
        event = add_event(events, note.event, TP_EVENT_CALLS);
        event->count = type.column;
        event->row.unit = "nanoseconds";
        event->row.appearances = appearances;
    } else if (tp_equal(note.weight, "instructions")) {
        set_weight(add_event(events, note.event, TP_EVENT_INSTRUCTIONS), type);
    } else if (is_of_last && tp_equal(note.weight, "cpu") && !event->row.has_cpu) {
        event->cpu_time = type.column;
        event->row.has_cpu = true;
    } else if (is_of_last && !event->row.has_weight) {
        set_weight(event, type);
    } else {
        return false;
    }
    return true;
}

/* The column that a sink shows when it is not given --weight. */
static struct tp_pprof_column usual_column(const struct tp_pprof_event *event)
{
    if (event->row.has_weight)
        return event->weight;
    return event->row.has_cpu ? event->cpu_time : event->count;
}

/* If the default type is no event's usual weight, it becomes an event of its own. */
static void prefer(struct tp_pprof_events *events, struct type type, bool is_count)
{
    struct tp_pprof_column count = {0};

    if (events->count == 0 && events->wall.scale != 0 && events->wall.index == type.column.index)
        return;
    for (size_t i = 0; i < events->count; i++) {
        struct tp_pprof_event *event = &events->items[i];

        if (usual_column(event).index == type.column.index) {
            event->row.preferred = true;
            return;
        }
        if (event->count.scale != 0 && event->count.index <= type.column.index)
            count = event->count;
    }

    struct tp_pprof_event *event = add_event(events, type.name, TP_EVENT_SAMPLES);

    event->row.preferred = true;
    event->count = is_count ? type.column : count;
    if (!is_count)
        set_weight(event, type);
}

static bool counts_samples(struct type type)
{
    return tp_equal(type.name, "samples") && type.unit[0] == '\0';
}

static void put_period(const struct tp_pprof_tables *tables, struct tp_pprof_events *events,
                       struct tp_writer *out)
{
    static const Pprof__ValueType absent = PPROF__VALUE_TYPE__INIT;
    const Pprof__Profile *profile = tables->profile;
    const Pprof__ValueType *given = profile->period_type != NULL ? profile->period_type : &absent;
    struct type type = read_type(tables, given, 0);
    char *digits = tp_format("%" PRId64, profile->period);
    int64_t period;

    tp_put_fact(out, &(struct tp_fact){TP_FACT_PERIOD_TYPE, type.name});
    tp_put_fact(out, &(struct tp_fact){TP_FACT_PERIOD_UNIT, tp_pprof_string(tables, given->unit)});
    tp_put_fact(out, &(struct tp_fact){TP_FACT_PERIOD, digits});
    free(digits);
    if (__builtin_mul_overflow(profile->period, type.column.scale, &period))
        return;
    for (size_t i = 0; i < events->count; i++) {
        struct tp_event *row = &events->items[i].row;

        if (row->has_weight && tp_equal(row->unit, type.unit) &&
            tp_equal(type_at(tables, events->items[i].weight.index).name, type.name))
            row->period = period;
    }
}

struct tp_pprof_events tp_pprof_define_events(struct tp_pprof_tables *tables, struct tp_writer *out)
{
    struct tp_pprof_events events = {0};
    struct tp_pprof_column shared_count = {0};
    struct notes notes = {0};

    read_notes(tables, &notes);
    for (size_t i = 0; i < tables->profile->n_sample_type; i++) {
        struct type type = type_at(tables, i);
        uint32_t noted = tp_intern_find(&notes.types, type.name, strlen(type.name));

        if (noted != 0 && noted <= notes.list.count &&
            add_noted_type(&events, type, notes.list.items[noted - 1]))
            continue;
        if (shared_count.scale == 0 && counts_samples(type))
            shared_count = type.column;
        else
            set_weight(add_event(&events, type.name, TP_EVENT_SAMPLES), type);
    }

    struct type preferred = type_at(tables, default_column(tables));
    bool has_counts = false;

    prefer(&events, preferred, preferred.unit[0] == '\0');
    put_period(tables, &events, out);
    for (size_t i = 0; i < events.count; i++) {
        struct tp_pprof_event *event = &events.items[i];

        if (event->count.scale == 0)
            event->count = shared_count;
        has_counts |= event->count.scale != 0;
        event->row.id = tp_define_event(out, &event->row);
    }
    if (!has_counts)
        tp_put_fact(out, &(struct tp_fact){TP_FACT_UNCOUNTED, "true"});
    tp_interner_deinit(&notes.types);
    free(notes.list.items);
    return events;
}
