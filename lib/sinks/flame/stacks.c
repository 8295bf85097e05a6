/* Copies a profile's stacks and weights into a graph, below rows for its processes and threads. */
#include "base/text.h"
#include "model/mapping_name.h"
#include "profile/namesakes.h"
#include "sinks/flame/flame.h"

static const struct tp_cause negative_weights = {
    .name = "flame_negative_weight",
    .severity = TP_WARNING,
    .message = "{#stack} {is|are} left out, since a negative weight cannot be drawn. Use "
               "profile-report to see {it|them}.",
};

/* What one of the profile's functions is in the graph. */
struct label {
    uint32_t number; /* 0 until it is needed */
    uint32_t frame;
    uint32_t line;
};

/* Each root has its own copy of a stack. */
struct copy {
    uint32_t root;
    uint32_t site; /* 0 if there is none yet */
};

struct copier {
    struct tp_flame *flame;
    const struct tp_flame_source *source;
    bool has_process_rows;
    bool has_several_pids;
    struct label *labels; /* by function */
    const char **scopes;  /* by function */
    struct copy *copies;  /* by the profile's node: its latest copy */
    TP_VEC(uint32_t) path;
};

static struct label label_of(struct tp_flame *flame, struct tp_flame_frame frame, uint32_t line)
{
    struct label label = {.line = line};

    frame.name = tp_intern_string(&flame->strings, frame.name);
    frame.place = tp_intern_string(&flame->strings, frame.place);
    label.frame = tp_intern(&flame->frames, &frame, sizeof frame);
    label.number = tp_map_number(&flame->site_labels, tp_pair(label.frame, line));
    return label;
}

static uint32_t line_of(struct tp_flame *flame, const struct tp_function *function)
{
    if (function->line == 0)
        return 0;

    struct tp_flame_line line = {tp_intern_string(&flame->strings, function->file), function->line};

    return tp_intern(&flame->lines, &line, sizeof line);
}

static struct label label_function(const struct copier *copier, uint32_t index)
{
    const struct tp_flame_source *source = copier->source;
    const struct tp_function *function = &source->profile->functions.items[index];
    struct tp_flame_frame frame = {.name = function->name, .place = ""};
    struct tp_buffer place = {0};

    if (source->function_names != NULL) {
        frame.name = source->function_names[index];
    } else {
        frame.place = *function->binary ? tp_shown_binary(function->binary) : function->file;
        frame.type = function->type;
        if (*copier->scopes[index] != '\0' && *function->binary != '\0') {
            tp_append_scoped_place(&place, frame.place, copier->scopes[index]);
            frame.place = tp_buffer_string(&place);
        }
    }

    struct label label = label_of(copier->flame, frame, line_of(copier->flame, function));

    tp_buffer_deinit(&place);
    return label;
}

static uint32_t site_below(struct tp_flame *flame, uint32_t parent, struct label label)
{
    uint32_t site = tp_child(&flame->site_children, parent, label.number);

    if (site < flame->sites.count)
        return site;

    uint32_t parent_node = flame->sites.items[parent].node;
    uint32_t node = tp_child(&flame->node_children, parent_node, label.frame);

    if (node == flame->nodes.count)
        TP_PUSH(&flame->nodes, (struct tp_node){.parent = parent_node, .function = label.frame});
    TP_PUSH(&flame->sites, (struct tp_flame_site){parent, node, label.line});
    return site;
}

static uint32_t copy_stack(struct copier *copier, uint32_t root, uint32_t leaf)
{
    const struct tp_node *nodes = copier->source->profile->nodes.items;
    uint32_t node = leaf;

    while (node != 0 && (copier->copies[node].site == 0 || copier->copies[node].root != root)) {
        TP_PUSH(&copier->path, node);
        node = nodes[node].parent;
    }

    uint32_t site = node == 0 ? root : copier->copies[node].site;

    while (copier->path.count > 0) {
        node = copier->path.items[--copier->path.count];

        struct label *label = &copier->labels[nodes[node].function];

        if (label->number == 0)
            *label = label_function(copier, nodes[node].function);
        site = site_below(copier->flame, site, *label);
        copier->copies[node] = (struct copy){.root = root, .site = site};
    }
    return site;
}

static bool has_several_pids(const struct tp_profile *profile)
{
    for (size_t i = 1; i < profile->threads.count; i++) {
        if (profile->threads.items[i].pid != profile->threads.items[0].pid)
            return true;
    }
    return false;
}

/* A process that calls exec or renames itself has two names, and is still one. */
static bool has_several_processes(const struct tp_profile *profile)
{
    const struct tp_profile_thread *threads = profile->threads.items;
    bool names_differ = false;

    for (size_t i = 1; i < profile->threads.count; i++)
        names_differ |= !tp_equal(threads[i].process, threads[0].process);
    return names_differ && has_several_pids(profile);
}

static uint32_t add_row(struct tp_flame *flame, uint32_t parent, const char *name, const char *kind)
{
    struct tp_flame_frame frame = {.name = name, .place = kind, .is_root = true};

    return *name != '\0' ? site_below(flame, parent, label_of(flame, frame, 0)) : parent;
}

static uint32_t add_root(const struct copier *copier, uint32_t index)
{
    const struct tp_flame_source *source = copier->source;
    const struct tp_profile_thread *thread = &source->profile->threads.items[index];
    const char *name =
        source->root_names ? source->root_names[index] : tp_root_name(thread, source->root);
    uint32_t parent =
        copier->has_process_rows ? add_row(copier->flame, 0, thread->process, "process") : 0;

    return add_row(copier->flame, parent, name,
                   source->root == TP_ROOT_PROCESS ? "process" : "thread");
}

