#include "sinks/common/groups.h"

#include <math.h>

#include "base/text.h"
#include "model/mapping_name.h"
#include "model/names.h"
#include "model/package.h"
#include "profile/namesakes.h"

#define NO_NAME "[none]"
#define ROOT_NAME "[root]"

enum { NO_GROUP }; /* the others count from 1 */

const char *const tp_group_key_names[TP_GROUP_KEY_COUNT] = {
    "function", "binary", "package", "line",  "thread",
    "process",  "input",  "state",   "waker", "label",
};

static bool is_included(const struct tp_profile *profile, const struct tp_grouping *grouping,
                        const struct tp_cell *cell)
{
    return cell->event == grouping->event &&
           (!grouping->main_only || profile->threads.items[cell->thread].is_main);
}

/* A node on the way from the root to the one that is being visited. */
struct step {
    uint32_t node;
    uint32_t group;
    struct tp_amounts total; /* of what has been visited below it */
};

struct walk {
    TP_VEC(struct step) path;
    uint32_t *times_on_path; /* by group */
    struct tp_sums *sums;    /* likewise */
};

/* Only a group's outermost node adds to its total. */
static inline void climb_to(struct walk *walk, uint32_t node)
{
    struct step *last = &TP_LAST(&walk->path);

    for (; last->node != node; last--) {
        if (--walk->times_on_path[last->group] == 0)
            tp_add_amounts(&walk->sums[last->group].total, &last->total);
        tp_add_amounts(&last[-1].total, &last->total);
    }
    walk->path.count = (size_t)(last - walk->path.items) + 1;
}

struct tp_sums *tp_sum_groups(const struct tp_profile *profile, const struct tp_grouping *grouping,
                              const uint32_t *group_of, size_t group_count)
{
    struct walk walk = {
        .times_on_path = tp_alloc(group_count, sizeof *walk.times_on_path),
        .sums = tp_alloc(group_count, sizeof *walk.sums),
    };

    /* Most nodes have no weight of their own, and share the first of `selves`. */
    uint32_t *self_of = tp_alloc(profile->nodes.count, sizeof *self_of);
    struct tp_amounts *selves = tp_alloc(profile->cells.count + 1, sizeof *selves);
    uint32_t weighted = 0;

    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];

        if (!is_included(profile, grouping, cell))
            continue;
        if (self_of[cell->node] == 0)
            self_of[cell->node] = ++weighted;
        tp_add_amounts(&selves[self_of[cell->node]], &cell->self);
        tp_add_amounts(&walk.sums[group_of[cell->node]].self, &cell->self);
    }

    /* The nodes are in depth-first order. */
    TP_PUSH(&walk.path, (struct step){0});
    for (uint32_t node = 1; node < profile->nodes.count; node++) {
        climb_to(&walk, profile->nodes.items[node].parent);
        TP_PUSH(&walk.path, (struct step){node, group_of[node], selves[self_of[node]]});
        walk.times_on_path[group_of[node]]++;
    }
    climb_to(&walk, 0);

    free(selves);
    free(self_of);
    free(walk.times_on_path);
    free(walk.path.items);
    return walk.sums;
}

/* Returns a group's number, which is its index + 1. Groups differ by name and by `qualifier`. */
static uint32_t group_named(struct tp_groups *groups, const char *name, const char *qualifier)
{
    const char *key[] = {tp_intern_string(&groups->strings, name),
                         tp_intern_string(&groups->strings, qualifier)};
    uint32_t number = tp_intern(&groups->keys, key, sizeof key);

    if (number > groups->list.count)
        TP_PUSH(&groups->list,
                (struct tp_group){.name = key[0], .detail = key[1], .place = key[1]});
    return number;
}

/* Functions of one name are one group, unless a scope tells them apart. */
static uint32_t group_by_name(struct tp_groups *groups, const struct tp_function *function,
                              const char *scope)
{
    const void *key = function->name;

    if (*scope != '\0') {
        const char *pair[] = {function->name, scope};

        key = tp_interned(&groups->keys, tp_intern(&groups->keys, pair, sizeof pair));
    }

    uint32_t number = tp_map_number(&groups->function_names, (uintptr_t)key);

    if (number > groups->list.count) {
        TP_PUSH(&groups->list, (struct tp_group){.name = function->name, .detail = ""});
        TP_PUSH(&groups->scopes, scope);
    }

    struct tp_group *group = &groups->list.items[number - 1];

    if (*group->detail == '\0')
        group->detail = function->binary;
    else if (*function->binary != '\0' && !tp_equal(group->detail, function->binary))
        group->detail = "[several]";
    return number;
}

