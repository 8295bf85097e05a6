/* No sum holds a wait that never ended, and yet that is what a hang looks like. So the report lists
 * such waits, each with its length and stack. */
#include <inttypes.h>

#include "base/text.h"
#include "model/names.h"
#include "profile/amounts.h"
#include "sinks/report/app.h"

/* A wait takes several lines, so the table has fewer entries than --top asks for. */
enum { ROWS_PER_WAIT = 3, USUAL_FRAMES = 8 };

/* Threads that wait at one stack, such as the idle workers of a pool, share an entry. It names the
 * one that ranks first. */
struct tp_hang {
    const char *thread;
    int32_t tid;
    bool is_main;
    enum tp_thread_state_state state;
    int64_t time;
    size_t other_threads;
    size_t first_frame;
    size_t frame_count;
};

/* Most threads of a system are idle, and those have no open slice. Of the rest, a main thread is
 * the one that a user would see hang. */
static int compare_hangs(const void *left, const void *right)
{
    const struct tp_hang *a = left, *b = right;

    if ((a->frame_count > 0) != (b->frame_count > 0))
        return TP_COMPARE(b->frame_count, a->frame_count);
    if (a->is_main != b->is_main)
        return TP_COMPARE(b->is_main, a->is_main);
    if (a->time != b->time)
        return TP_COMPARE(b->time, a->time);
    return a->tid != b->tid ? TP_COMPARE(a->tid, b->tid) : strcmp(a->thread, b->thread);
}

static const struct tp_function *function_at(const struct tp_profile *profile, uint32_t node)
{
    return &profile->functions.items[profile->nodes.items[node].function];
}

/* The kernel's frames are much the same in every wait, so they count only if no others do. */
static uint32_t innermost_user_node(const struct tp_profile *profile, uint32_t leaf)
{
    uint32_t node = leaf;

    while (node != 0 && function_at(profile, node)->type == TP_FRAME_KERNEL)
        node = profile->nodes.items[node].parent;
    return node != 0 ? node : leaf;
}

static void keep_stack(struct tp_hangs *hangs, struct tp_hang *hang,
                       const struct tp_profile *profile, uint32_t node)
{
    hang->first_frame = hangs->frames.count;
    for (; node != 0; node = profile->nodes.items[node].parent)
        TP_PUSH(&hangs->frames, function_at(profile, node)->name);
    hang->frame_count = hangs->frames.count - hang->first_frame;
}

static void join(struct tp_hang *known, struct tp_hang hang)
{
    hang.first_frame = known->first_frame;
    hang.frame_count = known->frame_count;
    hang.other_threads = ++known->other_threads;
    if (compare_hangs(&hang, known) < 0)
        *known = hang;
}

static void add_wait(struct tp_hangs *hangs, const struct tp_summing *summing,
                     const struct tp_thread_state *wait)
{
    const struct tp_thread *thread = tp_thread_of(summing->stream, wait->thread_id);
    uint32_t node = innermost_user_node(summing->profile,
                                        wait->callsite != 0 ? summing->nodes[wait->callsite] : 0);
    uint64_t key = tp_pair(node, wait->state);
    uint64_t number = node != 0 ? tp_map_get(&hangs->by_stack, key) : 0;

    tp_append_thread_name(&summing->profile->text, thread);

    struct tp_hang hang = {.thread = tp_profile_take_name(summing->profile),
                           .tid = thread->tid,
                           .is_main = thread->is_main,
                           .state = wait->state,
                           .time = TP_MAX(wait->dur, 0)};

    if (number != 0) {
        join(&hangs->list.items[number - 1], hang);
        return;
    }
    keep_stack(hangs, &hang, summing->profile, node);
    TP_PUSH(&hangs->list, hang);
    tp_map_set(&hangs->by_stack, key, hangs->list.count);
}

void tp_hangs_add(struct tp_hangs *hangs, const struct tp_summing *summing)
{
    for (size_t i = 0; i < summing->states.open_waits.count; i++)
        add_wait(hangs, summing, &summing->states.open_waits.items[i]);
}

static void add_rows(struct tp_grid *grid, const struct tp_hangs *hangs, const struct tp_hang *hang,
                     size_t most_frames)
{
    size_t shown = TP_MIN(hang->frame_count, most_frames);

    if (hang->time > 0)
        tp_grid_amount(grid, (double)hang->time, TP_NANOSECONDS);
    else
        tp_grid_cell(grid, "unknown");
    tp_grid_cell(grid, "%s", tp_state_names[hang->state]);
    tp_grid_cell(grid, "%" PRId32, hang->tid);
    if (hang->other_threads > 0)
        tp_grid_cell(grid, "%s, and %zu more", hang->thread, hang->other_threads);
    else
        tp_grid_cell(grid, "%s", hang->thread);
    for (size_t i = 0; i < shown; i++) {
        tp_grid_skip(grid, grid->columns.count - 1);
        tp_grid_function(grid, "  in ", hangs->frames.items[hang->first_frame + i]);
    }
    if (shown < hang->frame_count) {
        tp_grid_skip(grid, grid->columns.count - 1);
        tp_grid_cell(grid, "  … and %zu more", hang->frame_count - shown);
    }
}

void tp_print_hangs(const struct tp_report *report, struct tp_hangs *hangs, FILE *file)
{
    if (hangs->list.count == 0)
        return;

    size_t shown = TP_MIN(hangs->list.count, TP_MAX(report->top / ROWS_PER_WAIT, 1));
    struct tp_grid grid = {.layout = report->layout};

    TP_SORT(&hangs->list, compare_hangs);
    tp_print_title(file, shown, hangs->list.count, "Still waiting when the recording ended");
    tp_grid_column(&grid, TP_RIGHT, "at least");
    tp_grid_column(&grid, TP_LEFT, "state");
    tp_grid_column(&grid, TP_RIGHT, "tid");
    tp_grid_column(&grid, TP_LEFT, "thread");
    for (size_t i = 0; i < shown; i++)
        add_rows(&grid, hangs, &hangs->list.items[i],
                 report->top == SIZE_MAX ? SIZE_MAX : USUAL_FRAMES);
    tp_grid_finish(&grid, file);
    fputs("  Each is timed up to the last event of any thread.\n", file);
}

void tp_hangs_deinit(struct tp_hangs *hangs)
{
    free(hangs->list.items);
    free(hangs->frames.items);
    tp_map_deinit(&hangs->by_stack);
}
