/* An app's view as text. */
#include <inttypes.h>

#include "base/text.h"
#include "profile/amounts.h"
#include "sinks/report/app.h"

#define MILLISECOND 1e6

enum { MOST_SLICES = 10, SECOND = 1000000000 };

/* Launches and frames are judged in milliseconds, so every time here is in them. */
static double milliseconds(int64_t nanoseconds)
{
    return (double)nanoseconds / MILLISECOND;
}

static void add_time(struct tp_grid *grid, int64_t nanoseconds)
{
    if (nanoseconds == 0)
        tp_grid_skip(grid, 1);
    else
        tp_grid_cell(grid, "%.1f ms", milliseconds(nanoseconds));
}

/* A window as --time takes it, on the trace's clock, which no filter moves. */
struct range {
    char text[sizeof "@9223372036.854775807s..@9223372036.854775807s" + 2];
};

static struct range range_of(int64_t start, int64_t duration)
{
    uint64_t from = (uint64_t)TP_MAX(start, 0), to = from + (uint64_t)TP_MAX(duration, 1);
    struct range range;

    snprintf(range.text, sizeof range.text,
             "@%" PRIu64 ".%09" PRIu64 "s..@%" PRIu64 ".%09" PRIu64 "s", from / SECOND,
             from % SECOND, to / SECOND, to % SECOND);
    return range;
}

static void add_state_columns(struct tp_grid *grid)
{
    for (size_t i = 0; i < TP_STATE_COUNT; i++)
        tp_grid_column(grid, TP_RIGHT, "%s", tp_state_names[tp_state_order[i]]);
}

static void add_states(struct tp_grid *grid, const struct tp_app_times *times)
{
    for (size_t i = 0; i < TP_STATE_COUNT; i++)
        add_time(grid, times->states[tp_state_order[i]]);
}

static void print_heading(const struct tp_app_window *window, bool names_input, FILE *file)
{
    const char *separator = "Main      ";
    int64_t known = 0;

    fprintf(file, "\nApp       %s, pid %" PRId32 "%s%s\n", window->process, window->pid,
            names_input ? ", in " : "", names_input ? window->input : "");
    if (window->is_launch)
        fprintf(file, "Launch    %.1f ms%s%s: --time %s\n", milliseconds(window->times.wall),
                window->type[0] != '\0' ? ", " : "", window->type,
                range_of(window->start, window->times.wall).text);
    for (size_t i = 0; i < TP_STATE_COUNT; i++) {
        int64_t time = window->times.states[tp_state_order[i]];

        if (time > 0) {
            fprintf(file, "%s%.1f ms %s", separator, milliseconds(time),
                    tp_state_names[tp_state_order[i]]);
            separator = ", ";
            known = tp_sum(known, time);
        }
    }

    /* In a cold launch, that is the time before the process exists. */
    if (known > 0 && known < window->times.wall)
        fprintf(file, ", %.1f ms with no state", milliseconds(window->times.wall - known));
    if (known > 0)
        fputc('\n', file);
}

static void print_slices(const struct tp_report *report, const struct tp_app_window *window,
                         FILE *file)
{
    size_t count = window->slices.count, shown = TP_MIN(count, TP_MIN(report->top, MOST_SLICES));
    struct tp_grid grid = {.layout = report->layout};

    if (count == 0)
        return;
    tp_grid_column(&grid, TP_RIGHT, "total");
    tp_grid_column(&grid, TP_RIGHT, "%%");
    add_state_columns(&grid);
    tp_grid_column(&grid, TP_LEFT, "slice");
    for (size_t i = 0; i < shown; i++) {
        const struct tp_app_slice *slice = &window->slices.items[i];

        add_time(&grid, slice->times.wall);
        tp_grid_cell(&grid, "%.1f",
                     tp_percent((double)slice->times.wall, (double)window->times.wall));
        add_states(&grid, &slice->times);
        tp_grid_cell(&grid, "%s", slice->name);
    }
    tp_print_title(file, shown, count, "Main thread's slices in the launch");
    tp_grid_finish(&grid, file);
}

static void print_waits(const struct tp_report *report, const struct tp_app_window *window,
                        FILE *file)
{
    struct tp_grid grid = {.layout = report->layout};

    if (window->waits[0].duration == 0)
        return;
    tp_grid_column(&grid, TP_RIGHT, "wait");
    tp_grid_column(&grid, TP_RIGHT, "at");
    tp_grid_column(&grid, TP_LEFT, "state");
    tp_grid_column(&grid, TP_LEFT, "blocked in");
    tp_grid_column(&grid, TP_LEFT, "woken by");
    tp_grid_column(&grid, TP_LEFT, "slice");
    for (int i = 0; i < TP_LONGEST_WAITS && window->waits[i].duration > 0; i++) {
        const struct tp_app_wait *wait = &window->waits[i];

        add_time(&grid, wait->duration);
        tp_grid_cell(&grid, "+%.1f ms", milliseconds(wait->start - window->start));
        tp_grid_cell(&grid, "%s", tp_state_names[wait->state]);
        tp_grid_cell(&grid, "%s", wait->blocked_function);
        tp_grid_cell(&grid, "%s", wait->state != TP_THREAD_STATE_RUNNABLE ? wait->waker : "");
        tp_grid_cell(&grid, "%s", wait->slice);
    }
    fputs("\nMain thread's longest waits in the launch\n", file);
    tp_grid_finish(&grid, file);
}

