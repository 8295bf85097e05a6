/* Packs the graph's long arrays for the page. page/profile.js says what each one means. Each is
 * a script element that holds base64 of zlib of the items. A number is LEB128, an amount is a
 * little-endian double, and a text ends in a newline.
 *
 * Nodes go depth first, sites in the order of their nodes, and cells in the order of their sites.
 * Most links are then small steps, which compress to almost nothing. */
#include <pthread.h>
#include <zlib.h>

#include "base/text.h"
#include "model/short_name.h"
#include "sinks/flame/flame.h"

struct packer {
    const struct tp_flame *flame;
    const uint32_t *colours;
    struct tp_buffer column;
    struct tp_buffer markup;         /* of the finished columns */
    uint32_t *nodes, *sites, *cells; /* the graph's indexes, in the page's order */
    uint32_t *site_places;           /* the reverse */
};

static void put_number(struct packer *packer, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        tp_append_byte(&packer->column, (uint8_t)(number | 0x80));
    tp_append_byte(&packer->column, (uint8_t)number);
}

static void put_amount(struct packer *packer, double amount)
{
    tp_append(&packer->column, &amount, sizeof amount);
}

static void put_text(struct packer *packer, const char *text)
{
    tp_append_printable(&packer->column, text);
    tp_append_byte(&packer->column, '\n');
}

/* Writes what has been put since the last column. Harder compression would make the page a tenth
 * smaller, and take longer than all the rest of its writing. */
static void end_column(struct packer *packer, const char *name)
{
    struct tp_buffer *column = &packer->column;
    uLongf size = compressBound(column->size);
    uint8_t *packed = tp_alloc(size, 1);

    if (compress2(packed, &size, column->bytes, column->size, Z_BEST_SPEED) != Z_OK)
        tp_out_of_memory();
    tp_append_format(&packer->markup, "<script id=\"column-%s\" type=\"text/plain\">", name);
    tp_append_base64(&packer->markup, packed, size);
    tp_append_string(&packer->markup, "</script>\n");
    column->size = 0;
    free(packed);
}

/* Turns the list of indexes by place into that of places by index, or the reverse. */
static uint32_t *inverse_of(const uint32_t *permutation, size_t count)
{
    uint32_t *inverse = tp_alloc(count, sizeof *inverse);

    for (uint32_t i = 0; i < count; i++)
        inverse[permutation[i]] = i;
    return inverse;
}

static void order_all(struct packer *packer)
{
    const struct tp_flame *flame = packer->flame;
    size_t site_count = flame->sites.count;
    uint32_t *keys = tp_alloc(TP_MAX(site_count, flame->cells.count), sizeof *keys);

    for (size_t i = 0; i < flame->nodes.count; i++)
        keys[i] = 1;
    tp_measure_subtrees(&flame->nodes, keys);

    uint32_t *node_places = tp_depth_first_ranks(&flame->nodes, keys, NULL);

    packer->nodes = inverse_of(node_places, flame->nodes.count);
    for (size_t i = 0; i < site_count; i++)
        keys[i] = node_places[flame->site_nodes.items[i]];
    packer->sites = tp_order_by_key(NULL, site_count, keys, sizeof *keys);
    packer->site_places = inverse_of(packer->sites, site_count);
    for (size_t i = 0; i < flame->cells.count; i++)
        keys[i] = packer->site_places[flame->cells.items[i].node];
    packer->cells = tp_order_by_key(NULL, flame->cells.count, keys, sizeof *keys);
    free(node_places);
    free(keys);
}

/* The number of characters in the first `size` bytes. */
static uint32_t characters_in(const char *text, size_t size)
{
    uint32_t count = 0;

    for (size_t i = 0; i < size; i++)
        count += !tp_continues_utf8(text[i]);
    return count;
}

/* A short name that is the whole name is left empty. Each has two numbers, which say where its
 * class and its function start. */