static uint32_t group_of_function(struct tp_groups *groups, const struct tp_function *function,
                                  enum tp_group_key key, struct tp_buffer *name)
{
    if (key == TP_BY_BINARY)
        return group_named(groups, *function->binary ? function->binary : TP_UNKNOWN_NAME, "");

    name->size = 0;
    if (key == TP_BY_PACKAGE) {
        struct tp_package package = tp_package_of(function->name, function->file, function->type);

        tp_append(name, package.start, package.length);
        return group_named(groups, name->size > 0 ? tp_buffer_string(name) : NO_NAME, "");
    }
    tp_append_string(name, *function->file ? function->file : TP_UNKNOWN_NAME);
    if (function->line != 0)
        tp_append_format(name, ":%u", function->line);
    return group_named(groups, tp_buffer_string(name), function->name);
}

/* The caller of outermost frames. A function that has its name shares its group. */
static uint32_t group_of_root(struct tp_groups *groups, enum tp_group_key key)
{
    if (key != TP_BY_FUNCTION)
        return group_named(groups, ROOT_NAME, "");
    for (size_t i = 0; i < groups->list.count; i++) {
        if (tp_equal(groups->list.items[i].name, ROOT_NAME))
            return (uint32_t)i + 1;
    }
    return group_by_name(groups, &(struct tp_function){.name = ROOT_NAME, .binary = ""}, "");
}

/* Calls among the matched functions are no callers or callees: the matches act as one function. */
static uint32_t *assign_nodes(struct tp_groups *groups, const struct tp_profile *profile,
                              const struct tp_grouping *grouping, const uint32_t *by_function)
{
    const struct tp_node *nodes = profile->nodes.items;
    uint32_t *group_of = tp_alloc(profile->nodes.count, sizeof *group_of);
    uint32_t root =
        grouping->relation == TP_EVERY_FRAME ? NO_GROUP : group_of_root(groups, grouping->key);

    for (size_t node = 1; node < profile->nodes.count; node++) {
        uint32_t function = nodes[node].function, parent = nodes[node].parent;

        if (grouping->relation == TP_EVERY_FRAME) {
            group_of[node] = by_function[function];
            continue;
        }

        bool is_matched = grouping->matches[function];
        bool is_in_match = parent != 0 && grouping->matches[nodes[parent].function];

        if (grouping->relation == TP_CALLEES)
            group_of[node] = is_in_match && !is_matched ? by_function[function] : NO_GROUP;
        else if (!is_matched)
            group_of[node] = NO_GROUP;
        else if (is_in_match)
            group_of[node] = group_of[parent];
        else if (grouping->relation == TP_CALLERS && parent != 0)
            group_of[node] = by_function[nodes[parent].function];
        else
            group_of[node] = root;
    }
    return group_of;
}

static const char *keep_scoped(struct tp_groups *groups, const char *binary, const char *scope)
{
    struct tp_buffer text = {0};

    tp_append_scoped_place(&text, binary, scope);

    const char *kept = tp_intern_string(&groups->strings, tp_buffer_string(&text));

    tp_buffer_deinit(&text);
    return kept;
}

static void place_functions(struct tp_groups *groups)
{
    for (size_t i = 0; i < groups->list.count; i++) {
        struct tp_group *group = &groups->list.items[i];
        const char *scope = groups->scopes.items[i];

        group->place = tp_base_name(tp_shown_binary(group->detail));
        if (*scope != '\0') {
            group->place = keep_scoped(groups, group->place, scope);
            group->detail = keep_scoped(groups, group->detail, scope);
        }
    }
}

/* Finds the shortest ends of paths that still tell them apart. */
struct short_paths {
    struct tp_interner paths;
    struct tp_interner ends;
    TP_VEC(size_t) uses; /* by an end's id: how many paths have it */
};

enum { MOST_PARTS = 8 }; /* paths that agree in so many are shown whole */

/* Returns the end of the path that has one more folder than `end`, or the whole path. */
static const char *longer_end(const char *path, const char *end)
{
    if (end > path)
        end--;
    while (end > path && end[-1] != '/')
        end--;
    return end;
}

static void add_path(struct short_paths *paths, const char *path)
{
    size_t known = paths->paths.keys.count;
    const char *end = tp_base_name(path);

    if (tp_intern(&paths->paths, path, strlen(path)) <= known)
        return;
    for (int parts = 0; parts < MOST_PARTS; parts++, end = longer_end(path, end)) {
        uint32_t id = tp_intern(&paths->ends, end, strlen(end));

        TP_EXTEND(&paths->uses, (size_t)id + 1);
        paths->uses.items[id]++;
        if (end == path)
            break;
    }
}

