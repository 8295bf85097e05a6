/* The document: its threads and the facts about it. The format is that of src/types/profile.ts in
 * the Firefox Profiler's source. The viewer upgrades any older version as it loads it. */
#include <zlib.h>

#include "base/text.h"
#include "profile/amounts.h"
#include "sinks/common/gzip_file.h"
#include "sinks/firefox/columns.h"
#include "stream/warning.h"

enum { PROCESSED_FORMAT_VERSION = 61, GECKO_FORMAT_VERSION = 33 };

static const char *const marker_types[] = {
    [TP_FIREFOX_SLICE] = "Slice",
    [TP_FIREFOX_STATE] = "ThreadState",
    [TP_FIREFOX_COUNTER] = "Counter",
};

struct writer {
    const struct tp_firefox_export *exporter;
    const struct tp_measure *measure;
    struct tp_firefox_columns columns;
    struct tp_json_writer *json;
    size_t busiest_thread; /* its index among those that were written */
};

/* Takes the next values, which are this column's. */
static void write_column(struct writer *writer, const char *key, size_t length)
{
    struct tp_sorted item;

    tp_json_begin_array(writer->json, key);
    for (size_t i = 0; i < length && tp_sorter_next(writer->columns.values, &item); i++) {
        double value;

        memcpy(&value, item.bytes, sizeof value);
        tp_json_put_real(writer->json, NULL, value);
    }
    tp_json_end_array(writer->json);
}

static const char *weight_type(const char *unit)
{
    if (tp_equal(unit, TP_NANOSECONDS))
        return "tracing-ms";
    return tp_equal(unit, "bytes") ? "bytes" : "samples";
}

static void write_samples(struct writer *writer, size_t length)
{
    tp_json_begin_object(writer->json, "samples");
    tp_json_put_integer(writer->json, "length", (int64_t)length);
    tp_json_put_text(writer->json, "weightType", weight_type(writer->measure->unit));
    write_column(writer, "time", length);
    write_column(writer, "stack", length);
    write_column(writer, "weight", length);
    if (writer->columns.has_cpu)
        write_column(writer, "threadCPUDelta", length);
    tp_json_end_object(writer->json);
}

static void write_markers(struct writer *writer, size_t length)
{
    struct tp_json_writer *json = writer->json;
    struct tp_sorted item;

    tp_json_begin_object(json, "markers");
    tp_json_put_integer(json, "length", (int64_t)length);
    write_column(writer, "name", length);
    write_column(writer, "startTime", length);
    write_column(writer, "endTime", length);
    write_column(writer, "phase", length);
    tp_firefox_fill_column(json, "category", length, 0);
    tp_json_begin_array(json, "data");
    for (size_t i = 0; i < length && tp_sorter_next(writer->columns.values, &item); i++) {
        struct tp_firefox_marker_data data;

        memcpy(&data, item.bytes, sizeof data);
        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "type", marker_types[data.kind]);
        tp_json_put_real(json, data.kind == TP_FIREFOX_COUNTER ? "value" : "name", data.value);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
    tp_json_end_object(json);
}

static void write_thread(struct writer *writer, const struct tp_firefox_track *track,
                         const struct tp_firefox_track_sums *sums)
{
    struct tp_json_writer *json = writer->json;

    tp_json_begin_object(json, NULL);
    tp_json_put_text(json, "name", track->name);
    tp_json_put_text(json, "processName", track->process);
    tp_json_put_text(json, "pid", track->pid);
    tp_json_put_text(json, "tid", track->tid);
    tp_json_put_bool(json, "isMainThread", track->is_main);
    tp_json_put_text(json, "processType", "default");
    tp_json_put_integer(json, "processStartupTime", 0);
    tp_json_put_null(json, "processShutdownTime");
    tp_json_put_integer(json, "registerTime", 0);
    tp_json_put_null(json, "unregisterTime");
    tp_firefox_fill_column(json, "pausedRanges", 0, 0);
    write_samples(writer, sums->samples);
    write_markers(writer, sums->markers);
    tp_json_end_object(json);
}

static void write_threads(struct writer *writer)
{
    size_t written = 0;
    size_t most_samples = 0;

    tp_json_begin_array(writer->json, "threads");
    for (size_t i = 0; i < writer->exporter->tracks.count; i++) {
        const struct tp_firefox_track_sums *sums = &writer->columns.sums[i];

        if (sums->samples == 0 && sums->markers == 0)
            continue;
        if (sums->weighted_samples > most_samples) {
            most_samples = sums->weighted_samples;
            writer->busiest_thread = written;
        }
        write_thread(writer, &writer->exporter->tracks.items[i], sums);
        written++;
    }

    /* The viewer refuses a profile with no threads. */
    if (written == 0)
        write_thread(writer, &writer->exporter->tracks.items[0], &writer->columns.sums[0]);
    tp_json_end_array(writer->json);
}

/* Writes a list of one object that has two strings, as a schema's fields and graphs are. */
static void write_pair(struct tp_json_writer *json, const char *list, const char *key,
                       const char *property, const char *value)
{
    tp_json_begin_array(json, list);
    tp_json_begin_object(json, NULL);
    tp_json_put_text(json, "key", key);
    tp_json_put_text(json, property, value);
    tp_json_end_object(json);
    tp_json_end_array(json);
}

