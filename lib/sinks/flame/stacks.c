/* Projects a profile's stacks and weights onto a graph, below rows for its processes and threads.
 */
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

struct copier {
    struct tp_flame *flame;
    const struct tp_flame_source *source;
    bool has_process_rows;
    bool has_several_pids;
    const char **scopes; /* by function */
    struct tp_buffer place;
};

static uint32_t label_of(struct tp_flame *flame, struct tp_flame_frame frame, uint32_t line)
{
    frame.place = tp_intern_string(&flame->strings, frame.place);

    struct tp_flame_label label = {tp_intern(&flame->frames, &frame, sizeof frame), line};
    uint32_t number = tp_map_number(&flame->label_numbers, tp_pair(label.frame, line));

    if (number == flame->site_labels.count)
        TP_PUSH(&flame->site_labels, label);
    return number;
}

static uint32_t label_function(void *context, uint32_t index)
{
    struct copier *copier = context;
    struct tp_flame *flame = copier->flame;
    const struct tp_function *function = &copier->source->profile->functions.items[index];
    struct tp_flame_frame frame = {function->name, function->file, .type = function->type};
    struct tp_flame_line line = {function->file, function->line};

    if (*function->binary != '\0') {
        copier->place.size = 0;
        tp_append_scoped_place(&copier->place, tp_shown_binary(function->binary),
                               copier->scopes[index]);
        frame.place = tp_buffer_string(&copier->place);
    }
    return label_of(flame, frame,
                    line.number != 0 ? tp_intern(&flame->lines, &line, sizeof line) : 0);
}

/* Gives each new site the node that has the same frames. */
static void add_nodes(struct tp_flame *flame)
{
    for (size_t i = flame->site_nodes.count; i < flame->sites.count; i++) {
        struct tp_node site = flame->sites.items[i];

        TP_PUSH(&flame->site_nodes, tp_add_node(&flame->nodes, flame->site_nodes.items[site.parent],
                                                flame->site_labels.items[site.label].frame));
    }
}

/* A process that calls exec or renames itself has two names, and is still one. */
static void survey_processes(struct copier *copier)
{
    const struct tp_profile_thread *threads = copier->source->profile->threads.items;
    bool names_differ = false;

    for (size_t i = 1; i < copier->source->profile->threads.count; i++) {
        copier->has_several_pids |= threads[i].pid != threads[0].pid;
        names_differ |= !tp_equal(threads[i].process, threads[0].process);
    }
    copier->has_process_rows = names_differ && copier->has_several_pids &&
                               copier->source->root == TP_ROOT_THREAD &&
                               !copier->flame->differential;
}

static uint32_t add_row(struct tp_flame *flame, uint32_t parent, const char *name, const char *kind)
{
    struct tp_flame_frame frame = {.name = name, .place = kind, .is_root = true};

    return *name != '\0' ? tp_add_node(&flame->sites, parent, label_of(flame, frame, 0)) : parent;
}

static uint32_t add_root(const struct copier *copier, uint32_t index)
{
    const struct tp_flame_source *source = copier->source;
    const struct tp_profile_thread *thread = &source->profile->threads.items[index];
    uint32_t parent =
        copier->has_process_rows ? add_row(copier->flame, 0, thread->process, "process") : 0;

    return add_row(copier->flame, parent, tp_root_name(thread, source->root),
                   source->root == TP_ROOT_PROCESS ? "process" : "thread");
}

static uint32_t add_thread(const struct copier *copier, uint32_t index)
{
    struct tp_flame *flame = copier->flame;
    const struct tp_flame_source *source = copier->source;
    const struct tp_profile_thread *thread = &source->profile->threads.items[index];
    bool keeps_pid = !flame->differential && source->profile->recording_count <= 1;
    bool is_only_process = keeps_pid && thread->pid > 0 && !copier->has_several_pids;
    const char *process = flame->differential || is_only_process ? "" : thread->process;
    struct tp_flame_thread key = {
        .name =
            tp_intern_string(&flame->strings, *thread->name != '\0' ? thread->name : "[no thread]"),
        .process = tp_intern_string(&flame->strings, process),
        .pid = keeps_pid ? thread->pid : 0,
        .is_main = thread->is_main,
    };

    return tp_intern(&flame->threads, &key, sizeof key) - 1;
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

/* A stack can free in one bucket what it allocated in another. So a page gets signed weights,
 * and finds out for each selection which stacks it cannot draw. */
static void add_weights(const struct copier *copier, size_t copy, const struct tp_cell *cell)
{
    struct tp_flame *flame = copier->flame;
    bool keeps_sign = copier->source->profile->by_time;

    for (size_t m = 0; m < flame->measures.count; m++) {
        double amount = amount_for(copier, m, cell);

        if (copy == flame->measures.items[m].selves.count)
            TP_PUSH(&flame->measures.items[m].selves, 0);
        flame->measures.items[m].selves.items[copy] += keeps_sign ? amount : TP_MAX(amount, 0);
    }
}

static bool is_same_stack(const struct tp_cell *a, const struct tp_cell *b)
{
    return a->node == b->node && a->thread == b->thread && a->event == b->event;
}

/* Counts the stacks whose shown weight is negative over the whole time. A stack's cells are
 * adjacent. */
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
    struct copier copier = {.flame = flame, .source = source, .scopes = tp_telling_scopes(profile)};
    struct tp_projection projection = {&profile->nodes, &flame->sites, label_function,
                                       .context = &copier};
    uint32_t *thread_ids = tp_alloc(profile->threads.count, sizeof *thread_ids);
    const struct tp_cell *previous = NULL;
    uint32_t root = 0, thread = 0;

    survey_processes(&copier);
    TP_EXTEND(&flame->nodes, 1);
    TP_EXTEND(&flame->sites, 1);
    TP_EXTEND(&flame->site_nodes, 1);
    TP_EXTEND(&flame->site_labels, 1);
    flame->axis = profile->cells.axis;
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

        struct tp_cell copy = {.thread = thread,
                               .node = tp_project(&projection, root, cell->node),
                               .bucket = cell->bucket};

        add_weights(&copier, tp_cells_add(&flame->cells, &copy), cell);
    }
    tp_projection_deinit(&projection);
    add_nodes(flame);
    tp_lose(losses, &negative_weights, count_negative_stacks(&copier));
    if (flame->axis.count > 0)
        tp_flame_add_states(flame, profile, thread_ids);
    free(thread_ids);
    free(copier.scopes);
    tp_buffer_deinit(&copier.place);
}
