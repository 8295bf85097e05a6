/* Writes the page: its style, its markup, the profile as JSON, and the scripts. tree.js describes
 * the JSON. */
#include <inttypes.h>
#include <jansson.h>

#include "sinks/flame/markup.h"
#include "sinks/flame/palette.h"
#include "stream/warning.h"

static const unsigned char style[] = {
#include "sinks/flame/page.css.inc"
};
static const unsigned char body[] = {
#include "sinks/flame/page.html.inc"
};
static const unsigned char tree_script[] = {
#include "sinks/flame/tree.js.inc"
};
static const unsigned char graph_script[] = {
#include "sinks/flame/graph.js.inc"
};
static const unsigned char page_script[] = {
#include "sinks/flame/page.js.inc"
};

/* Escapes `<`, which could end the script element. JSON has it only inside strings. */
static int write_json_piece(const char *piece, size_t size, void *file)
{
    for (size_t i = 0; i < size; i++) {
        if (piece[i] == '<')
            fputs("\\u003c", file);
        else
            putc(piece[i], file);
    }
    return 0;
}

/* Releases `value`. */
static void write_json(json_t *value, FILE *file)
{
    if (json_dump_callback(value, write_json_piece, file, JSON_COMPACT) != 0)
        tp_out_of_memory();
    json_decref(value);
}

static json_t *colour_json(uint32_t colour)
{
    return json_sprintf("#%06" PRIx32, colour);
}

/* A sampled main thread with less than this share only starts the others, as a JVM's does. */
static double least_main_share(const struct tp_flame *flame)
{
    enum tp_weight weight = flame->measures[flame->shown_measure].weight;

    return weight == TP_WEIGHT_PERIOD || weight == TP_WEIGHT_SAMPLES ? 0.05 : 0;
}

/* The heaviest main thread, unless several processes have one. -1 stands for all threads. */
static int first_thread(const struct tp_flame *flame)
{
    double *widths = tp_alloc(flame->threads.count, sizeof *widths);
    const struct tp_flame_thread *threads = flame->threads.items;
    double whole = 0;
    bool has_several_processes = false;
    int first = -1;

    for (size_t i = 0; i < flame->cells.count; i++) {
        double width = tp_flame_width(flame, flame->cells.items[i].self);

        widths[flame->cells.items[i].thread] += width;
        whole += width;
    }
    for (int i = 0; i < (int)flame->threads.count; i++) {
        if (!threads[i].is_main || widths[i] == 0)
            continue;
        has_several_processes |= first >= 0 && threads[i].pid != threads[first].pid;
        if (first < 0 || widths[i] > widths[first])
            first = i;
    }
    if (has_several_processes || (first >= 0 && widths[first] < least_main_share(flame) * whole))
        first = -1;
    free(widths);
    return first;
}

/* Threads inherit their creator's name unless they set one. */
static json_t *thread_label(const struct tp_flame *flame, const struct tp_flame_thread *thread)
{
    bool is_namesake = !thread->is_main && tp_flame_has_main_thread(flame, thread->name);

    return json_sprintf("%s%s", thread->name, is_namesake ? " (other threads)" : "");
}

static json_t *losses_json(const struct tp_loss_counters *losses)
{
    json_t *list = json_array();
    struct tp_buffer text = {0};

    for (size_t i = 0; i < losses->list.count; i++) {
        const struct tp_loss_counter *counter = &losses->list.items[i];

        text.size = 0;
        tp_append_warning(&text, counter);
        json_array_append_new(list, json_pack("{ss sb}", "text", tp_buffer_string(&text), "warns",
                                              counter->cause.severity == TP_WARNING));
    }
    tp_buffer_deinit(&text);
    return list;
}