static uint32_t add_thread(const struct copier *copier, uint32_t index)
{
    struct tp_flame *flame = copier->flame;
    const struct tp_flame_source *source = copier->source;
    const struct tp_profile_thread *thread = &source->profile->threads.items[index];
    const char *name = source->thread_names ? source->thread_names[index] : thread->name;
    bool keeps_pid = !flame->differential && source->profile->recording_count <= 1;
    bool is_only_process = keeps_pid && thread->pid > 0 && !copier->has_several_pids;
    const char *process = flame->differential || is_only_process ? "" : thread->process;
    struct tp_flame_thread key = {
        .name = tp_intern_string(&flame->strings, *name != '\0' ? name : "[no thread]"),
        .process = tp_intern_string(&flame->strings, process),
        .pid = keeps_pid ? thread->pid : 0,
        .is_main = thread->is_main,
    };

    return tp_intern(&flame->threads, &key, sizeof key) - 1;
}

static size_t add_cell(struct tp_flame *flame, struct tp_flame_cell cell)
{
    uint32_t thread_bucket = cell.thread * (TP_NO_BUCKET + 1) + cell.bucket;
    uint32_t number = tp_map_number(&flame->cell_numbers, tp_pair(thread_bucket, cell.site));

    if (number > flame->cells.count) {
        TP_PUSH(&flame->cells, cell);
        for (size_t m = 0; m < flame->measures.count; m++)
            TP_PUSH(&flame->measures.items[m].selves, 0);
    }
    return number - 1;
}

/* What one of the profile's cells adds to one of the graph's measures. */
static double amount_for(const struct copier *copier, size_t index, const struct tp_cell *cell)
{
    const struct tp_flame_source *source = copier->source;
    const struct tp_measure *measure = &copier->flame->measures.items[index].about;
    double factor = 1;

    if (source->measure != NULL) {
        measure = source->measure;
        factor = index == source->side ? source->factor : 0;
    }
    if (cell->event != measure->event)
        return 0;
    return factor * (double)tp_amount(&cell->self, measure->weight);
}

static bool has_weight(const struct copier *copier, const struct tp_cell *cell)
{
    for (size_t m = 0; m < copier->flame->measures.count; m++) {
        if (amount_for(copier, m, cell) != 0)
            return true;
    }
    return false;
}

/* A heap's stack can free in one bucket what it took in another. So a page gets signed weights,
 * and finds out for each selection which stacks it cannot draw. */
static void add_weights(const struct copier *copier, size_t copy, const struct tp_cell *cell)
{
    struct tp_flame *flame = copier->flame;
    bool keeps_sign = copier->source->profile->by_time;

    for (size_t m = 0; m < flame->measures.count; m++) {
        double amount = amount_for(copier, m, cell);

        flame->measures.items[m].selves.items[copy] += keeps_sign ? amount : TP_MAX(amount, 0);
    }
}

static bool is_same_stack(const struct tp_cell *a, const struct tp_cell *b)
{
    return a->node == b->node && a->thread == b->thread && a->event == b->event;
}

/* Those whose shown weight is negative over the whole time. A stack's cells lie together. */
static size_t count_negative_stacks(const struct copier *copier)
{
    const struct tp_flame_source *source = copier->source;
    const struct tp_cell *cells = source->profile->cells.items;
    size_t cell_count = source->profile->cells.count;
    size_t shown = source->measure != NULL ? source->side : copier->flame->shown_measure;
    size_t count = 0;
    double sum = 0;

    for (size_t i = 0; i < cell_count; i++) {
        sum += amount_for(copier, shown, &cells[i]);
        if (i + 1 == cell_count || !is_same_stack(&cells[i], &cells[i + 1])) {
            count += sum < 0;
            sum = 0;
        }
    }
    return count;
}

void tp_flame_add(struct tp_flame *flame, const struct tp_flame_source *source,
                  struct tp_losses *losses)
{
    const struct tp_profile *profile = source->profile;
    struct copier copier = {
        .flame = flame,
        .source = source,
        .has_process_rows = source->root == TP_ROOT_THREAD && !flame->differential &&
                            has_several_processes(profile),
        .has_several_pids = has_several_pids(profile),
        .labels = tp_alloc(profile->functions.count, sizeof *copier.labels),
        .scopes = tp_telling_scopes(profile),
        .copies = tp_alloc(profile->nodes.count, sizeof *copier.copies),
    };
    uint32_t *thread_ids = tp_alloc(profile->threads.count, sizeof *thread_ids);
    const struct tp_cell *previous = NULL;
    uint32_t root = 0, thread = 0;

    TP_EXTEND(&flame->nodes, 1);
    TP_EXTEND(&flame->sites, 1);
    flame->axis = profile->axis;
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];

        if (!has_weight(&copier, cell))
            continue;
        if (previous == NULL || previous->thread != cell->thread) {
            root = add_root(&copier, cell->thread);
            thread = add_thread(&copier, cell->thread);
            thread_ids[cell->thread] = thread + 1;
        }
        previous = cell;
        if (cell->bucket == TP_NO_BUCKET)
            flame->axis = (struct tp_time_axis){0};

        struct tp_flame_cell copy = {thread, copy_stack(&copier, root, cell->node), cell->bucket};

        add_weights(&copier, add_cell(flame, copy), cell);
    }
    tp_lose(losses, &negative_weights, count_negative_stacks(&copier));
    if (flame->axis.count > 0)
        tp_flame_add_states(flame, profile, thread_ids);
    free(thread_ids);
    free(copier.labels);
    free(copier.scopes);
    free(copier.copies);
    free(copier.path.items);
}
