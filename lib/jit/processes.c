#include "jit/processes.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "jit/files.h"

#define DUMP_CACHE "jitdump"
#define MAP_CACHE "perf map"

enum { ANY_PROCESS = 0 };

static const struct tp_cause missing_dump = {
    .name = "jit_missing_dump",
    .severity = TP_WARNING,
    .message = "jitdumps that were not found",
};

static const struct tp_cause missing_map = {
    .name = "jit_missing_map",
    .severity = TP_WARNING,
    .message = "processes that ran generated code and have no jitdump or perf map",
};

static const struct tp_cause unused_file = {
    .name = "jit_unused_file",
    .severity = TP_WARNING,
    .message = "given files that describe no process of the recording",
};

static const struct tp_cause late_step = {
    .name = "jit_late_load",
    .severity = TP_WARNING,
    .message = "loads and moves that reached a jitdump after later samples had been named",
};

/* Splits [PID=]FILE. Without a PID, the file's name gives it, or else it is ANY_PROCESS. */
static const char *split_given_map(const char *given, int32_t *pid)
{
    size_t digits = strspn(given, "0123456789");
    bool has_pid = digits > 0 && given[digits] == '=';

    *pid = has_pid ? (int32_t)strtol(given, NULL, 10) : tp_perf_map_pid(given);
    return has_pid ? given + digits + 1 : given;
}

static bool open_given_dump(struct tp_jit_processes *processes, const char *path,
                            struct tp_error *err)
{
    struct tp_source *source = tp_source_open(path, err);

    if (source == NULL)
        return false;

    struct tp_feed *feed = tp_feed_create(&processes->book, source, processes->may_be_live);

    TP_PUSH(&processes->unclaimed, feed);
    if (feed->dump.is_foreign)
        return tp_fail_in(err, path, "not a jitdump; for a text file, use --perf-map");
    return feed->dump.has_header || tp_source_finish(source, NULL, err);
}

bool tp_jit_processes_init(struct tp_jit_processes *processes, struct tp_stream *stream,
                           const struct tp_jit_options *options, struct tp_error *err)
{
    processes->book = (struct tp_code_book){.stream = stream,
                                            .show_tiers = options->tiers,
                                            .keep_code = options->keep_code,
                                            .now = INT64_MIN};
    processes->options = options;
    processes->may_be_live = tp_may_be_live(stream);
    for (size_t i = 0; i < options->jitdumps.count; i++) {
        if (!open_given_dump(processes, options->jitdumps.items[i], err))
            return false;
    }
    for (size_t i = 0; i < options->perf_maps.count; i++) {
        int32_t pid;
        const char *path = split_given_map(options->perf_maps.items[i], &pid);

        if (access(path, R_OK) != 0)
            return tp_fail_errno(err, path, "cannot open");
    }
    return true;
}

/* Forgets the files of a process, as if it were new. */
static void release_files(struct tp_jit_process *process)
{
    for (size_t i = 0; i < process->feeds.count; i++)
        tp_feed_destroy(process->feeds.items[i]);
    for (size_t i = 0; i < process->markers.count; i++)
        free(process->markers.items[i]);
    for (size_t i = 0; i < process->maps.count; i++)
        tp_untimed_destroy(process->maps.items[i]);
    free(process->feeds.items);
    free(process->markers.items);
    free(process->maps.items);
    *process = (struct tp_jit_process){.pid = process->pid, .space = process->space};
}

void tp_jit_processes_deinit(struct tp_jit_processes *processes)
{
    for (size_t i = 0; i < processes->all.count; i++) {
        release_files(processes->all.items[i]);
        free(processes->all.items[i]);
    }
    for (size_t i = 0; i < processes->unclaimed.count; i++)
        tp_feed_destroy(processes->unclaimed.items[i]);
    free(processes->all.items);
    free(processes->unclaimed.items);
    tp_map_deinit(&processes->pids);
    tp_code_book_deinit(&processes->book);
}

struct tp_jit_process *tp_jit_process(struct tp_jit_processes *processes, int32_t pid)
{
    uint64_t number = tp_map_get(&processes->pids, (uint32_t)pid);

    if (number != 0)
        return processes->all.items[number - 1];

    struct tp_jit_process *process = TP_NEW(struct tp_jit_process);

    process->pid = pid;
    TP_PUSH(&processes->all, process);
    tp_map_set(&processes->pids, (uint32_t)pid, processes->all.count);
    return process;
}

static void bind_feed(struct tp_jit_processes *processes, struct tp_jit_process *process,
                      struct tp_feed *feed, int64_t marker_ts)
{
    feed->pid = process->pid;
    feed->marker_ts = marker_ts;
    TP_PUSH(&process->feeds, feed);
    process->has_dump = true;
    tp_note_needed_file(processes->book.stream, tp_source_name(feed->dump.source));
    tp_cache_anonymous_code(&processes->book, &process->space, process->pid, DUMP_CACHE);
}

