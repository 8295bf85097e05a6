/* Writes a still picture, with no script: the heading, the boxes, the legend and the losses. */
#include <inttypes.h>

#include "base/text.h"
#include "model/short_name.h"
#include "profile/amounts.h"
#include "sinks/flame/palette.h"
#include "stream/warning.h"

/* In pixels. The font is monospaced, so that a label's width is known here. */
enum {
    WIDTH = 1280,
    MARGIN = 16,
    HEADING_HEIGHT = 66,
    ROW_HEIGHT = 18,
    BASELINE = 13,
    PADDING = 3
};
static const double narrowest_box = 0.25;
static const double letter_width = 6.65;

struct box {
    uint32_t parent;
    const char *name;
    uint32_t depth;
    double *totals; /* by measure */
    double weight;  /* what its width stands for */
    double left, width;
    double next_left; /* where its next child goes */
};

/* Parents first, and then siblings from the widest. */
static int compare_boxes(const void *left, const void *right)
{
    const struct box *a = *(struct box *const *)left, *b = *(struct box *const *)right;

    if (a->parent != b->parent)
        return TP_COMPARE(a->parent, b->parent);
    if (a->width != b->width)
        return TP_COMPARE(b->width, a->width);
    return TP_COMPARE(a, b);
}

/* Returns a box for each node. The root's `totals` start the array that holds those of all. */
static struct box *sum_boxes(const struct tp_flame *flame)
{
    size_t measure_count = flame->measures.count;
    struct box *boxes = tp_alloc(flame->nodes.count, sizeof *boxes);
    double *totals = tp_alloc(flame->nodes.count * measure_count, sizeof *totals);

    for (size_t i = 0; i < flame->cells.count; i++) {
        size_t node = flame->site_nodes.items[flame->cells.items[i].node];

        boxes[node].weight += tp_flame_cell_width(flame, i);
        for (size_t m = 0; m < measure_count; m++)
            totals[node * measure_count + m] += flame->measures.items[m].selves.items[i];
    }
    for (uint32_t node = (uint32_t)flame->nodes.count - 1; node > 0; node--) {
        struct box *box = &boxes[node];

        box->parent = flame->nodes.items[node].parent;
        box->name = tp_flame_frame(flame, flame->nodes.items[node].label)->name;
        box->totals = totals + node * measure_count;
        boxes[box->parent].weight += box->weight;
        for (size_t m = 0; m < measure_count; m++)
            totals[box->parent * measure_count + m] += box->totals[m];
    }
    boxes[0].name = tp_flame_frame(flame, 0)->name;
    boxes[0].totals = totals;
    return boxes;
}

/* Gives a place to the boxes that are wide enough to see. Returns the number of rows. */
static uint32_t place_boxes(const struct tp_flame *flame, struct box *boxes)
{
    double whole = boxes[0].weight;
    TP_VEC(struct box *) visible = {0};
    uint32_t rows = 1;

    if (whole == 0)
        return 0;
    for (size_t node = 0; node < flame->nodes.count; node++) {
        boxes[node].width = boxes[node].weight / whole * (WIDTH - 2 * MARGIN);
        if (node > 0 && boxes[node].width >= narrowest_box)
            TP_PUSH(&visible, &boxes[node]);
    }
    TP_SORT(&visible, compare_boxes);

    boxes[0].left = boxes[0].next_left = MARGIN;
    for (size_t i = 0; i < visible.count; i++) {
        struct box *box = visible.items[i], *parent = &boxes[box->parent];

        box->depth = parent->depth + 1;
        box->left = box->next_left = parent->next_left;
        parent->next_left += box->width;
        rows = TP_MAX(rows, box->depth + 1);
    }
    free(visible.items);
    return rows;
}

static void write_tooltip(const struct tp_flame *flame, const struct box *box,
                          const struct box *root, FILE *file)
{
    struct tp_buffer text = {0};

    for (size_t m = 0; m < flame->measures.count; m++) {
        const struct tp_measure *measure = &flame->measures.items[m].about;

        /* The calls of its callees are not a function's own. */
        if (measure->weight == TP_WEIGHT_CALLS && !flame->differential && m != flame->shown_measure)
            continue;

        const char *side = m == TP_FLAME_BASE ? "base" : "new";

        tp_append_format(&text, "%s%s: ", text.size == 0 ? " (" : "; ",
                         flame->differential ? side : measure->name);
        tp_append_amount(&text, box->totals[m], measure->unit);
        tp_append_format(&text, ", %.1f%%", tp_percent(box->totals[m], root->totals[m]));
    }
    fputs("<title>", file);
    tp_write_escaped(file, box->name);
    tp_write_escaped(file, tp_buffer_string(&text));
    fputs(")</title>", file);
    tp_buffer_deinit(&text);
}