static void write_short_names(struct packer *packer, uint32_t count)
{
    struct tp_buffer text = {0};
    TP_VEC(uint32_t) starts = {0};

    for (uint32_t id = 0; id < count; id++) {
        const struct tp_flame_frame *frame = tp_flame_frame(packer->flame, id);

        text.size = 0;
        if (!frame->is_root)
            tp_append_short_name(&text, frame->name);

        const char *short_name = tp_buffer_string(&text);

        put_text(packer, tp_equal(short_name, frame->name) ? "" : short_name);
        TP_PUSH(&starts, characters_in(short_name, tp_owner_at(short_name)));
        TP_PUSH(&starts, characters_in(short_name, tp_own_name_at(short_name)));
    }
    end_column(packer, "frameShortNames");
    for (size_t i = 0; i < starts.count; i++)
        put_number(packer, starts.items[i]);
    end_column(packer, "frameNameStarts");
    tp_buffer_deinit(&text);
    free(starts.items);
}

static void *write_frames(void *context)
{
    struct packer *packer = context;
    const struct tp_flame *flame = packer->flame;
    uint32_t count = (uint32_t)flame->frames.keys.count + 1;

    for (uint32_t id = 0; id < count; id++)
        put_text(packer, tp_flame_frame(flame, id)->name);
    end_column(packer, "frameNames");
    write_short_names(packer, count);
    for (uint32_t id = 0; id < count; id++)
        put_text(packer, tp_flame_frame(flame, id)->place);
    end_column(packer, "framePlaces");
    for (uint32_t id = 0; id < count; id++)
        put_number(packer, packer->colours[id]);
    end_column(packer, "frameColours");
    for (uint32_t id = 0; id < count; id++)
        put_number(packer, !tp_flame_frame(flame, id)->is_root);
    end_column(packer, "frameIsFunction");
    return NULL;
}

static void write_nodes(struct packer *packer)
{
    const struct tp_node *nodes = packer->flame->nodes.items;
    const uint32_t *indexes = packer->nodes;
    size_t count = packer->flame->nodes.count;

    put_number(packer, 0);
    for (size_t place = 1; place < count; place++) {
        uint32_t parent = nodes[indexes[place]].parent;
        uint32_t climbs = 0;

        for (uint32_t node = indexes[place - 1]; node != parent; node = nodes[node].parent)
            climbs++;
        put_number(packer, climbs);
    }
    end_column(packer, "nodeClimbs");
}

/* A function has few callees, so a node's frame is given as a rank among those of its parent's. */
static void write_callees(struct packer *packer)
{
    const struct tp_node *nodes = packer->flame->nodes.items;
    size_t frame_count = packer->flame->frames.keys.count + 1;
    uint32_t *callee_counts = tp_alloc(frame_count, sizeof *callee_counts);
    TP_VEC(uint32_t) callers = {0}, callees = {0};
    struct tp_map ranks = {0}; /* from a caller and a callee to the rank + 1 */

    put_number(packer, 0);
    for (size_t place = 1; place < packer->flame->nodes.count; place++) {
        const struct tp_node *node = &nodes[packer->nodes[place]];
        uint32_t caller = nodes[node->parent].label;
        uint32_t rank = (uint32_t)tp_map_get(&ranks, tp_pair(caller, node->label));

        if (rank == 0) {
            rank = ++callee_counts[caller];
            tp_map_set(&ranks, tp_pair(caller, node->label), rank);
            TP_PUSH(&callers, caller);
            TP_PUSH(&callees, node->label);
        }
        put_number(packer, rank - 1);
    }
    end_column(packer, "nodeCalleeRanks");
    for (size_t frame = 0; frame < frame_count; frame++)
        put_number(packer, callee_counts[frame]);
    end_column(packer, "frameCalleeCounts");

    uint32_t *by_caller =
        tp_order_by_key(NULL, callers.count, callers.items, sizeof *callers.items);

    for (size_t place = 0; place < callees.count; place++)
        put_number(packer, callees.items[by_caller[place]]);
    end_column(packer, "callees");
    free(by_caller);
    free(callers.items);
    tp_map_deinit(&ranks);
    free(callee_counts);
    free(callees.items);
}