/* A counter is a graph of markers. The format's own counters would lose their first value. */
static void write_marker_schema(struct tp_json_writer *json, enum tp_firefox_row_kind kind)
{
    bool is_counter = kind == TP_FIREFOX_COUNTER;
    const char *label = is_counter ? "{marker.data.value}" : "{marker.data.name}";

    tp_json_begin_object(json, NULL);
    tp_json_put_text(json, "name", marker_types[kind]);
    tp_json_put_text(json, "chartLabel", label);
    tp_json_put_text(json, "tableLabel", label);
    tp_json_begin_array(json, "display");
    tp_json_put_text(json, NULL, "marker-chart");
    tp_json_put_text(json, NULL, "marker-table");
    tp_json_end_array(json);
    if (is_counter) {
        write_pair(json, "fields", "value", "format", "decimal");
        write_pair(json, "graphs", "value", "type", "line");
    } else {
        tp_json_put_text(json, "tooltipLabel", label);
        write_pair(json, "fields", "name", "format", "unique-string");
    }
    tp_json_end_object(json);
}

static void write_fact(struct tp_json_writer *json, const char *label, const char *value)
{
    struct tp_buffer text = {0};

    tp_append_printable(&text, value);
    tp_json_begin_object(json, NULL);
    tp_json_put_text(json, "label", label);
    tp_json_put_text(json, "format", "string");
    tp_json_put_text(json, "value", tp_buffer_string(&text));
    tp_json_end_object(json);
    tp_buffer_deinit(&text);
}

static void write_facts(struct writer *writer, const struct tp_loss_counters *losses)
{
    struct tp_json_writer *json = writer->json;

    tp_json_begin_array(json, "extra");
    tp_json_begin_object(json, NULL);
    tp_json_put_text(json, "label", "Recording");
    tp_json_begin_array(json, "entries");
    write_fact(json, "Event",
               writer->exporter->profile.events.items[writer->measure->event].about.name);
    write_fact(json, "Weight", writer->measure->name);
    if (writer->columns.has_made_up_times)
        write_fact(json, "Note",
                   "Some stacks were recorded with no time, so their place on the timeline means "
                   "nothing.");
    for (size_t i = 0; i < losses->list.count; i++) {
        const struct tp_loss_counter *loss = &losses->list.items[i];
        char *message = tp_warning_message(loss);

        write_fact(json, loss->cause.severity == TP_WARNING ? "Warning" : "Note", message);
        free(message);
    }
    tp_json_end_array(json);
    tp_json_end_object(json);
    tp_json_end_array(json);
}

static void write_meta(struct writer *writer, const struct tp_loss_counters *losses)
{
    const struct tp_profile *profile = &writer->exporter->profile;
    struct tp_json_writer *json = writer->json;
    struct tp_buffer title = {0};

    tp_append_inputs(&title, profile->recordings.items, profile->recording_count);
    tp_json_begin_object(json, "meta");
    tp_json_put_integer(json, "version", GECKO_FORMAT_VERSION);
    tp_json_put_integer(json, "preprocessedProfileVersion", PROCESSED_FORMAT_VERSION);
    tp_json_put_text(json, "product", tp_buffer_string(&title));
    tp_json_put_text(json, "importedFrom", "tracepipe");
    tp_json_put_real(json, "interval", writer->columns.interval);
    tp_json_put_integer(json, "startTime", 0);
    tp_json_put_integer(json, "profilingStartTime", 0);
    tp_json_put_real(json, "profilingEndTime", writer->columns.end + writer->columns.interval);
    tp_json_put_integer(json, "processType", 0);
    tp_json_put_integer(json, "stackwalk", 1);
    if (writer->columns.has_cpu) {
        tp_json_begin_object(json, "sampleUnits");
        tp_json_put_text(json, "time", "ms");
        tp_json_put_text(json, "eventDelay", "ms");
        tp_json_put_text(json, "threadCPUDelta", "ns");
        tp_json_end_object(json);
    }

    /* These keep the viewer from asking Mozilla's servers about binaries and source files. */
    tp_json_put_bool(json, "symbolicated", true);
    tp_json_put_bool(json, "symbolicationNotSupported", true);
    tp_json_put_bool(json, "sourceCodeIsNotOnSearchfox", true);

    tp_firefox_fill_column(json, "initialSelectedThreads", 1, (double)writer->busiest_thread);
    tp_firefox_write_categories(json);
    tp_json_begin_array(json, "markerSchema");
    write_marker_schema(json, TP_FIREFOX_SLICE);
    write_marker_schema(json, TP_FIREFOX_STATE);
    write_marker_schema(json, TP_FIREFOX_COUNTER);
    tp_json_end_array(json);
    write_facts(writer, losses);
    tp_json_end_object(json);
    tp_buffer_deinit(&title);
}

bool tp_firefox_export_write(struct tp_firefox_export *exporter, const struct tp_measure *measure,
                             const struct tp_loss_counters *losses, FILE *file,
                             struct tp_error *err)
{
    struct writer writer = {.exporter = exporter, .measure = measure};

    tp_firefox_columns_init(&writer.columns, exporter, measure);

    bool ok = tp_sorter_check(exporter->rows, err) && tp_sorter_check(writer.columns.values, err);

    if (ok) {
        FILE *packed = tp_gzip_into(file, Z_BEST_SPEED);

        writer.json = tp_json_writer_open(packed, TP_JSON_COMPACT);
        tp_json_begin_object(writer.json, NULL);
        write_threads(&writer);
        tp_firefox_write_tables(&writer.columns.tables, writer.json);
        write_meta(&writer, losses);
        tp_json_end_object(writer.json);
        tp_json_writer_close(writer.json);
        fclose(packed);
        ok = tp_sorter_check(writer.columns.values, err);
    }
    tp_firefox_columns_deinit(&writer.columns);
    return ok;
}
