#include "sinks/report/app_launch.h"

#include "base/text.h"
#include "model/names.h"

#define NO_SLICE "[no slice]"

enum { COMM_LENGTH = 15 };

/* One thread under one call site. The wall time includes the slices inside; the states do not. */
struct tp_launch_cell {
    uint32_t thread;
    uint32_t callsite;
    struct tp_app_times times;
};

struct tp_launch_thread {
    uint32_t id;
    uint64_t rows;
    struct tp_app_wait waits[TP_LONGEST_WAITS];
};

/* Returns how much of an interval lies within the launch. */
static int64_t overlap(const struct tp_launch_sums *launch, int64_t ts, int64_t dur)
{
    int64_t start = TP_MAX(ts, launch->start), end = TP_MIN(tp_sum(ts, dur), launch->end);

    return start < end ? end - start : 0;
}

static struct tp_launch_thread *thread_at(struct tp_launch_sums *launch, uint32_t id)
{
    uint32_t index = tp_map_number(&launch->thread_indexes, id);

    if (index > launch->threads.count)
        TP_PUSH(&launch->threads, (struct tp_launch_thread){.id = id});
    return &launch->threads.items[index - 1];
}

static struct tp_app_times *times_at(struct tp_launch_sums *launch, uint32_t thread,
                                     uint32_t callsite)
{
    uint32_t index = tp_map_number(&launch->cell_indexes, tp_pair(thread, callsite));

    thread_at(launch, thread)->rows++;
    if (index > launch->cells.count)
        TP_PUSH(&launch->cells, (struct tp_launch_cell){.thread = thread, .callsite = callsite});
    return &launch->cells.items[index - 1].times;
}

static void add_to(int64_t *sum, int64_t more)
{
    *sum = tp_sum(*sum, more);
}

void tp_launch_add_slice(struct tp_launch_sums *launch, const struct tp_slice *slice)
{
    int64_t time = overlap(launch, slice->ts, slice->dur);

    if (time > 0)
        add_to(&times_at(launch, slice->thread_id, slice->callsite)->wall, time);
}

void tp_launch_add_running_part(struct tp_launch_sums *launch, const struct tp_running_part *part)
{
    int64_t time = overlap(launch, part->ts, part->dur);

    if (time > 0)
        add_to(&times_at(launch, part->thread_id, part->callsite)->states[TP_THREAD_STATE_RUNNING],
               time);
}

static void rank_wait(struct tp_app_wait *longest, struct tp_app_wait wait)
{
    for (int i = 0; i < TP_LONGEST_WAITS; i++) {
        if (wait.duration > longest[i].duration) {
            struct tp_app_wait displaced = longest[i];

            longest[i] = wait;
            wait = displaced;
        }
    }
}

void tp_launch_add_state(struct tp_launch_sums *launch, const struct tp_thread_state *state)
{
    int64_t time = overlap(launch, state->ts, state->dur);

    if (time == 0 || state->unfinished || state->in_parts ||
        (unsigned)state->state >= TP_STATE_COUNT)
        return;
    add_to(&times_at(launch, state->thread_id, state->callsite)->states[state->state], time);
    if (state->state != TP_THREAD_STATE_RUNNING)
        rank_wait(thread_at(launch, state->thread_id)->waits,
                  (struct tp_app_wait){TP_MAX(state->ts, launch->start), time, (int)state->state,
                                       state->callsite, state->waker,
                                       .blocked_function = tp_profile_name(
                                           launch->profile, state->blocked_function)});
}

/* At the stream's end */

/* An app's process is named after its package, with a suffix if the app asks for one. The kernel
 * keeps only the end of a long name, and a trace may have no other. */
static bool belongs_to(const struct tp_thread *thread, const char *package)
{
    size_t length = strlen(package);

    if (tp_starts_with(thread->process, package))
        return thread->process[length] == '\0' || thread->process[length] == ':';
    return tp_equal(thread->name, package + length - TP_MIN(length, COMM_LENGTH));
}

/* Of the app's processes, the busiest is the one that draws. Returns NULL if there is none. */
static const struct tp_launch_thread *find_main_thread(const struct tp_launch_sums *launch,
                                                       const struct tp_stream *stream)
{
    const struct tp_launch_thread *found = NULL;

    for (size_t i = 0; i < launch->threads.count; i++) {
        const struct tp_launch_thread *thread = &launch->threads.items[i];

        if (belongs_to(tp_thread_of(stream, thread->id), launch->package) &&
            (found == NULL || thread->rows > found->rows))
            found = thread;
    }
    return found;
}