static void claim(struct tp_jit_processes *processes, struct tp_jit_process *process, size_t index,
                  int64_t marker_ts)
{
    struct tp_feed **place = &processes->unclaimed.items[index];

    (*place)->is_given = true;
    bind_feed(processes, process, *place, marker_ts);
    memmove(place, place + 1, (--processes->unclaimed.count - index) * sizeof *place);
}

/* Tells whether a given dump is the one that `path` marks, and if so sees that it is bound. */
static bool claim_by_marker(struct tp_jit_processes *processes, struct tp_jit_process *process,
                            const char *path, int64_t ts)
{
    int32_t inner_pid = tp_jitdump_pid(path);

    for (size_t i = 0; i < process->feeds.count; i++) {
        if (process->feeds.items[i]->is_given && process->feeds.items[i]->dump.pid == inner_pid)
            return true;
    }
    for (size_t i = 0; i < processes->unclaimed.count; i++) {
        const struct tp_jitdump *dump = &processes->unclaimed.items[i]->dump;

        if (dump->pid == inner_pid || tp_jitdump_pid(tp_source_name(dump->source)) == inner_pid) {
            claim(processes, process, i, ts);
            return true;
        }
    }
    return false;
}

static void note_marker(struct tp_jit_processes *processes, struct tp_jit_process *process,
                        const struct tp_mmap *marker)
{
    struct tp_stream *stream = processes->book.stream;
    char *path = tp_strdup(marker->name);

    path[tp_mapped_path_size(marker)] = '\0';
    for (size_t i = 0; i < process->markers.count; i++) {
        if (tp_equal(process->markers.items[i], path)) {
            free(path);
            return;
        }
    }
    TP_PUSH(&process->markers, path);
    if (claim_by_marker(processes, process, path, marker->ts))
        return;

    struct tp_source *source =
        tp_find_jit_file(stream, &processes->options->symfs, process->pid, path);

    if (source == NULL) {
        tp_note_needed_file(stream, path);
        tp_lose_because(&stream->losses, &missing_dump, 1,
                        "%s; put it beside the recording, or use --jitdump or --symfs", path);
        return;
    }
    bind_feed(processes, process, tp_feed_create(&processes->book, source, processes->may_be_live),
              marker->ts);
}

/* V8 maps its builtins again, from its file, just before it logs them. Rough times could put those
 * loads first, so with them nothing is evicted. */
static void evict_replaced(struct tp_jit_processes *processes, struct tp_jit_process *process,
                           const struct tp_mmap *mmap)
{
    struct tp_code_book *book = &processes->book;

    if (!tp_replaces_memory(book, &process->space, mmap))
        return;
    /* A load at the same instant is the file's own, as perf inject writes them. */
    if (mmap->ts > INT64_MIN)
        tp_jit_advance(processes, process, mmap->ts - 1);
    if (!book->has_rough_times)
        tp_evict_replaced(book, &process->space, mmap);
}

bool tp_jit_note_mmap(struct tp_jit_processes *processes, const struct tp_mmap *mmap)
{
    if (mmap->type == TP_MMAP_KERNEL || mmap->type == TP_MMAP_MODULE)
        return false;

    struct tp_jit_process *process = tp_jit_process(processes, mmap->pid);

    evict_replaced(processes, process, mmap);

    enum tp_memory memory = tp_note_mapping(&processes->book, &process->space, mmap);
    bool is_marker = tp_jitdump_pid(mmap->name) != 0;

    if (is_marker)
        note_marker(processes, process, mmap);
    return is_marker || memory == TP_MEMORY_ANONYMOUS_CODE;
}

static void advance_feed(struct tp_jit_processes *processes, struct tp_jit_process *process,
                         struct tp_feed *feed, int64_t ts)
{
    struct tp_code_book *book = &processes->book;
    const struct tp_code_step *step;

    if (process->round != processes->round)
        tp_feed_resume(feed, processes->has_ended);
    while ((step = tp_feed_next(feed, ts)) != NULL) {
        if (process->is_sampled && step->ts < process->latest_sample)
            tp_lose(&book->stream->losses, &late_step, 1);
        tp_take_step(book, &process->space, step);
        if (step->code != 0)
            tp_add_cache(book, &process->space,
                         (struct tp_jit_cache){.pid = process->pid,
                                               .name = DUMP_CACHE,
                                               .start = step->start,
                                               .end = tp_end_of(step->start, step->size)});
    }
}

enum tp_feed_lag tp_jit_advance(struct tp_jit_processes *processes, struct tp_jit_process *process,
                                int64_t ts)
{
    enum tp_feed_lag worst = TP_FEED_CURRENT;

    /* With no marker, a given dump goes to the process that its header names. */
    for (size_t i = processes->unclaimed.count; i-- > 0;) {
        const struct tp_feed *feed = processes->unclaimed.items[i];

        if (feed->dump.pid == process->pid && tp_feed_has_begun(feed, ts))
            claim(processes, process, i, 0);
    }
    for (size_t i = 0; i < process->feeds.count; i++) {
        advance_feed(processes, process, process->feeds.items[i], ts);

        enum tp_feed_lag lag = tp_feed_lag(process->feeds.items[i], ts);

        worst = TP_MAX(worst, lag);
    }
    for (size_t i = 0; i < process->maps.count && process->round != processes->round; i++)
        tp_untimed_read(process->maps.items[i], &process->space, process->pid);
    process->round = processes->round;
    return worst;
}