/* Returns a place in `path`, once all have been added. */
static const char *short_path(const struct short_paths *paths, const char *path)
{
    const char *end = tp_base_name(path);

    for (int parts = 0; parts < MOST_PARTS; parts++, end = longer_end(path, end)) {
        if (paths->uses.items[tp_intern_find(&paths->ends, end, strlen(end))] == 1)
            return end;
    }
    return path;
}

/* A line's name starts with its file's path, so it is shortened by as much as the path is. */
static void place_lines(struct tp_groups *groups, const struct tp_profile *profile,
                        const uint32_t *by_function)
{
    struct short_paths paths = {0};

    for (size_t i = 0; i < profile->functions.count; i++)
        add_path(&paths, profile->functions.items[i].file);
    for (size_t i = 0; i < groups->list.count; i++)
        groups->list.items[i].place = groups->list.items[i].name;
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct tp_group *group = &groups->list.items[by_function[i] - 1];
        const char *file = profile->functions.items[i].file;

        group->place = group->name + (short_path(&paths, file) - file);
    }
    tp_interner_deinit(&paths.paths);
    tp_interner_deinit(&paths.ends);
    free(paths.uses.items);
}

static void sum_frames(struct tp_groups *groups, const struct tp_profile *profile,
                       const struct tp_grouping *grouping)
{
    uint32_t *by_function = tp_alloc(profile->functions.count, sizeof *by_function);
    struct tp_buffer name = {0};
    const char **scopes = grouping->key == TP_BY_FUNCTION ? tp_telling_scopes(profile) : NULL;

    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct tp_function *function = &profile->functions.items[i];

        by_function[i] = scopes != NULL ? group_by_name(groups, function, scopes[i])
                                        : group_of_function(groups, function, grouping->key, &name);
    }

    uint32_t *group_of = assign_nodes(groups, profile, grouping, by_function);
    struct tp_sums *sums = tp_sum_groups(profile, grouping, group_of, groups->list.count + 1);

    for (size_t i = 0; i < groups->list.count; i++)
        groups->list.items[i].sums = sums[i + 1];
    if (grouping->key == TP_BY_FUNCTION)
        place_functions(groups);
    else if (grouping->key == TP_BY_LINE)
        place_lines(groups, profile, by_function);
    free(scopes);
    free(sums);
    free(group_of);
    free(by_function);
    tp_buffer_deinit(&name);
}

/* A thread's own label comes after its stream's, and wins. */
static const char *label_value(struct tp_groups *groups, const char *labels, const char *key)
{
    size_t skipped = strlen(key) + 1;
    const char *value = "";

    for (const char *end; (end = strchr(labels, '\n')) != NULL; labels = end + 1) {
        if (tp_starts_with(labels, key) && labels[skipped - 1] == '=' && labels + skipped <= end)
            value = tp_interned(&groups->strings, tp_intern(&groups->strings, labels + skipped,
                                                            (size_t)(end - labels) - skipped));
    }
    return value;
}

static bool has_one_input(const struct tp_profile *profile)
{
    for (size_t i = 1; i < profile->threads.count; i++) {
        if (!tp_equal(profile->threads.items[i].input, profile->threads.items[0].input))
            return false;
    }
    return true;
}

static uint32_t group_of_thread(struct tp_groups *groups, const struct tp_profile_thread *thread,
                                enum tp_group_key key, const char *label, bool shows_ids)
{
    const char *name = key == TP_BY_THREAD ? thread->name : thread->process;
    int32_t number = key == TP_BY_THREAD ? thread->tid : thread->pid;
    char id[sizeof "-2147483648"] = "";

    if (key == TP_BY_LABEL)
        name = label_value(groups, thread->labels, label);
    else if (key == TP_BY_INPUT)
        name = thread->input;
    else if (shows_ids && number != 0)
        snprintf(id, sizeof id, "%d", number);
    else if (shows_ids && thread->is_shared)
        return group_named(groups, name, "several");
    return group_named(groups, *name != '\0' ? name : NO_NAME, id);
}

uint32_t *tp_group_threads(struct tp_groups *groups, const struct tp_profile *profile,
                           enum tp_group_key key, const char *label)
{
    /* Ids mean nothing from one recording to the next. */
    bool shows_ids = has_one_input(profile);
    uint32_t *by_thread = tp_alloc(profile->threads.count, sizeof *by_thread);

    for (size_t i = 0; i < profile->threads.count; i++)
        by_thread[i] = group_of_thread(groups, &profile->threads.items[i], key, label, shows_ids);
    return by_thread;
}

static void sum_threads(struct tp_groups *groups, const struct tp_profile *profile,
                        const struct tp_grouping *grouping)
{
    uint32_t *by_thread = tp_group_threads(groups, profile, grouping->key, grouping->label);

    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct tp_cell *cell = &profile->cells.items[i];
        struct tp_sums *sums = &groups->list.items[by_thread[cell->thread] - 1].sums;

        if (is_included(profile, grouping, cell)) {
            tp_add_amounts(&sums->self, &cell->self);
            sums->total = sums->self;
        }
    }
    free(by_thread);
}

