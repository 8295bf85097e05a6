#include "sinks/flame/flame.h"

#include "base/text.h"
#include "model/mapping_name.h"
#include "model/names.h"
#include "profile/amounts.h"
#include "profile/namesakes.h"

static const struct tp_cause negative_weights = {
    .name = "flame_negative_weight",
    .severity = TP_WARNING,
    .message = "{#stack} {is|are} left out, since a negative weight cannot be drawn. Use "
               "profile-report to see {it|them}.",
};

static const char *printable(struct tp_flame *flame, const char *text)
{
    struct tp_buffer buffer = {0};

    tp_append_printable(&buffer, text);
    text = tp_intern_string(&flame->strings, tp_buffer_string(&buffer));
    tp_buffer_deinit(&buffer);
    return text;
}

static uint32_t intern_frame(struct tp_flame *flame, struct tp_flame_frame frame)
{
    frame.name = tp_intern_string(&flame->strings, frame.name);
    frame.place = tp_intern_string(&flame->strings, frame.place);
    return tp_intern(&flame->frames, &frame, sizeof frame);
}

const struct tp_flame_frame *tp_flame_frame(const struct tp_flame *flame, uint32_t id)
{
    static const struct tp_flame_frame all = {.name = "all", .place = "", .is_root = true};

    return id == 0 ? &all : tp_interned(&flame->frames, id);
}

static uint32_t frame_of_function(struct tp_flame *flame, const struct tp_flame_source *source,
                                  uint32_t index, const char *scope)
{
    const struct tp_function *function = &source->profile->functions.items[index];
    struct tp_flame_frame frame = {.name = function->name, .place = ""};
    struct tp_buffer place = {0};

    if (source->function_names != NULL) {
        frame.name = source->function_names[index];
    } else {
        frame.place = *function->binary ? tp_shown_binary(function->binary) : function->file;
        frame.type = function->type;
        if (*scope != '\0' && *function->binary != '\0') {
            tp_append_scoped_place(&place, frame.place, scope);
            frame.place = tp_buffer_string(&place);
        }
    }

    uint32_t id = intern_frame(flame, frame);

    tp_buffer_deinit(&place);
    return id;
}

static uint32_t child_of(struct tp_flame *flame, uint32_t parent, uint32_t frame)
{
    uint32_t child = tp_child(&flame->children, parent, frame);

    if (child == flame->nodes.count) /* the root is node 0 */
        TP_PUSH(&flame->nodes, (struct tp_node){.parent = parent, .function = frame});
    return child;
}

struct copy {
    uint32_t root;
    uint32_t node; /* 0 if there is none yet */
};

/* Copies stacks from a profile to the graph, where each root has its own copy of them. */
struct copier {
    struct tp_flame *flame;
    const struct tp_flame_source *source;
    uint32_t *frames;    /* by function; 0 until needed */
    const char **scopes; /* by function */
    struct copy *copies; /* by the profile's node: its latest copy */
    TP_VEC(uint32_t) path;
};

static uint32_t copy_stack(struct copier *copier, uint32_t root, uint32_t leaf)
{
    const struct tp_node *nodes = copier->source->profile->nodes.items;
    uint32_t node = leaf;

    while (node != 0 && (copier->copies[node].node == 0 || copier->copies[node].root != root)) {
        TP_PUSH(&copier->path, node);
        node = nodes[node].parent;
    }

    uint32_t copy = node == 0 ? root : copier->copies[node].node;

    while (copier->path.count > 0) {
        node = copier->path.items[--copier->path.count];

        uint32_t function = nodes[node].function;
        uint32_t *frame = &copier->frames[function];

        if (*frame == 0)
            *frame = frame_of_function(copier->flame, copier->source, function,
                                       copier->scopes[function]);
        copy = child_of(copier->flame, copy, *frame);
        copier->copies[node] = (struct copy){.root = root, .node = copy};
    }
    return copy;
}

static uint32_t add_root(struct tp_flame *flame, const struct tp_flame_source *source,
                         uint32_t thread)
{
    struct tp_flame_frame frame = {.place = "", .is_root = true};

    if (source->root_names != NULL)
        frame.name = source->root_names[thread];
    else
        frame.name = tp_root_name(&source->profile->threads.items[thread], source->root);
    return *frame.name ? child_of(flame, 0, intern_frame(flame, frame)) : 0;
}

static uint32_t add_thread(struct tp_flame *flame, const struct tp_flame_source *source,
                           uint32_t index)
{
    const struct tp_profile_thread *thread = &source->profile->threads.items[index];
    const char *name = source->thread_names ? source->thread_names[index] : thread->name;

    if (*name == '\0')
        name = "[no thread]";

    uint32_t name_id = tp_intern(&flame->strings, name, strlen(name));
    uint32_t number = tp_map_number(&flame->thread_numbers, tp_pair(name_id, thread->is_main));
    struct tp_flame_thread added = {tp_interned(&flame->strings, name_id), thread->is_main,
                                    thread->pid};

    if (number > flame->threads.count)
        TP_PUSH(&flame->threads, added);
    return number - 1;
}