static json_t *about_json(const struct tp_flame *flame, const struct tp_palette *palette)
{
    json_t *facts = json_array(), *legend = json_array();
    json_t *threads = json_array(), *measures = json_array();

    for (size_t i = 0; i < flame->facts.count; i++) {
        const struct tp_flame_fact *fact = &flame->facts.items[i];

        json_array_append_new(facts, json_pack("[ss]", fact->label, fact->value));
    }
    for (size_t i = 0; i < palette->legend.count; i++) {
        const struct tp_legend_entry *entry = &palette->legend.items[i];

        json_array_append_new(legend, json_pack("{ss so}", "label", entry->label, "colour",
                                                colour_json(entry->colour)));
    }
    for (size_t i = 0; i < flame->threads.count; i++)
        json_array_append_new(threads, thread_label(flame, &flame->threads.items[i]));
    for (int i = 0; i < flame->measure_count; i++) {
        const struct tp_measure *measure = &flame->measures[i];

        json_array_append_new(measures,
                              json_pack("{ss ss}", "name", measure->name, "unit", measure->unit));
    }

    json_t *about = json_object();

    json_object_set_new(about, "facts", facts);
    json_object_set_new(about, "losses", losses_json(flame->losses));
    json_object_set_new(about, "legend", legend);
    json_object_set_new(about, "threads", threads);
    json_object_set_new(about, "firstThread", json_integer(first_thread(flame)));
    json_object_set_new(about, "measures", measures);
    json_object_set_new(about, "firstMeasure", json_integer(flame->shown_measure));
    json_object_set_new(about, "countMeasure", json_integer(flame->count_measure));
    json_object_set_new(about, "countsCalls", json_boolean(flame->counts_calls));
    json_object_set_new(about, "differential", json_boolean(flame->differential));
    return about;
}

static const char *comma_before(size_t index)
{
    return index == 0 ? "" : ",";
}

static void write_frames(const struct tp_flame *flame, const struct tp_palette *palette, FILE *file)
{
    for (uint32_t id = 0; id <= flame->frames.keys.count; id++) {
        const struct tp_flame_frame *frame = tp_flame_frame(flame, id);

        fputs(comma_before(id), file);
        write_json(json_pack("{ss ss so}", "name", frame->name, "place", frame->place, "colour",
                             colour_json(palette->colours[id])),
                   file);
    }
}

/* The long arrays are printed directly: as JSON values they would take ten times the memory. */
static void write_profile(const struct tp_flame *flame, FILE *file)
{
    struct tp_palette palette = tp_palette_of(flame);
    const struct tp_node *nodes = flame->nodes.items;
    const struct tp_flame_cell *cells = flame->cells.items;

    fputs("{\"about\":", file);
    write_json(about_json(flame, &palette), file);
    fputs(",\n\"frames\":[", file);
    write_frames(flame, &palette, file);
    fputs("],\n\"nodeParents\":[", file);
    for (size_t i = 0; i < flame->nodes.count; i++)
        fprintf(file, "%s%" PRIu32, comma_before(i), nodes[i].parent);
    fputs("],\n\"nodeFrames\":[", file);
    for (size_t i = 0; i < flame->nodes.count; i++)
        fprintf(file, "%s%" PRIu32, comma_before(i), nodes[i].function);
    fputs("],\n\"cellThreads\":[", file);
    for (size_t i = 0; i < flame->cells.count; i++)
        fprintf(file, "%s%" PRIu32, comma_before(i), cells[i].thread);
    fputs("],\n\"cellNodes\":[", file);
    for (size_t i = 0; i < flame->cells.count; i++)
        fprintf(file, "%s%" PRIu32, comma_before(i), cells[i].node);
    fputs("],\n\"cellWeights\":[", file);
    for (int measure = 0; measure < flame->measure_count; measure++) {
        fprintf(file, "%s[", comma_before((size_t)measure));
        for (size_t i = 0; i < flame->cells.count; i++)
            fprintf(file, "%s%.15g", comma_before(i), cells[i].self[measure]);
        fputs("]", file);
    }
    fputs("]}", file);
    tp_palette_deinit(&palette);
}

void tp_flame_write_page(const struct tp_flame *flame, FILE *file)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n<title>",
          file);
    tp_write_escaped(file, flame->title);
    fprintf(file, "</title>\n<style>\n%s</style>\n</head>\n<body>\n%s", style, body);
    fputs("<script id=\"profile\" type=\"application/json\">", file);
    write_profile(flame, file);
    fprintf(file, "</script>\n<script>\n\"use strict\";\n%s\n%s\n%s</script>\n</body>\n</html>\n",
            tree_script, graph_script, page_script);
}