static void write_box(const struct tp_flame *flame, const struct box *box, const struct box *root,
                      uint32_t colour, FILE *file)
{
    const double shortest_label = 3;
    double room = (box->width - 2 * PADDING) / letter_width;
    uint32_t top = HEADING_HEIGHT + box->depth * ROW_HEIGHT;

    fputs("<g>", file);
    write_tooltip(flame, box, root, file);
    fprintf(file,
            "<rect x=\"%.2f\" y=\"%" PRIu32 "\" width=\"%.2f\" height=\"%d\" rx=\"2\" "
            "fill=\"#%06" PRIx32 "\"/>",
            box->left, top, box->width - TP_MIN(1, box->width / 4), ROW_HEIGHT - 1, colour);
    if (room >= shortest_label) {
        struct tp_buffer label = {0};

        if (tp_utf8_length(box->name) <= (size_t)room)
            tp_append_string(&label, box->name);
        else
            tp_append_fitted_name(&label, box->name, (size_t)room);
        fprintf(file, "<text x=\"%.2f\" y=\"%" PRIu32 "\">", box->left + PADDING, top + BASELINE);
        tp_write_escaped(file, tp_buffer_string(&label));
        fputs("</text>", file);
        tp_buffer_deinit(&label);
    }
    fputs("</g>\n", file);
}

static void write_heading(const struct tp_flame *flame, FILE *file)
{
    fprintf(file, "<text x=\"%d\" y=\"30\" font-family=\"sans-serif\" font-size=\"19\">", MARGIN);
    tp_write_escaped(file, flame->title);
    fprintf(file, "</text>\n<text x=\"%d\" y=\"52\" fill=\"#596070\">", MARGIN);
    if (!flame->differential) {
        fputs("width: ", file);
        tp_write_escaped(file, flame->measures.items[flame->shown_measure].about.name);
    }
    for (size_t i = 0; i < flame->facts.count; i++) {
        fputs(i == 0 && flame->differential ? "" : " · ", file);
        tp_write_escaped(file, flame->facts.items[i].label);
        fputs(": ", file);
        tp_write_escaped(file, flame->facts.items[i].value);
    }
    fputs("</text>\n", file);
}

/* The size in bytes of as many words of `text` as fit across the picture. */
static size_t first_line_size(const char *text)
{
    size_t room = (size_t)((WIDTH - 2 * MARGIN) / letter_width);
    size_t size = 0, last_space = 0;

    for (size_t length = 0; text[size] != '\0' && length < room; length++) {
        do
            size++;
        while (tp_continues_utf8(text[size]));
        if (text[size] == ' ')
            last_space = size;
    }
    return text[size] == '\0' || last_space == 0 ? size : last_space;
}

/* SVG does not wrap text, so this breaks the warnings into lines. Returns their number. */
static size_t wrap_warnings(const struct tp_loss_counters *losses, struct tp_buffer *lines)
{
    struct tp_buffer text = {0};
    size_t count = 0;

    for (size_t i = 0; i < losses->list.count; i++) {
        text.size = 0;
        tp_append_warning(&text, &losses->list.items[i]);
        for (const char *rest = tp_buffer_string(&text); *rest != '\0'; count++) {
            size_t size = first_line_size(rest);

            tp_append(lines, rest, size);
            tp_append_byte(lines, '\0');
            rest += size + strspn(rest + size, " ");
        }
    }
    tp_buffer_deinit(&text);
    return count;
}

static void write_footer(const struct tp_palette *palette, struct tp_buffer *warnings, size_t top,
                         FILE *file)
{
    fprintf(file, "<text x=\"%d\" y=\"%zu\">", MARGIN, top + BASELINE);
    for (size_t i = 0; i < palette->legend.count; i++) {
        fprintf(file, "<tspan dx=\"%d\" font-size=\"16\" fill=\"#%06" PRIx32 "\">■</tspan> ",
                i == 0 ? 0 : MARGIN, palette->legend.items[i].colour);
        tp_write_escaped(file, palette->legend.items[i].label);
    }
    fputs("</text>\n", file);

    for (size_t at = 0; at < warnings->size; at += strlen(tp_buffer_string(warnings) + at) + 1) {
        top += ROW_HEIGHT;
        fprintf(file, "<text x=\"%d\" y=\"%zu\" fill=\"#a35200\">", MARGIN, top + BASELINE);
        tp_write_escaped(file, tp_buffer_string(warnings) + at);
        fputs("</text>\n", file);
    }
}

void tp_flame_write_svg(const struct tp_flame *flame, FILE *file)
{
    struct tp_palette palette = tp_palette_of(flame);
    struct box *boxes = sum_boxes(flame);
    struct tp_buffer warnings = {0};
    size_t footer_top = HEADING_HEIGHT + (size_t)place_boxes(flame, boxes) * ROW_HEIGHT + MARGIN;
    size_t height =
        footer_top + (1 + wrap_warnings(flame->losses, &warnings)) * ROW_HEIGHT + MARGIN;

    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\" fill=\"#1b1e27\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fdfcfa\"/>\n",
            WIDTH, height, WIDTH, height);
    write_heading(flame, file);
    for (size_t node = 0; node < flame->nodes.count; node++) {
        const struct box *box = &boxes[node];

        if (box->width < narrowest_box)
            continue;

        uint32_t colour = palette.colours[flame->nodes.items[node].label];

        if (flame->differential)
            colour = tp_change_colour(box->totals[TP_FLAME_BASE], box->totals[TP_FLAME_NEW]);
        write_box(flame, box, &boxes[0], colour, file);
    }
    write_footer(&palette, &warnings, footer_top, file);
    fputs("</svg>\n", file);
    tp_buffer_deinit(&warnings);
    free(boxes[0].totals);
    free(boxes);
    tp_palette_deinit(&palette);
}