/* Without source lines each node has one site, so the page needs none. */
static void write_sites(struct packer *packer)
{
    const struct tp_node *sites = packer->flame->sites.items;
    const uint32_t *site_nodes = packer->flame->site_nodes.items;
    const uint32_t *indexes = packer->sites;
    size_t count = packer->flame->lines.keys.count > 0 ? packer->flame->sites.count : 0;
    uint32_t *ranks = tp_alloc(count, sizeof *ranks); /* of each site among those of its node */

    for (size_t place = 0; place < count; place++) {
        uint32_t site = indexes[place], previous = indexes[place > 0 ? place - 1 : 0];
        bool starts_node = site_nodes[site] != site_nodes[previous];

        if (place > 0 && !starts_node)
            ranks[site] = ranks[previous] + 1;
        put_number(packer, starts_node);
    }
    end_column(packer, "siteNodeSteps");
    for (size_t place = 0; place < count; place++)
        put_number(packer, ranks[sites[indexes[place]].parent]);
    end_column(packer, "siteParentRanks");
    for (size_t place = 0; place < count; place++)
        put_number(packer, packer->flame->site_labels.items[sites[indexes[place]].label].line);
    end_column(packer, "siteLines");
    free(ranks);
}

static const struct tp_flame_line *line_with_id(const struct tp_flame *flame, uint32_t id)
{
    static const struct tp_flame_line unknown = {.file = ""};

    return id == 0 ? &unknown : tp_interned(&flame->lines, id);
}

static void write_lines(struct packer *packer)
{
    const struct tp_flame *flame = packer->flame;
    size_t count = flame->lines.keys.count + 1;

    for (uint32_t id = 0; id < count; id++)
        put_text(packer, line_with_id(flame, id)->file);
    end_column(packer, "lineFiles");
    for (uint32_t id = 0; id < count; id++)
        put_number(packer, (uint32_t)line_with_id(flame, id)->number);
    end_column(packer, "lineNumbers");
    for (size_t id = 0; id < flame->line_texts.count; id++)
        put_text(packer, flame->line_texts.items[id] ? flame->line_texts.items[id] : "");
    end_column(packer, "lineTexts");
}

static void write_cells(struct packer *packer)
{
    const struct tp_flame *flame = packer->flame;
    const struct tp_cell *cells = flame->cells.items;
    const uint32_t *indexes = packer->cells;
    size_t count = flame->cells.count;
    uint32_t previous_site = 0;

    for (size_t place = 0; place < count; place++) {
        uint32_t site = packer->site_places[cells[indexes[place]].node];

        put_number(packer, site - previous_site);
        previous_site = site;
    }
    end_column(packer, "cellSiteSteps");
    for (size_t place = 0; place < count; place++)
        put_number(packer, cells[indexes[place]].thread);
    end_column(packer, "cellThreads");
    for (size_t place = 0; place < count; place++)
        put_number(packer, flame->axis.count > 0 ? cells[indexes[place]].bucket : 0);
    end_column(packer, "cellBuckets");

    for (size_t m = 0; m < flame->measures.count; m++) {
        char *name = tp_format("cellWeights%zu", m);

        for (size_t place = 0; place < count; place++)
            put_amount(packer, flame->measures.items[m].selves.items[indexes[place]]);
        end_column(packer, name);
        free(name);
    }
}

static void write_states(struct packer *packer)
{
    for (size_t i = 0; i < packer->flame->state_runs.count; i++) {
        const struct tp_flame_run *run = &packer->flame->state_runs.items[i];

        put_number(packer, run->thread);
        put_number(packer, run->first);
        put_number(packer, run->length);
        put_number(packer, run->state);
    }
    end_column(packer, "stateRuns");
}

static void finish_packer(struct packer *packer, FILE *file)
{
    fwrite(packer->markup.bytes, 1, packer->markup.size, file);
    free(packer->nodes);
    free(packer->sites);
    free(packer->cells);
    free(packer->site_places);
    tp_buffer_deinit(&packer->column);
    tp_buffer_deinit(&packer->markup);
}

/* The earlier stages have ended by now, so a second thread packs the names on an idle core. */
void tp_write_page_columns(const struct tp_flame *flame, const uint32_t *colours, FILE *file)
{
    struct packer frames = {.flame = flame, .colours = colours};
    struct packer packer = {.flame = flame};
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, write_frames, &frames) == 0;

    order_all(&packer);
    write_nodes(&packer);
    write_callees(&packer);
    write_sites(&packer);
    write_lines(&packer);
    write_cells(&packer);
    write_states(&packer);
    if (has_thread)
        pthread_join(thread, NULL);
    else
        write_frames(&frames);
    finish_packer(&frames, file);
    finish_packer(&packer, file);
}
