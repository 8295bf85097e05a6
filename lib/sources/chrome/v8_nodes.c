#include "sources/chrome/v8_nodes.h"

#include <inttypes.h>

#include "base/text.h"

struct tp_v8_node {
    uint32_t profile;
    uint32_t id;
    uint32_t parent;
    const char *function;
    const char *url;
    uint32_t line; /* this and the next count from 1, and are 0 if unknown */
    uint32_t column;
    int64_t self_size;
    size_t next_position; /* its range of `positions` */
    size_t positions_end;

    uint32_t depth;    /* 0 until it is known */
    uint32_t callsite; /* 0 until it is written */
};

/* A node names its children or its parent by id, and those may come later. */
struct tp_v8_link {
    uint32_t node;
    uint32_t other_id;
    bool other_is_child;
};

struct tp_v8_position {
    uint32_t line;
    uint32_t ticks;
};

static struct tp_v8_node *node_at(const struct tp_v8_nodes *tree, uint32_t node)
{
    return &tree->nodes.items[node - 1];
}

/* Parsing */

void tp_v8_begin_object(struct tp_v8_nodes *tree, enum tp_chrome_field field)
{
    if (field == TP_CHROME_NODE || field == TP_CHROME_CHILD) {
        TP_PUSH(&tree->nodes, (struct tp_v8_node){.parent = tree->open, .function = "", .url = ""});
        tree->open = (uint32_t)tree->nodes.count;
    } else if (field == TP_CHROME_POSITION) {
        struct tp_v8_node *node = node_at(tree, tree->open);

        if (node->positions_end != tree->positions.count)
            node->next_position = tree->positions.count;
        TP_PUSH(&tree->positions, (struct tp_v8_position){0});
        node->positions_end = tree->positions.count;
    }
}

void tp_v8_end_node(struct tp_v8_nodes *tree)
{
    tree->open = node_at(tree, tree->open)->parent;
}

static void set_number(struct tp_v8_nodes *tree, enum tp_chrome_field field, int64_t number)
{
    struct tp_v8_node *node = node_at(tree, tree->open);

    switch (field) {
    case TP_CHROME_NODE_ID:
        node->id = (uint32_t)number;
        break;
    case TP_CHROME_PARENT:
    case TP_CHROME_CHILD:
        TP_PUSH(&tree->links,
                (struct tp_v8_link){tree->open, (uint32_t)number, field == TP_CHROME_CHILD});
        break;
    case TP_CHROME_SELF_SIZE:
        node->self_size = number;
        tree->has_sizes = true;
        break;
    case TP_CHROME_LINE:
        node->line = (uint32_t)number + 1;
        break;
    case TP_CHROME_COLUMN:
        node->column = (uint32_t)number + 1;
        break;
    case TP_CHROME_POSITION_LINE:
        TP_LAST(&tree->positions).line = (uint32_t)number;
        break;
    case TP_CHROME_POSITION_TICKS:
        TP_LAST(&tree->positions).ticks = (uint32_t)number;
        break;
    default:
        break;
    }
}

void tp_v8_node_value(struct tp_v8_nodes *tree, enum tp_chrome_field field, const char *text,
                      size_t size)
{
    int64_t number;

    if (field == TP_CHROME_FUNCTION)
        node_at(tree, tree->open)->function =
            tp_interned(&tree->texts, tp_intern(&tree->texts, text, size));
    else if (field == TP_CHROME_URL)
        node_at(tree, tree->open)->url =
            tp_interned(&tree->texts, tp_intern(&tree->texts, text, size));
    else if (!tp_chrome_integer(text, size, &number) || number < 0)
        return;
    else if (field == TP_CHROME_ALLOCATED_NODE)
        tp_map_set(&tree->allocations, (uint64_t)number,
                   tp_map_get(&tree->allocations, (uint64_t)number) + 1);
    else if (tree->open != 0)
        set_number(tree, field, number);
}

void tp_v8_assign_nodes(struct tp_v8_nodes *tree, uint32_t profile)
{
    while (tree->assigned < tree->nodes.count) {
        struct tp_v8_node *node = &tree->nodes.items[tree->assigned++];

        node->profile = profile;
        tp_map_set(&tree->by_id, tp_pair(profile, node->id), tree->assigned);
    }
}

/* Linking */

uint32_t tp_v8_find_node(const struct tp_v8_nodes *tree, uint32_t profile, int64_t id)
{
    return id == (uint32_t)id ? (uint32_t)tp_map_get(&tree->by_id, tp_pair(profile, (uint32_t)id))
                              : 0;
}

/* A loop of parents shows as a path with more steps than there are nodes. */
static bool measure_depth(struct tp_v8_nodes *tree, uint32_t node, struct tp_error *err)
{
    for (; node != 0 && node_at(tree, node)->depth == 0; node = node_at(tree, node)->parent) {
        if (tree->path.count == tree->nodes.count)
            return tp_fail(err, "node %" PRIu32 " of the profile is its own ancestor",
                           node_at(tree, node)->id);
        TP_PUSH(&tree->path, node);
    }

    uint32_t depth = node != 0 ? node_at(tree, node)->depth : 0;

    while (tree->path.count > 0)
        node_at(tree, tree->path.items[--tree->path.count])->depth = ++depth;
    return depth <= TP_MAX_STACK_DEPTH || tp_fail(err, TP_DEEP_STACK_TEXT);
}