static char *map_path(int32_t pid)
{
    return tp_format("/tmp/perf-%" PRId32 ".map", pid);
}

static void use_map(struct tp_jit_processes *processes, struct tp_jit_process *process,
                    struct tp_source *source)
{
    struct tp_untimed *map = tp_untimed_create(&processes->book, source);

    process->has_sought_map = true;
    tp_note_needed_file(processes->book.stream, tp_source_name(source));
    tp_untimed_read(map, &process->space, process->pid);
    if (process->space.cache_name == NULL)
        tp_cache_anonymous_code(&processes->book, &process->space, process->pid, MAP_CACHE);
    if (processes->may_be_live)
        TP_PUSH(&process->maps, map);
    else
        tp_untimed_destroy(map);
}

static void use_given_maps(struct tp_jit_processes *processes, struct tp_jit_process *process)
{
    const struct tp_strings *given = &processes->options->perf_maps;

    process->has_used_given_maps = true;
    for (size_t i = 0; i < given->count; i++) {
        struct tp_error err = {0};
        int32_t pid;
        const char *path = split_given_map(given->items[i], &pid);

        if (pid != process->pid && pid != ANY_PROCESS)
            continue;

        struct tp_source *source = tp_source_open(path, &err);

        if (source != NULL)
            use_map(processes, process, source);
        else
            tp_count_unreadable(processes->book.stream, path, err.cause);
    }
}

void tp_jit_consult_maps(struct tp_jit_processes *processes, struct tp_jit_process *process,
                         enum tp_memory memory)
{
    if (!process->has_used_given_maps)
        use_given_maps(processes, process);
    if (process->has_sought_map || process->has_dump || memory != TP_MEMORY_ANONYMOUS_CODE)
        return;

    struct tp_stream *stream = processes->book.stream;
    char *path = map_path(process->pid);
    struct tp_source *source =
        tp_find_jit_file(stream, &processes->options->symfs, process->pid, path);

    process->has_sought_map = true;
    if (source != NULL) {
        use_map(processes, process, source);
    } else if (process->space.cache_name == NULL && process->markers.count == 0) {
        tp_note_needed_file(stream, path);
        tp_lose_because(&stream->losses, &missing_map, 1,
                        "%s was not found; have the runtime write one, as node --perf-prof does",
                        path);
    }
    free(path);
}

void tp_jit_note_process_change(struct tp_jit_processes *processes,
                                const struct tp_process_change *change)
{
    struct tp_jit_process *process = tp_jit_process(processes, change->pid);
    struct tp_jit_process *parent = NULL;

    if (change->action == TP_PROCESS_CHANGE_FORK) {
        parent = tp_jit_process(processes, change->parent);
        if (parent == process)
            return;
        tp_jit_advance(processes, parent, change->ts);
    }
    if (process->feeds.count > 0)
        tp_jit_advance(processes, process, change->ts);
    release_files(process);
    tp_restart_space(&processes->book, &process->space, parent != NULL ? &parent->space : NULL);
    process->has_dump = parent != NULL && parent->has_dump;
}

static void count_unused_files(struct tp_jit_processes *processes)
{
    struct tp_losses *losses = &processes->book.stream->losses;
    const struct tp_strings *maps = &processes->options->perf_maps;

    for (size_t i = 0; i < processes->unclaimed.count; i++) {
        const struct tp_jitdump *dump = &processes->unclaimed.items[i]->dump;

        if (tp_map_get(&processes->pids, (uint32_t)dump->pid) == 0)
            tp_lose_because(losses, &unused_file, 1, "%s is of process %" PRId32,
                            tp_source_name(dump->source), dump->pid);
    }
    for (size_t i = 0; i < maps->count; i++) {
        int32_t pid;
        const char *path = split_given_map(maps->items[i], &pid);

        if (pid != ANY_PROCESS && tp_map_get(&processes->pids, (uint32_t)pid) == 0)
            tp_lose_because(losses, &unused_file, 1,
                            "%s is for process %" PRId32 "; give another with --perf-map PID=FILE",
                            path, pid);
    }
}

void tp_jit_processes_finish(struct tp_jit_processes *processes)
{
    if (processes->all.count > 0)
        count_unused_files(processes);
    for (size_t i = 0; i < processes->unclaimed.count; i++)
        tp_jit_process(processes, processes->unclaimed.items[i]->dump.pid);
    for (size_t i = 0; i < processes->all.count; i++) {
        struct tp_jit_process *process = processes->all.items[i];

        tp_jit_advance(processes, process, INT64_MAX);
        release_files(process);
    }
}
