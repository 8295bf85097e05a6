#include "filters/jit/binding.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "filters/jit/files.h"
#include "model/mapping_name.h"

#define MAP_CACHE "perf map"

enum { ANY_PROCESS = 0 };

static const struct tp_cause missing_dump = {
    .name = "jit_missing_dump",
    .severity = TP_WARNING,
    .message = "{#jitdump} {was|were} not found, so {its|their} JIT code has no names: {detail}. "
               "Put the file beside the recording, or pass it with --jitdump.",
};

static const struct tp_cause missing_map = {
    .name = "jit_missing_map",
    .severity = TP_WARNING,
    .message = "{#process|processes} ran JIT code that has no names: there is no jitdump, and "
               "{detail} was not found. Have the runtime write one, as node --perf-prof does.",
};

static const struct tp_cause other_run = {
    .name = "jit_other_run",
    .severity = TP_WARNING,
    .message = "{#JIT log} {was|were} not used, because another run wrote {it|them}: {detail}. Put "
               "the recorded run's file beside the recording, or pass it with --jitdump or "
               "--perf-map.",
};

static const struct tp_cause unused_file = {
    .name = "jit_unused_file",
    .severity = TP_WARNING,
    .message = "{#file} that you passed {describes|describe} no process in the recording: "
               "{detail}.",
};

/* Given files */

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

/* A pipe can be read only once, so it is left to jit-resolve, which also reports any error. */
static void open_dumps_for_unwinding(struct tp_jit_processes *processes)
{
    const struct tp_strings *paths = &processes->options->jitdumps;

    for (size_t i = 0; i < paths->count; i++) {
        struct tp_source *source = tp_source_open_regular(paths->items[i]);

        if (source != NULL)
            TP_PUSH(&processes->unclaimed,
                    tp_feed_create(&processes->book, source, processes->may_be_live));
    }
}

