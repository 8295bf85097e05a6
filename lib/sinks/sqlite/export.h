/* Writes resolved streams as one database; tables.sql says what it holds. */
#ifndef TP_SINKS_SQLITE_EXPORT_H
#define TP_SINKS_SQLITE_EXPORT_H

#include "model/span.h"
#include "model/weights.h"
#include "sinks/common/lifetimes.h"
#include "sinks/sqlite/database.h"
#include "stream/stream.h"

/* Start it zeroed, then set the options. Ids are unique over all inputs. */
struct tp_sql_export {
    bool signatures; /* names of Java methods end in their descriptor */

    struct tp_database *database;
    uint64_t last_ids[TP_KIND_COUNT]; /* of the table that each kind becomes */
    uint64_t last_input_id;
    uint64_t last_upid;
    bool dropped_input;  /* rows of a failed stream are in the tables */
    bool missing_caller; /* some parent_id was given out to a slice that never came */
};

TP_MUST_USE bool tp_sql_export_start(struct tp_sql_export *exporter, struct tp_output *output,
                                     struct tp_error *err);

/* A stage that adds each stream to `exporter`, and takes a failed one out again. */
struct tp_stage tp_sql_export_stage(struct tp_sql_export *exporter);

TP_MUST_USE bool tp_sql_export_finish(struct tp_sql_export *exporter, struct tp_error *err);
void tp_sql_export_deinit(struct tp_sql_export *exporter);

/* The rest is shared by the files of this folder. */

/* The values that every slice of a frame repeats. */
struct tp_sql_frame {
    struct tp_sql_value name;
    struct tp_sql_value file;
    struct tp_sql_value line;
    struct tp_sql_value category;
};

/* Both are NULL unless the event is a heap profile's. */
struct tp_sql_heap_event {
    struct tp_sql_value heap;
    struct tp_sql_value measure;
};

struct tp_sql_callsite {
    uint32_t frame;
    uint32_t frame_count;
};

/* Consecutive ids that are reserved for calls which have not ended, one for each depth. */
struct tp_sql_callers {
    uint32_t first_depth;
    uint32_t end_depth;
    uint64_t first_id;
    int64_t latest_start; /* a slice that starts after this is not one of them */
};

struct tp_sql_call_stack {
    TP_VEC(struct tp_sql_callers) runs; /* outermost first, with no gaps */
};

struct tp_sql_input {
    struct tp_sql_export *exporter;
    struct tp_database *database;
    struct tp_stream *stream;
    struct tp_sql_value id;
    bool ended_well;
    struct tp_hull span;

    struct tp_lifetimes lifetimes;
    TP_VEC(struct tp_sql_call_stack) call_stacks; /* by thread index */

    /* These are indexed by the stream's ids, except that threads go by their index. */
    TP_VEC(uint64_t) row_ids[TP_KIND_COUNT];
    TP_VEC(struct tp_sql_frame) frames;
    TP_VEC(struct tp_sql_callsite) callsites;
    TP_VEC(struct tp_sql_value) code_deletions;
    TP_VEC(struct tp_sql_heap_event) heap_events;

    struct tp_map frame_tracks; /* from a main thread's index and `is_actual` to a track id */
    struct tp_map carried;      /* see stream/view.h */
    struct tp_interner fact_keys;
    struct tp_arena arena;
    struct tp_buffer text;
};

/* Gives a definition the next id of its table, unless it has one, and returns it. */
static inline struct tp_sql_value tp_sql_define(struct tp_sql_input *input, enum tp_kind kind,
                                                uint32_t id)
{
    enum tp_kind sequence =
        kind == TP_KIND_COUNTER_TRACK ? TP_KIND_THREAD : kind; /* see tracks.c */

    TP_EXTEND(&input->row_ids[kind], (size_t)id + 1);
    if (input->row_ids[kind].items[id] == 0)
        input->row_ids[kind].items[id] = ++input->exporter->last_ids[sequence];
    return tp_sql_integer(input->row_ids[kind].items[id]);
}

/* Returns the database id of a definition, or NULL if it has none. */
static inline struct tp_sql_value tp_sql_reference(const struct tp_sql_input *input,
                                                   enum tp_kind kind, uint32_t id)
{
    return tp_sql_nonzero(
        id != 0 && id < input->row_ids[kind].count ? input->row_ids[kind].items[id] : 0);
}

/* Returns the utid for a `thread` row, or NULL for thread 0. */
static inline struct tp_sql_value tp_sql_utid(const struct tp_sql_input *input, uint32_t thread_id)
{
    return tp_sql_reference(input, TP_KIND_THREAD, tp_thread_index(&input->lifetimes, thread_id));
}

/* The same, for a row that must have a utid even on thread 0. */
static inline struct tp_sql_value tp_sql_needed_utid(struct tp_sql_input *input, uint32_t thread_id)
{
    return tp_sql_define(input, TP_KIND_THREAD, tp_thread_index(&input->lifetimes, thread_id));
}

/* Each input's processes get consecutive upids, after those of the inputs that ended before. */
static inline struct tp_sql_value tp_sql_upid(const struct tp_sql_input *input, uint32_t index)
{
    return tp_sql_integer(input->exporter->last_upid + 1 + index);
}

static inline struct tp_sql_value tp_sql_time(const struct tp_sql_input *input, int64_t ts)
{
    return tp_sql_integer(tp_sum(input->stream->header.origin, ts));
}

/* As in Perfetto, a state or a frame whose end was not recorded has a duration of -1. */
static inline struct tp_sql_value tp_sql_duration(int64_t dur, bool unfinished)
{
    return tp_sql_integer(unfinished ? -1 : dur);
}

/* Returns NULL for a ts of 0. */
static inline struct tp_sql_value tp_sql_time_if_known(const struct tp_sql_input *input, int64_t ts)
{
    return tp_sql_if(ts != 0, tp_sql_time(input, ts));
}

/* The name of an enum's value, as text that needs no copy. */
static inline struct tp_sql_value tp_sql_enum(enum tp_kind kind, size_t column, uint64_t value)
{
    size_t size;
    const char *name = tp_enum_name(&tp_schemas[kind].columns[column], value, &size);

    return (struct tp_sql_value){.type = TP_SQL_LASTING_TEXT, .size = (int)size, .text = name};
}

/* Each takes one row of its kind. A definition other than a thread already has its id. */
typedef void tp_sql_adder(struct tp_sql_input *input, const struct tp_batch *batch, size_t row);

tp_sql_adder tp_sql_add_mapping, tp_sql_add_frame, tp_sql_add_callsite; /* stacks.c */
tp_sql_adder tp_sql_note_event, tp_sql_add_sample, tp_sql_add_total;    /* events.c */
tp_sql_adder tp_sql_add_thread_state, tp_sql_add_state_total;           /* states.c */
tp_sql_adder tp_sql_add_counter, tp_sql_add_timeline_frame;             /* tracks.c */
tp_sql_adder tp_sql_note_thread, tp_sql_note_deletion;                  /* threads.c */
tp_sql_adder tp_sql_add_declared;                                       /* declared.c */
tp_handler tp_sql_add_slices;

/* These run at the end of the stream, because until then threads and events can be revised. */
void tp_sql_add_events(struct tp_sql_input *input);
void tp_sql_add_threads_and_code(struct tp_sql_input *input);
void tp_sql_add_other_tracks(struct tp_sql_input *input);

/* `utid` is NULL for labels of the whole input. */
void tp_sql_add_labels(struct tp_sql_input *input, struct tp_sql_value utid,
                       struct tp_texts labels);

#endif