static uint32_t group_of_state(struct tp_groups *groups, const struct tp_profile *profile,
                               const uint32_t *wakers, const struct tp_cell *cell)
{
    if (wakers == NULL)
        return group_named(groups, tp_state_names[tp_state_of(cell)], "");
    if (tp_waker_of(cell) != 0 && profile->threads.items[tp_waker_of(cell) - 1].name[0] != '\0')
        return wakers[tp_waker_of(cell) - 1];
    return group_named(
        groups, tp_state_of(cell) == TP_STATE_TOTAL_RUNNING ? "[running]" : TP_UNKNOWN_NAME, "");
}

static void sum_states(struct tp_groups *groups, const struct tp_profile *profile,
                       const struct tp_grouping *grouping)
{
    uint32_t *wakers =
        grouping->key == TP_BY_WAKER ? tp_group_threads(groups, profile, TP_BY_THREAD, NULL) : NULL;

    TP_RESERVE(&groups->list, TP_STATE_COUNT);
    for (size_t i = 0; i < profile->states.count; i++) {
        const struct tp_cell *cell = &profile->states.items[i];
        bool is_running = tp_state_of(cell) == TP_STATE_TOTAL_RUNNING;

        if ((is_running && profile->wanted_weight == TP_WEIGHT_WAITING) ||
            (grouping->main_only && !profile->threads.items[cell->thread].is_main))
            continue;

        uint32_t group = group_of_state(groups, profile, wakers, cell);
        struct tp_sums *sums = &groups->list.items[group - 1].sums;

        tp_add_amounts(&sums->self, &cell->self);
        sums->total = sums->self;
    }
    free(wakers);
}

static void add_magnitudes(double sums[TP_WEIGHT_COUNT], const struct tp_amounts *amounts)
{
    for (int weight = 0; weight < TP_WEIGHT_COUNT; weight++)
        sums[weight] += fabs((double)tp_amount(amounts, (enum tp_weight)weight));
}

struct tp_groups tp_groups_of(const struct tp_profile *profile, const struct tp_grouping *grouping)
{
    struct tp_groups groups = {0};
    size_t kept = 0;

    if (tp_is_frame_key(grouping->key))
        sum_frames(&groups, profile, grouping);
    else if (tp_is_state_key(grouping->key))
        sum_states(&groups, profile, grouping);
    else
        sum_threads(&groups, profile, grouping);

    for (size_t i = 0; i < groups.list.count; i++) {
        const struct tp_group *group = &groups.list.items[i];

        if (!tp_is_nothing(&group->sums.self) || !tp_is_nothing(&group->sums.total))
            groups.list.items[kept++] = *group;
    }
    groups.list.count = kept;

    for (size_t i = 0; i < profile->cells.count; i++) {
        if (is_included(profile, grouping, &profile->cells.items[i]))
            add_magnitudes(groups.whole, &profile->cells.items[i].self);
    }
    return groups;
}

static int compare_groups(const void *left, const void *right)
{
    const struct tp_group *a = left, *b = right;

    if (a->sorted_by != b->sorted_by)
        return TP_COMPARE(b->sorted_by, a->sorted_by);
    if (a->name != b->name) /* names are interned */
        return strcmp(a->name, b->name);
    return strcmp(a->detail, b->detail);
}

/* Candidates gather at the front of the list. Whenever there are twice as many as wanted, they are
 * sorted and the better half stays. Later groups must then beat the last of that half. */
void tp_groups_sort(struct tp_groups *groups, enum tp_weight weight, bool by_total, size_t top)
{
    struct tp_group *list = groups->list.items;
    const struct tp_group *to_beat = NULL;
    size_t candidates = 0;

    for (size_t i = 0; top > 0 && i < groups->list.count; i++) {
        struct tp_group group = list[i];

        group.sorted_by = tp_amount(by_total ? &group.sums.total : &group.sums.self, weight);
        if (to_beat != NULL && compare_groups(&group, to_beat) > 0)
            continue;
        list[i] = list[candidates];
        list[candidates++] = group;
        if (candidates / 2 == top) {
            tp_sort(list, candidates, sizeof *list, compare_groups);
            candidates = top;
            to_beat = &list[top - 1];
        }
    }
    tp_sort(list, candidates, sizeof *list, compare_groups);
}

void tp_groups_deinit(struct tp_groups *groups)
{
    free(groups->list.items);
    free(groups->scopes.items);
    tp_interner_deinit(&groups->strings);
    tp_interner_deinit(&groups->keys);
    tp_map_deinit(&groups->function_names);
}