bool tp_jit_open_given_files(struct tp_jit_processes *processes, struct tp_error *err)
{
    const struct tp_jit_options *options = processes->options;

    if (options->for_unwinding) {
        open_dumps_for_unwinding(processes);
        return true;
    }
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

void tp_jit_count_unused_files(struct tp_jit_processes *processes)
{
    struct tp_losses *losses = processes->book.losses;
    const struct tp_strings *maps = &processes->options->perf_maps;

    for (size_t i = 0; i < processes->unclaimed.count; i++) {
        const struct tp_jitdump *dump = &processes->unclaimed.items[i]->dump;

        if (tp_map_get(&processes->pids, (uint32_t)dump->pid) == 0)
            tp_lose_because(losses, &unused_file, 1, "%s is for process %" PRId32,
                            tp_source_name(dump->source), dump->pid);
    }
    for (size_t i = 0; i < maps->count; i++) {
        int32_t pid;
        const char *path = split_given_map(maps->items[i], &pid);

        if (pid != ANY_PROCESS && tp_map_get(&processes->pids, (uint32_t)pid) == 0 &&
            tp_map_get(&processes->inner_maps, (uint32_t)pid) == 0)
            tp_lose_because(losses, &unused_file, 1,
                            "%s is for process %" PRId32
                            ". Name the right one with --perf-map PID=FILE",
                            path, pid);
    }
}

bool tp_jit_is_given_pid(const struct tp_jit_processes *processes, int32_t pid)
{
    const struct tp_strings *maps = &processes->options->perf_maps;
    bool is_given = false;

    for (size_t i = 0; i < processes->unclaimed.count; i++)
        is_given |= processes->unclaimed.items[i]->dump.pid == pid;
    for (size_t i = 0; i < maps->count; i++) {
        int32_t given_pid;

        split_given_map(maps->items[i], &given_pid);
        is_given |= given_pid == pid;
    }
    return is_given;
}

static void count_missing(struct tp_jit_processes *processes, const struct tp_jit_process *process,
                          const struct tp_cause *cause, const char *path)
{
    if (process->other_run != NULL)
        tp_lose_because(processes->book.losses, &other_run, 1, "%s", process->other_run);
    else
        tp_lose_because(processes->book.losses, cause, 1, "%s", path);
}

void tp_jit_count_faults(const struct tp_jit_process *process)
{
    for (size_t i = 0; i < process->feeds.count; i++)
        tp_feed_count_losses(process->feeds.items[i], process->has_map);
}

/* Jitdumps */

static void bind_feed(struct tp_jit_processes *processes, struct tp_jit_process *process,
                      struct tp_feed *feed, int64_t marker_ts)
{
    feed->pid = process->pid;
    feed->marker_ts = marker_ts;
    TP_PUSH(&process->feeds, feed);
    process->dump_owner = NULL;
    tp_note_needed_file(&processes->book, tp_source_name(feed->dump.source));
    tp_cache_anonymous_code(&processes->book, &process->space, process->pid, TP_DUMP_CACHE);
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

void tp_jit_bind_by_marker(struct tp_jit_processes *processes, struct tp_jit_process *process,
                           const struct tp_mmap *marker)
{
    char *path = tp_strdup(marker->name);

    path[tp_mapped_path_size(marker->name)] = '\0';
    for (size_t i = 0; i < process->markers.count; i++) {
        if (tp_equal(process->markers.items[i], path)) {
            free(path);
            return;
        }
    }
    TP_PUSH(&process->markers, path);
    if (claim_by_marker(processes, process, path, marker->ts))
        return;

    struct tp_source *source = tp_find_dump(processes, process, marker, path);

    if (source == NULL) {
        tp_note_needed_file(&processes->book, path);
        count_missing(processes, process, &missing_dump, path);
        return;
    }
    bind_feed(processes, process, tp_feed_create(&processes->book, source, processes->may_be_live),
              marker->ts);
}

void tp_jit_bind_by_pid(struct tp_jit_processes *processes, struct tp_jit_process *process,
                        int64_t ts)
{
    for (size_t i = processes->unclaimed.count; i-- > 0;) {
        const struct tp_feed *feed = processes->unclaimed.items[i];

        if (feed->dump.pid == process->pid && tp_feed_has_begun(feed, ts))
            claim(processes, process, i, 0);
    }
}

/* Perf maps */

static void use_map(struct tp_jit_processes *processes, struct tp_jit_process *process,
                    struct tp_source *source)
{
    struct tp_untimed *map = tp_untimed_create(&processes->book, source);

    process->has_sought_map = process->has_map = true;
    tp_note_needed_file(&processes->book, tp_source_name(source));
    tp_untimed_read(map, &process->space, process->pid);
    if (process->space.cache_name == NULL)
        tp_cache_anonymous_code(&processes->book, &process->space, process->pid, MAP_CACHE);
    if (processes->may_be_live)
        TP_PUSH(&process->maps, map);
    else
        tp_untimed_destroy(map);
}

/* Tells whether a given map's pid is the one that the process had in its container. */
static bool is_inner_pid(struct tp_jit_processes *processes, const struct tp_jit_process *process,
                         int32_t pid)
{
    uint64_t owner = tp_map_get(&processes->inner_maps, (uint32_t)pid);

    /* Other containers have that pid too, but a map describes one process. */
    if (pid != process->inner_pid || (owner != 0 && owner != (uint32_t)process->pid))
        return false;
    tp_map_set(&processes->inner_maps, (uint32_t)pid, (uint32_t)process->pid);
    return true;
}

static void use_given_maps(struct tp_jit_processes *processes, struct tp_jit_process *process)
{
    const struct tp_strings *given = &processes->options->perf_maps;

    process->has_used_given_maps = true;
    for (size_t i = 0; i < given->count; i++) {
        struct tp_error err = {0};
        int32_t pid;
        const char *path = split_given_map(given->items[i], &pid);

        if (pid != process->pid && pid != ANY_PROCESS && !is_inner_pid(processes, process, pid))
            continue;

        struct tp_source *source = tp_source_open(path, &err);

        if (source != NULL)
            use_map(processes, process, source);
        else
            tp_count_unreadable(&processes->book, path, err.cause);
    }
}

void tp_jit_consult_maps(struct tp_jit_processes *processes, struct tp_jit_process *process,
                         enum tp_memory memory)
{
    if (!process->has_used_given_maps)
        use_given_maps(processes, process);
    if (!process->has_sought_map &&
        (memory == TP_MEMORY_ANONYMOUS_CODE || memory == TP_MEMORY_IMAGE)) {
        struct tp_source *source = tp_find_perf_map(processes, process);

        process->has_sought_map = true;
        if (source != NULL)
            use_map(processes, process, source);
    }
    if (memory != TP_MEMORY_ANONYMOUS_CODE || process->has_missed_map ||
        process->space.cache_name != NULL || process->markers.count > 0)
        return;

    char *path = tp_perf_map_path(process);

    process->has_missed_map = true;
    tp_note_needed_file(&processes->book, path);
    count_missing(processes, process, &missing_map, path);
    free(path);
}