bool tp_v8_link_nodes(struct tp_v8_nodes *tree, struct tp_error *err)
{
    for (size_t i = 0; i < tree->links.count; i++) {
        struct tp_v8_link link = tree->links.items[i];
        uint32_t other = tp_v8_find_node(tree, node_at(tree, link.node)->profile, link.other_id);

        if (other != 0 && link.other_is_child)
            node_at(tree, other)->parent = link.node;
        else if (other != 0)
            node_at(tree, link.node)->parent = other;
    }
    for (uint32_t node = 1; node <= tree->nodes.count; node++) {
        if (!measure_depth(tree, node, err))
            return false;
    }
    return true;
}

/* Writing */

/* A function's script is given as its binary, so that reports can group by script. Functions with
 * the same name in one script differ in their scope. An anonymous function has its position in its
 * name. */
static uint32_t write_frame(const struct tp_v8_node *node, uint32_t line, struct tp_writer *out)
{
    const char *url = node->url;
    const char *script = tp_starts_with(url, "file:///") ? url + strlen("file://") : url;
    const char *name = node->function;
    struct tp_frame frame = {.name = name[0] != '\0' ? name : "(anonymous)",
                             .type = TP_FRAME_OTHER};

    if (script[0] == '\0')
        return tp_intern_frame(out, &frame);

    struct tp_mapping mapping = {.name = script, .type = TP_MAPPING_JIT};
    char *place =
        tp_format("%s:%" PRIu32 ":%" PRIu32, tp_base_name(script), node->line, node->column);
    char *placed_name = tp_format("%s %s", frame.name, place);

    frame = (struct tp_frame){.name = name[0] != '\0' ? name : placed_name,
                              .type = TP_FRAME_JIT,
                              .mapping = tp_intern_mapping(out, &mapping),
                              .scope = place,
                              .file = script,
                              .line = line,
                              .start_line = node->line};

    uint32_t id = tp_intern_frame(out, &frame);

    free(place);
    free(placed_name);
    return id;
}

static bool is_root(const struct tp_v8_node *node)
{
    return node->parent == 0 && tp_equal(node->function, "(root)");
}

static uint32_t callsite_of(struct tp_v8_nodes *tree, uint32_t index, struct tp_writer *out)
{
    for (; index != 0; index = node_at(tree, index)->parent) {
        if (node_at(tree, index)->callsite != 0 || is_root(node_at(tree, index)))
            break;
        TP_PUSH(&tree->path, index);
    }

    uint32_t callsite = index != 0 ? node_at(tree, index)->callsite : 0;

    while (tree->path.count > 0) {
        struct tp_v8_node *node = node_at(tree, tree->path.items[--tree->path.count]);
        uint32_t frame = write_frame(node, node->line, out);

        callsite = node->callsite = tp_callsite_child(&tree->callsites, out, callsite, frame);
    }
    return callsite;
}

static uint32_t next_ticked_line(struct tp_v8_nodes *tree, struct tp_v8_node *node)
{
    for (; node->next_position < node->positions_end; node->next_position++) {
        struct tp_v8_position *position = &tree->positions.items[node->next_position];

        if (position->ticks > 0) {
            position->ticks--;
            return position->line;
        }
    }
    return 0;
}

uint32_t tp_v8_sample_callsite(struct tp_v8_nodes *tree, uint32_t index, uint32_t line,
                               struct tp_writer *out)
{
    struct tp_v8_node *node = node_at(tree, index);

    if (line == 0)
        line = next_ticked_line(tree, node);
    if (line == 0 || is_root(node))
        return callsite_of(tree, index, out);

    uint32_t callsite = (uint32_t)tp_map_get(&tree->by_line, tp_pair(index, line));

    if (callsite == 0) {
        uint32_t parent = callsite_of(tree, node->parent, out);

        callsite = tp_callsite_child(&tree->callsites, out, parent, write_frame(node, line, out));
        tp_map_set(&tree->by_line, tp_pair(index, line), callsite);
    }
    return callsite;
}

void tp_v8_write_heap(struct tp_v8_nodes *tree, struct tp_writer *out)
{
    struct tp_event event = {.name = "js-heap", .unit = "bytes", .has_weight = true};
    struct tp_total total = {.event_id = tp_define_event(out, &event)};

    for (uint32_t index = 1; index <= tree->nodes.count; index++) {
        const struct tp_v8_node *node = node_at(tree, index);

        if (node->self_size == 0)
            continue;
        total.callsite = callsite_of(tree, index, out);
        total.weight = node->self_size;
        total.count = (int64_t)TP_MAX(tp_map_get(&tree->allocations, node->id), 1);
        tp_put_total(out, &total);
    }
}

void tp_v8_nodes_deinit(struct tp_v8_nodes *tree)
{
    free(tree->nodes.items);
    free(tree->links.items);
    free(tree->positions.items);
    tp_interner_deinit(&tree->texts);
    tp_map_deinit(&tree->by_id);
    tp_map_deinit(&tree->by_line);
    tp_map_deinit(&tree->allocations);
    tp_callsites_deinit(&tree->callsites);
    free(tree->path.items);
}
