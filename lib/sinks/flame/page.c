/* Writes the page: its style, its markup, the profile and the script. The profile's description is
 * JSON, whose fields the type About in page/profile.js lists. columns.c writes its long arrays. */
#include <inttypes.h>

#include "base/json_writer.h"
#include "sinks/flame/palette.h"
#include "stream/warning.h"

static const unsigned char style[] = {
#include "sinks/flame/page/page.css.inc"
};
static const unsigned char body[] = {
#include "sinks/flame/page/page.html.inc"
};
static const unsigned char script[] = {
#include "sinks/flame/page/joined.js.inc"
};

/* A main thread with a smaller share of the samples only starts the others, as a JVM's does. */
static double least_main_share(const struct tp_flame *flame)
{
    enum tp_weight weight = flame->measures.items[flame->shown_measure].about.weight;

    return weight == TP_WEIGHT_PERIOD || weight == TP_WEIGHT_SAMPLES ? 0.05 : 0;
}

static bool is_same_process(const struct tp_flame_thread *a, const struct tp_flame_thread *b)
{
    return a->pid == b->pid && (a->pid != 0 || a->process == b->process);
}

/* Returns the thread that the page opens on: the heaviest main thread, unless several processes
 * have one. -1 stands for all threads. */
static int first_thread(const struct tp_flame *flame)
{
    double *widths = tp_alloc(flame->threads.keys.count, sizeof *widths);
    double whole = 0;
    bool has_several_processes = false;
    int first = -1;

    for (size_t i = 0; i < flame->cells.count; i++) {
        double width = tp_flame_cell_width(flame, i);

        widths[flame->cells.items[i].thread] += width;
        whole += width;
    }
    for (size_t i = 0; i < flame->threads.keys.count; i++) {
        const struct tp_flame_thread *thread = tp_flame_thread(flame, i);

        if (!thread->is_main || widths[i] == 0)
            continue;
        if (first >= 0 && !is_same_process(thread, tp_flame_thread(flame, (size_t)first)))
            has_several_processes = true;
        if (first < 0 || widths[i] > widths[first])
            first = (int)i;
    }
    if (has_several_processes || (first >= 0 && widths[first] < least_main_share(flame) * whole))
        first = -1;
    free(widths);
    return first;
}

/* Threads inherit their creator's name unless they set one. */
static bool is_namesake_of_main(const struct tp_flame *flame, const struct tp_flame_thread *thread)
{
    struct tp_flame_thread main_thread = *thread;

    main_thread.is_main = true;
    return !thread->is_main &&
           tp_intern_find(&flame->threads, &main_thread, sizeof main_thread) != 0;
}

static void put_threads(struct tp_json_writer *json, const struct tp_flame *flame)
{
    tp_json_begin_array(json, "threads");
    for (size_t i = 0; i < flame->threads.keys.count; i++) {
        const struct tp_flame_thread *thread = tp_flame_thread(flame, i);

        tp_json_begin_object(json, NULL);
        tp_json_put_format(json, "name", "%s%s", thread->name,
                           is_namesake_of_main(flame, thread) ? " (other threads)" : "");
        tp_json_put_text(json, "process", thread->process);
        tp_json_put_integer(json, "pid", thread->pid);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
    tp_json_put_integer(json, "firstThread", first_thread(flame));
}

static void put_measures(struct tp_json_writer *json, const struct tp_flame *flame)
{
    tp_json_begin_array(json, "measures");
    for (size_t i = 0; i < flame->measures.count; i++) {
        const struct tp_flame_measure *measure = &flame->measures.items[i];

        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "name", measure->about.name);
        tp_json_put_text(json, "unit", measure->about.unit);
        tp_json_put_text(json, "event", measure->event_name);
        tp_json_put_text(json, "weight", tp_weight_names[measure->about.weight]);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
    tp_json_put_integer(json, "firstMeasure", (int64_t)flame->shown_measure);
    tp_json_put_bool(json, "differential", flame->differential);
}

static void put_facts(struct tp_json_writer *json, const struct tp_flame *flame)
{
    tp_json_begin_array(json, "facts");
    for (size_t i = 0; i < flame->facts.count; i++) {
        tp_json_begin_array(json, NULL);
        tp_json_put_text(json, NULL, flame->facts.items[i].label);
        tp_json_put_text(json, NULL, flame->facts.items[i].value);
        tp_json_end_array(json);
    }
    tp_json_end_array(json);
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

static void put_legend(struct tp_json_writer *json, const struct tp_palette *palette)
{
    tp_json_begin_array(json, "legend");
    for (size_t i = 0; i < palette->legend.count; i++) {
        tp_json_begin_object(json, NULL);
        tp_json_put_text(json, "label", palette->legend.items[i].label);
        tp_json_put_format(json, "colour", "#%06" PRIx32, palette->legend.items[i].colour);
        tp_json_end_object(json);
    }
    tp_json_end_array(json);
}

/* Times are text, since a clock's reading has more digits than a JavaScript number. */
static void put_time(struct tp_json_writer *json, const struct tp_time_axis *axis)
{
    tp_json_begin_object(json, "axis");
    tp_json_put_format(json, "start", "%" PRId64, axis->count > 0 ? tp_bucket_start(axis, 0) : 0);
    tp_json_put_format(json, "width", "%" PRId64, axis->width);
    tp_json_put_integer(json, "count", axis->count);
    tp_json_end_object(json);

    tp_json_begin_array(json, "states");
    for (size_t state = 0; state < TP_STATE_COUNT; state++)
        tp_json_put_text(json, NULL, tp_state_names[state]);
    tp_json_end_array(json);
}

static void write_about(const struct tp_flame *flame, const struct tp_palette *palette, FILE *file)
{
    fputs("<script id=\"about\" type=\"application/json\">", file);

    struct tp_json_writer *json = tp_json_writer_open(file, TP_JSON_IN_HTML);

    tp_json_begin_object(json, NULL);
    put_facts(json, flame);
    put_losses(json, flame->losses);
    put_legend(json, palette);
    put_threads(json, flame);
    put_measures(json, flame);
    put_time(json, &flame->axis);
    tp_json_end_object(json);
    tp_json_writer_close(json);
    fputs("</script>\n", file);
}

void tp_flame_write_page(const struct tp_flame *flame, FILE *file)
{
    struct tp_palette palette = tp_palette_of(flame);

    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline'; style-src 'unsafe-inline'; worker-src blob:\">\n<title>",
          file);
    tp_write_escaped(file, flame->title);
    fprintf(file, "</title>\n<style>\n%s</style>\n</head>\n<body>\n%s", style, body);
    write_about(flame, &palette, file);
    tp_write_page_columns(flame, palette.colours, file);
    fprintf(file, "<script type=\"module\">\n%s</script>\n</body>\n</html>\n", script);
    tp_palette_deinit(&palette);
}
