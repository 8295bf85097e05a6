/* Writes the page: its style, its markup, the profile as JSON, and the scripts. tree.js describes
 * the JSON. */
#include <inttypes.h>

#include "base/json_writer.h"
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

static void put_colour(struct tp_json_writer *json, uint32_t colour)
{
    tp_json_put_format(json, "colour", "#%06" PRIx32, colour);
}

/* Threads inherit their creator's name unless they set one. */
static void put_thread(struct tp_json_writer *json, const struct tp_flame *flame,
                       const struct tp_flame_thread *thread)
{
    bool is_namesake = !thread->is_main && tp_flame_has_main_thread(flame, thread->name);

    tp_json_put_format(json, NULL, "%s%s", thread->name, is_namesake ? " (other threads)" : "");
}

static void put_losses(struct tp_json_writer *json, const struct tp_loss_counters *losses)
{
    struct tp_buffer text = {0};

    tp_json_begin_array(json, "losses");
    for (size_t i = 0; i < losses->list.count; i++) {
        const struct tp_loss_counter *counter = &losses->list.items[i];

        text.size = 0;
        tp_append_warning(&text, counter);
        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "text", tp_buffer_string(&text));
        tp_json_put_bool(json, "warns", counter->cause.severity == TP_WARNING);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
    tp_buffer_deinit(&text);
}

static void put_about(struct tp_json_writer *json, const struct tp_flame *flame,
                      const struct tp_palette *palette)
{
    tp_json_begin_object(json, "about");
    tp_json_begin_array(json, "facts");
    for (size_t i = 0; i < flame->facts.count; i++) {
        tp_json_begin_array(json, NULL);
        tp_json_put_text(json, NULL, flame->facts.items[i].label);
        tp_json_put_text(json, NULL, flame->facts.items[i].value);
        tp_json_end_array(json);
    }
    tp_json_end_array(json);
    put_losses(json, flame->losses);

    tp_json_begin_array(json, "legend");
    for (size_t i = 0; i < palette->legend.count; i++) {
        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "label", palette->legend.items[i].label);
        put_colour(json, palette->legend.items[i].colour);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);

    tp_json_begin_array(json, "threads");
    for (size_t i = 0; i < flame->threads.count; i++)
        put_thread(json, flame, &flame->threads.items[i]);
    tp_json_end_array(json);
    tp_json_put_integer(json, "firstThread", first_thread(flame));

    tp_json_begin_array(json, "measures");
    for (int i = 0; i < flame->measure_count; i++) {
        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "name", flame->measures[i].name);
        tp_json_put_text(json, "unit", flame->measures[i].unit);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
    tp_json_put_integer(json, "firstMeasure", flame->shown_measure);
    tp_json_put_integer(json, "countMeasure", flame->count_measure);
    tp_json_put_bool(json, "countsCalls", flame->counts_calls);
    tp_json_put_bool(json, "differential", flame->differential);
    tp_json_end_object(json);
}

static void put_frames(struct tp_json_writer *json, const struct tp_flame *flame,
                       const struct tp_palette *palette)
{
    tp_json_begin_array(json, "frames");
    for (uint32_t i = 0; i <= flame->frames.keys.count; i++) {
        const struct tp_flame_frame *frame = tp_flame_frame(flame, i);

        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "name", frame->name);
        tp_json_put_text(json, "place", frame->place);
        put_colour(json, palette->colours[i]);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
}

static void put_tree(struct tp_json_writer *json, const struct tp_flame *flame)
{
    const struct tp_node *nodes = flame->nodes.items;
    const struct tp_flame_cell *cells = flame->cells.items;

    tp_json_begin_array(json, "nodeParents");
    for (size_t i = 0; i < flame->nodes.count; i++)
        tp_json_put_integer(json, NULL, nodes[i].parent);
    tp_json_end_array(json);

    tp_json_begin_array(json, "nodeFrames");
    for (size_t i = 0; i < flame->nodes.count; i++)
        tp_json_put_integer(json, NULL, nodes[i].function);
    tp_json_end_array(json);

    tp_json_begin_array(json, "cellThreads");
    for (size_t i = 0; i < flame->cells.count; i++)
        tp_json_put_integer(json, NULL, cells[i].thread);
    tp_json_end_array(json);

    tp_json_begin_array(json, "cellNodes");
    for (size_t i = 0; i < flame->cells.count; i++)
        tp_json_put_integer(json, NULL, cells[i].node);
    tp_json_end_array(json);

    tp_json_begin_array(json, "cellWeights");
    for (int measure = 0; measure < flame->measure_count; measure++) {
        tp_json_begin_array(json, NULL);
        for (size_t i = 0; i < flame->cells.count; i++)
            tp_json_put_real(json, NULL, cells[i].self[measure]);
        tp_json_end_array(json);
    }
    tp_json_end_array(json);
}

static void write_profile(const struct tp_flame *flame, FILE *file)
{
    struct tp_palette palette = tp_palette_of(flame);
    struct tp_json_writer *json = tp_json_writer_open(file, TP_JSON_IN_HTML);

    tp_json_begin_object(json, NULL);
    put_about(json, flame, &palette);
    put_frames(json, flame, &palette);
    put_tree(json, flame);
    tp_json_end_object(json);
    tp_json_writer_close(json);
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