struct roll_up {
    struct tp_app_window *window;
    struct tp_map indexes;  /* by name: the slice's place in the window, from 1 */
    struct tp_map last_met; /* by name: the last cell whose stack had it */
};

static struct tp_app_times *times_named(struct roll_up *roll_up, const char *name)
{
    uint32_t index = tp_map_number(&roll_up->indexes, (uintptr_t)name);

    if (index > roll_up->window->slices.count)
        TP_PUSH(&roll_up->window->slices, (struct tp_app_slice){.name = name});
    return &roll_up->window->slices.items[index - 1].times;
}

static int64_t add_states(struct tp_app_times *sum, const struct tp_app_times *more)
{
    int64_t added = 0;

    for (int state = 0; state < TP_STATE_COUNT; state++) {
        add_to(&sum->states[state], more->states[state]);
        add_to(&added, more->states[state]);
    }
    return added;
}

/* A slice that lies inside another of its name counts once. */
static void add_cell(struct roll_up *roll_up, const struct tp_launch_cell *cell,
                     const struct tp_app_site *sites)
{
    bool is_nested = false;

    add_states(&roll_up->window->times, &cell->times);
    if (cell->callsite == 0) {
        struct tp_app_times *outside = times_named(roll_up, NO_SLICE);

        add_to(&outside->wall, add_states(outside, &cell->times));
        return;
    }
    for (uint32_t site = cell->callsite; site != 0; site = sites[site].parent) {
        const char *name = sites[site].name;

        if (tp_map_get(&roll_up->last_met, (uintptr_t)name) == (uintptr_t)cell)
            is_nested |= name == sites[cell->callsite].name;
        else
            add_states(times_named(roll_up, name), &cell->times);
        tp_map_set(&roll_up->last_met, (uintptr_t)name, (uintptr_t)cell);
    }
    if (!is_nested)
        add_to(&times_named(roll_up, sites[cell->callsite].name)->wall, cell->times.wall);
}

static int compare_slices(const void *left, const void *right)
{
    const struct tp_app_slice *a = left, *b = right;

    if (a->times.wall != b->times.wall)
        return TP_COMPARE(b->times.wall, a->times.wall);
    return strcmp(a->name, b->name);
}

static const char *waker_name(struct tp_profile *profile, const struct tp_thread *waker)
{
    tp_append_thread_name(&profile->text, waker);
    if (waker->process[0] != '\0' && !tp_equal(waker->process, waker->name))
        tp_append_format(&profile->text, " (%s)", tp_base_name(waker->process));
    return tp_profile_take_name(profile);
}

bool tp_launch_finish(const struct tp_launch_sums *launch, const struct tp_stream *stream,
                      const struct tp_app_site *sites, struct tp_app_window *window)
{
    const struct tp_launch_thread *thread = find_main_thread(launch, stream);
    struct roll_up roll_up = {.window = window};

    if (thread == NULL)
        return false;
    *window = (struct tp_app_window){.process = launch->package,
                                     .pid = tp_thread_of(stream, thread->id)->pid,
                                     .is_launch = true,
                                     .type = launch->type,
                                     .start = launch->start,
                                     .times.wall = launch->end - launch->start};
    for (size_t i = 0; i < launch->cells.count; i++)
        if (launch->cells.items[i].thread == thread->id)
            add_cell(&roll_up, &launch->cells.items[i], sites);
    TP_SORT(&window->slices, compare_slices);

    for (int i = 0; i < TP_LONGEST_WAITS && thread->waits[i].duration > 0; i++) {
        struct tp_app_wait wait = thread->waits[i];

        wait.slice = wait.callsite != 0 ? sites[wait.callsite].name : NO_SLICE;
        wait.waker = waker_name(launch->profile, tp_thread_of(stream, wait.waker_id));
        window->waits[i] = wait;
    }
    tp_map_deinit(&roll_up.indexes);
    tp_map_deinit(&roll_up.last_met);
    return true;
}

void tp_launch_deinit(struct tp_launch_sums *launch)
{
    tp_map_deinit(&launch->cell_indexes);
    free(launch->cells.items);
    tp_map_deinit(&launch->thread_indexes);
    free(launch->threads.items);
}