static void print_launches(const struct tp_report *report, const struct tp_app_view *view,
                           size_t count, FILE *file)
{
    struct tp_grid grid = {.layout = report->layout};
    size_t shown = TP_MIN(count, report->top);
    bool names_input = report->profile->inputs.count > 1;

    tp_grid_column(&grid, TP_RIGHT, "launch");
    add_state_columns(&grid);
    tp_grid_column(&grid, TP_LEFT, "type");
    tp_grid_column(&grid, TP_LEFT, "--time");
    tp_grid_make_optional(&grid);
    tp_grid_column(&grid, TP_LEFT, "input");
    tp_grid_column(&grid, TP_LEFT, "app");
    for (size_t i = 0; i < shown; i++) {
        const struct tp_app_window *window = &view->windows.items[i];

        add_time(&grid, window->times.wall);
        add_states(&grid, &window->times);
        tp_grid_cell(&grid, "%s", window->type);
        tp_grid_cell(&grid, "%s", range_of(window->start, window->times.wall).text);
        tp_grid_cell(&grid, "%s", names_input ? window->input : "");
        tp_grid_cell(&grid, "%s", window->process);
    }
    tp_print_title(file, shown, count, "Launches and their main threads");
    tp_grid_finish(&grid, file);
}

struct ranked_frame {
    const struct tp_janky_frame *frame;
    const struct tp_app_frames *app;
};

static int compare_frames(const void *left, const void *right)
{
    const struct ranked_frame *a = left, *b = right;

    if (a->frame->duration != b->frame->duration)
        return TP_COMPARE(b->frame->duration, a->frame->duration);
    if (a->frame->start != b->frame->start)
        return TP_COMPARE(a->frame->start, b->frame->start);
    return strcmp(a->app->input, b->app->input);
}

static void print_worst(const struct tp_report *report, const struct ranked_frame *frames,
                        size_t count, bool names_app, FILE *file)
{
    struct tp_grid grid = {.layout = report->layout};

    tp_grid_column(&grid, TP_RIGHT, "frame");
    tp_grid_column(&grid, TP_LEFT, "--time");
    tp_grid_column(&grid, TP_LEFT, "input");
    tp_grid_column(&grid, TP_LEFT, "app");
    tp_grid_column(&grid, TP_LEFT, "cause");
    for (size_t i = 0; i < count; i++) {
        const struct tp_janky_frame *frame = frames[i].frame;

        tp_grid_cell(&grid, "%.1f ms", milliseconds(frame->duration));
        tp_grid_cell(&grid, "%s", range_of(frame->start, frame->duration).text);
        tp_grid_cell(&grid, "%s", report->profile->inputs.count > 1 ? frames[i].app->input : "");
        tp_grid_cell(&grid, "%s", names_app ? frames[i].app->process : "");
        tp_grid_cell(&grid, "%s", frame->cause);
    }
    tp_grid_finish(&grid, file);
}

/* With no app to lead, it shows the frames of all of them. */
static void print_frames(const struct tp_report *report, const struct tp_app_view *view,
                         const struct tp_app_window *lead, FILE *file)
{
    TP_VEC(struct ranked_frame) ranked = {0};
    int64_t count = 0, janky_count = 0;

    for (size_t i = 0; i < view->frames.count; i++) {
        const struct tp_app_frames *app = &view->frames.items[i];

        if (lead != NULL && app->process != lead->process &&
            (app->input != lead->input || app->pid != lead->pid))
            continue;
        count += app->count;
        janky_count += app->janky_count;
        for (int f = 0; f < TP_WORST_FRAMES && app->worst[f].cause != NULL; f++)
            TP_PUSH(&ranked, (struct ranked_frame){&app->worst[f], app});
    }
    if (count == 0)
        return;

    size_t shown = TP_MIN(ranked.count, TP_MIN(report->top, TP_WORST_FRAMES));

    fprintf(file, "\nJanky frames: %" PRId64 " of %s%" PRId64, janky_count,
            lead != NULL ? "the app's " : "", count);
    if ((int64_t)shown < janky_count)
        fprintf(file, " (worst %zu)", shown);
    fputc('\n', file);
    TP_SORT(&ranked, compare_frames);
    if (shown > 0)
        print_worst(report, ranked.items, shown, lead == NULL, file);
    free(ranked.items);
}

/* Launches come first, and the slowest of them leads. */
static int compare_windows(const void *left, const void *right)
{
    const struct tp_app_window *a = left, *b = right;

    if (a->times.wall != b->times.wall)
        return TP_COMPARE(b->times.wall, a->times.wall);
    if (a->start != b->start)
        return TP_COMPARE(a->start, b->start);
    return strcmp(a->input, b->input);
}

void tp_print_app_view(const struct tp_report *report, struct tp_app_view *view, FILE *file)
{
    const struct tp_app_window *lead = NULL;
    bool has_several_inputs = report->profile->inputs.count > 1;
    size_t launches = 0;

    TP_SORT(&view->windows, compare_windows);
    while (launches < view->windows.count && view->windows.items[launches].is_launch)
        launches++;
    if (launches > 0 || view->windows.count == 1)
        lead = &view->windows.items[0];
    if (launches > 1)
        print_launches(report, view, launches, file);
    if (lead != NULL) {
        print_heading(lead, has_several_inputs, file);
        print_slices(report, lead, file);
        print_waits(report, lead, file);
    }
    print_frames(report, view, lead, file);
}