bool tp_flame_has_main_thread(const struct tp_flame *flame, const char *name)
{
    uint32_t name_id = tp_intern_find(&flame->strings, name, strlen(name));

    return tp_map_get(&flame->thread_numbers, tp_pair(name_id, true)) != 0;
}

static struct tp_flame_cell *cell_at(struct tp_flame *flame, uint32_t thread, uint32_t node)
{
    uint32_t number = tp_map_number(&flame->cell_indexes, tp_pair(thread, node));

    if (number > flame->cells.count)
        TP_PUSH(&flame->cells, (struct tp_flame_cell){.thread = thread, .node = node});
    return &flame->cells.items[number - 1];
}

void tp_flame_add(struct tp_flame *flame, const struct tp_flame_source *source,
                  struct tp_losses *losses)
{
    const struct tp_profile *profile = source->profile;
    struct copier copier = {
        .flame = flame,
        .source = source,
        .frames = tp_alloc(profile->functions.count, sizeof *copier.frames),
        .scopes = tp_telling_scopes(profile),
        .copies = tp_alloc(profile->nodes.count, sizeof *copier.copies),
    };
    const struct tp_cell *previous = NULL;
    uint32_t root = 0, thread = 0;

    TP_EXTEND(&flame->nodes, 1);
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];

        if (cell->event != source->event)
            continue;
        if (previous == NULL || previous->thread != cell->thread) {
            root = add_root(flame, source, cell->thread);
            thread = add_thread(flame, source, cell->thread);
        }
        previous = cell;

        double *self = cell_at(flame, thread, copy_stack(&copier, root, cell->node))->self;
        bool is_negative = false;

        for (int m = 0; m < flame->measure_count; m++) {
            int64_t amount = tp_amount(&cell->self, flame->measures[m].weight);

            is_negative |= amount < 0;
            self[m] += source->factors[m] * (double)TP_MAX(amount, 0);
        }
        tp_lose(losses, &negative_weights, is_negative);
    }
    free(copier.frames);
    free(copier.scopes);
    free(copier.copies);
    free(copier.path.items);
}

void tp_flame_add_fact(struct tp_flame *flame, const char *label, const char *value)
{
    struct tp_flame_fact fact = {printable(flame, label), printable(flame, value)};

    TP_PUSH(&flame->facts, fact);
}

void tp_flame_add_amount(struct tp_flame *flame, const char *label, double amount, const char *unit)
{
    struct tp_buffer text = {0};

    tp_append_amount(&text, amount, unit);
    tp_flame_add_fact(flame, label, tp_buffer_string(&text));
    tp_buffer_deinit(&text);
}

void tp_flame_of_profile(struct tp_flame *flame, const struct tp_profile *profile,
                         const struct tp_measure *shown, enum tp_root root,
                         struct tp_losses *losses)
{
    const struct tp_profile_event *event = &profile->events.items[shown->event];
    struct tp_flame_source source = {.profile = profile, .event = shown->event, .root = root};
    struct tp_measures measures = tp_measures_of(profile, shown->event);

    tp_flame_add_fact(flame, "event", event->about.name);
    if (profile->duration > 0)
        tp_flame_add_amount(flame, "duration", (double)profile->duration, TP_NANOSECONDS);

    flame->measure_count = measures.count;
    flame->count_measure = -1;
    flame->counts_calls = event->about.type == TP_EVENT_CALLS;
    for (int m = 0; m < measures.count; m++) {
        const struct tp_measure *measure = &measures.items[m];

        flame->measures[m] = *measure;
        source.factors[m] = 1;
        if (measure->weight == shown->weight)
            flame->shown_measure = m;
        if (tp_is_count(measure->weight))
            flame->count_measure = m;
        tp_flame_add_amount(flame, measure->name, (double)tp_amount(&event->sum, measure->weight),
                            measure->unit);
    }
    tp_flame_add(flame, &source, losses);
}

/* In a differential graph, the mean leaves room for code that has gone as well as for new code. */
double tp_flame_width(const struct tp_flame *flame, const double weights[TP_FLAME_MAX_MEASURES])
{
    if (flame->differential)
        return (weights[TP_FLAME_BASE] + weights[TP_FLAME_NEW]) / 2;
    return weights[flame->shown_measure];
}

void tp_flame_deinit(struct tp_flame *flame)
{
    free(flame->facts.items);
    free(flame->threads.items);
    free(flame->nodes.items);
    free(flame->cells.items);
    tp_interner_deinit(&flame->frames);
    tp_interner_deinit(&flame->strings);
    tp_map_deinit(&flame->thread_numbers);
    tp_children_deinit(&flame->children);
    tp_map_deinit(&flame->cell_indexes);
}
