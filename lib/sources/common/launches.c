#include "sources/common/launches.h"

#include "base/text.h"

#define BY_PACKAGE "launching: "
#define BY_ID "launchingActivity#"
#define COMPLETED ":completed"

struct tp_launch_marker {
    struct tp_time time;
    uint32_t name; /* of the slice, as an id in `names` */
    char phase;
};

/* The state of the slices of one name. */
struct tp_launch_slice {
    bool is_open;
    struct tp_app_launch launch;
};

struct launch_list {
    TP_VEC(struct tp_app_launch) rows;
};

/* Reads "-TYPE:PACKAGE" or ":PACKAGE", but not that of a move within a running app. */
static void read_completion(struct tp_interner *names, const char *text,
                            struct tp_app_launch *launch)
{
    const char *colon = strchr(text, ':');

    if (colon == NULL || tp_starts_with(text, "-same-process:"))
        return;
    text += text[0] == '-';
    launch->type = tp_interned(names, tp_intern(names, text, (size_t)(colon - text)));
    launch->package = tp_intern_string(names, colon + 1);
}

void tp_note_launch_marker(struct tp_launches *launches, struct tp_time time, char phase,
                           const char *name)
{
    if (name[0] != BY_ID[0] || (!tp_starts_with(name, BY_PACKAGE) && !tp_starts_with(name, BY_ID)))
        return;

    const char *completed = tp_starts_with(name, BY_ID) ? strstr(name, COMPLETED) : NULL;
    size_t size = completed != NULL ? (size_t)(completed - name) : strlen(name);
    uint32_t id = tp_intern(&launches->names, name, size);

    TP_EXTEND(&launches->slices, (size_t)id + 1);

    struct tp_app_launch *launch = &launches->slices.items[id].launch;

    if (completed != NULL)
        read_completion(&launches->names, completed + strlen(COMPLETED), launch);
    else
        TP_PUSH(&launches->markers, (struct tp_launch_marker){time, id, phase});
    if (tp_starts_with(name, BY_PACKAGE))
        launch->package = tp_intern_string(&launches->names, name + strlen(BY_PACKAGE));
}

/* Returns the markers' indexes in time order. One whose time is unknown has the largest key. */
static struct tp_keyed *sort_markers(const struct tp_launches *launches,
                                     const struct tp_source_timeline *timeline)
{
    struct tp_keyed *order = tp_alloc(launches->markers.count, sizeof *order);

    for (size_t i = 0; i < launches->markers.count; i++) {
        order[i].value = i;
        if (!tp_trace_time(timeline, launches->markers.items[i].time, &order[i].key))
            order[i].key = UINT64_MAX;
    }
    tp_sort_keyed(order, launches->markers.count);
    return order;
}

static void follow(struct tp_launch_slice *slice, char phase, int64_t ts, struct launch_list *list)
{
    if (phase == 'S' && !slice->is_open) {
        slice->is_open = true;
        slice->launch.start = ts;
    } else if (phase == 'F' && slice->is_open) {
        slice->is_open = false;
        slice->launch.end = ts;
        if (slice->launch.package != NULL)
            TP_PUSH(&list->rows, slice->launch);
    }
}

/* Returns NULL if no launch of the same app overlaps this one. */
static const char *type_of(const struct tp_app_launch *launch, const struct launch_list *typed)
{
    for (size_t i = 0; i < typed->rows.count; i++) {
        const struct tp_app_launch *other = &typed->rows.items[i];

        if (other->start < launch->end && launch->start < other->end &&
            tp_equal(other->package, launch->package))
            return other->type;
    }
    return NULL;
}

void tp_write_launches(struct tp_launches *launches, const struct tp_source_timeline *timeline,
                       struct tp_writer *out)
{
    if (launches->markers.count == 0)
        return;

    struct tp_keyed *order = sort_markers(launches, timeline);
    struct launch_list by_id = {0}, by_package = {0};

    for (size_t i = 0; i < launches->markers.count && order[i].key <= INT64_MAX; i++) {
        const struct tp_launch_marker *marker = &launches->markers.items[order[i].value];
        struct tp_launch_slice *slice = &launches->slices.items[marker->name];

        follow(slice, marker->phase, (int64_t)order[i].key,
               slice->launch.type != NULL ? &by_id : &by_package);
    }

    const struct launch_list *list = by_package.rows.count > 0 ? &by_package : &by_id;

    for (size_t i = 0; i < list->rows.count; i++) {
        struct tp_app_launch launch = list->rows.items[i];

        launch.type = type_of(&launch, &by_id);
        tp_put_app_launch(out, &launch);
    }
    tp_writer_flush(out); /* so that later stages know of them before any event */
    free(by_id.rows.items);
    free(by_package.rows.items);
    free(order);
}

void tp_launches_deinit(struct tp_launches *launches)
{
    free(launches->markers.items);
    free(launches->slices.items);
    tp_interner_deinit(&launches->names);
}
