#include "sources/common/launches.h"

#include "base/text.h"

#define BY_PACKAGE "launching: "
#define BY_ID "launchingActivity#"
#define COMPLETED ":completed"

struct tp_launch_marker {
    struct tp_time time;
    uint32_t name; /* of the slice, as an id in `names` */
    char phase;
    const char *package; /* these two are for the instant */
    const char *type;
};

/* The state of the slices of one name. */
struct slice {
    bool is_open;
    struct tp_app_launch launch;
};

struct launch_list {
    TP_VEC(struct tp_app_launch) rows;
};

/* Reads "-TYPE:PACKAGE" or ":PACKAGE". Returns false for a move within a running app. */
static bool read_completion(struct tp_launches *launches, const char *text,
                            struct tp_launch_marker *marker)
{
    const char *colon = strchr(text, ':');

    if (colon == NULL || tp_starts_with(text, "-same-process:"))
        return false;
    text += text[0] == '-';
    marker->type =
        tp_interned(&launches->names, tp_intern(&launches->names, text, (size_t)(colon - text)));
    marker->package = tp_intern_string(&launches->names, colon + 1);
    return true;
}

void tp_note_launch_marker(struct tp_launches *launches, struct tp_time time, char phase,
                           const char *name)
{
    if (name[0] != BY_ID[0] || (!tp_starts_with(name, BY_PACKAGE) && !tp_starts_with(name, BY_ID)))
        return;

    struct tp_launch_marker marker = {.time = time, .phase = phase};
    const char *completed = tp_starts_with(name, BY_ID) ? strstr(name, COMPLETED) : NULL;
    size_t size = completed != NULL ? (size_t)(completed - name) : strlen(name);

    if (completed != NULL ? !read_completion(launches, completed + strlen(COMPLETED), &marker)
                          : phase != 'S' && phase != 'F')
        return;
    marker.name = tp_intern(&launches->names, name, size);
    TP_PUSH(&launches->markers, marker);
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

static void follow(struct slice *slice, char phase, int64_t ts, struct launch_list *list)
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

/* The package of a slice that is named by id comes from its instant, which may be later. */
static struct slice *name_slices(const struct tp_launches *launches)
{
    struct slice *slices = tp_alloc(launches->names.keys.count + 1, sizeof *slices);

    for (size_t i = 0; i < launches->markers.count; i++) {
        const struct tp_launch_marker *marker = &launches->markers.items[i];
        const char *name = tp_interned(&launches->names, marker->name);

        if (marker->package != NULL)
            slices[marker->name].launch =
                (struct tp_app_launch){.package = marker->package, .type = marker->type};
        else if (tp_starts_with(name, BY_PACKAGE))
            slices[marker->name].launch.package = name + strlen(BY_PACKAGE);
    }
    return slices;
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
    struct slice *slices = name_slices(launches);
    struct launch_list by_id = {0}, by_package = {0};

    for (size_t i = 0; i < launches->markers.count && order[i].key <= INT64_MAX; i++) {
        const struct tp_launch_marker *marker = &launches->markers.items[order[i].value];
        struct slice *slice = &slices[marker->name];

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
    free(slices);
    free(order);
}

void tp_launches_deinit(struct tp_launches *launches)
{
    free(launches->markers.items);
    tp_interner_deinit(&launches->names);
}
