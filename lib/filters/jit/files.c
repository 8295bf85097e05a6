#include "filters/jit/files.h"

#include <ctype.h>
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "model/mapping_name.h"

#define SECOND_NS INT64_C(1000000000)
#define DAY_NS (86400 * SECOND_NS)

/* File systems date a write by the latest timer tick. */
#define TICK_NS INT64_C(20000000)

/* A runtime maps its dump as it writes the header. Even a busy machine does both within this. */
#define OPENING_NS (2 * SECOND_NS)

/* How well a dump fits its marker: the time between the two, or else one of these. */
#define NO_EVIDENCE (UINT64_MAX - 2)
#define DOUBTFUL (UINT64_MAX - 1)
#define OTHER_RUN UINT64_MAX

/* The paths to try, best first. */
struct places {
    TP_VEC(char *) paths;
};

static void places_deinit(struct places *places)
{
    for (size_t i = 0; i < places->paths.count; i++)
        free(places->paths.items[i]);
    free(places->paths.items);
}

/* Returns the path of a file in the folder of `neighbour`, with the base name of `path`. */
static char *beside(const char *neighbour, const char *path)
{
    return tp_format("%.*s%s", (int)(tp_base_name(neighbour) - neighbour), neighbour,
                     tp_base_name(path));
}

static void add_given_places(struct places *places, const struct tp_jit_processes *processes,
                             const char *path)
{
    const struct tp_strings *symfs = &processes->options->symfs;
    char *moved = beside(processes->book.stream->header.input, path);

    for (size_t i = 0; i < symfs->count; i++) {
        TP_PUSH(&places->paths, tp_format("%s/%s", symfs->items[i], path + (path[0] == '/')));
        TP_PUSH(&places->paths, tp_format("%s/%s", symfs->items[i], tp_base_name(path)));
        TP_PUSH(&places->paths, tp_format("%s/%s", symfs->items[i], moved));
    }
    free(moved);
}

static int64_t modified_at(const struct stat *status)
{
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * SECOND_NS +
                     (uint64_t)status->st_mtim.tv_nsec);
}

static uint64_t distance(int64_t one, int64_t other)
{
    return (uint64_t)TP_MAX(one, other) - (uint64_t)TP_MIN(one, other);
}

static bool is_well_before(int64_t earlier, int64_t later, int64_t margin)
{
    return earlier < later && distance(earlier, later) > (uint64_t)margin;
}

static void note_other_run(struct tp_jit_process *process, const char *path)
{
    if (process->other_run == NULL)
        process->other_run = tp_strdup(path);
}

/* Processes that still run */

/* Returns the first line of /proc/PID/NAME with a prefix, for the caller to free, or NULL. */
static char *find_proc_line(int32_t pid, const char *name, const char *prefix)
{
    char *path = tp_format("/proc/%" PRId32 "/%s", pid, name);
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;
    bool found = false;

    while (file != NULL && !found && getline(&line, &room, file) > 0)
        found = tp_starts_with(line, prefix);
    if (file != NULL)
        fclose(file);
    free(path);
    if (found)
        return line;
    free(line);
    return NULL;
}

/* A pid alone proves nothing, so look for a mapping at the same randomized address. */
static bool is_running(const struct tp_jit_process *process)
{
    char *start = tp_format("%08" PRIx64 "-", process->last_file_address);
    char *line =
        process->last_file_address == 0 ? NULL : find_proc_line(process->pid, "maps", start);
    bool found = line != NULL;

    free(start);
    free(line);
    return found;
}

static int32_t innermost_pid(int32_t pid)
{
    char *line = find_proc_line(pid, "status", "NSpid:\t");

    if (line != NULL)
        pid = (int32_t)strtol(strrchr(line, '\t'), NULL, 10);
    free(line);
    return pid;
}

static char *under_root(const struct tp_jit_process *process, const char *path)
{
    return tp_format("/proc/%" PRId32 "/root/%s", process->pid, path + (path[0] == '/'));
}

/* Jitdumps */

/* The header's time is on the wall clock or the monotonic one. The recording may relate the two,
 * and otherwise only the machine that wrote the dump can. */
static bool began_after_recording(const struct tp_stream *stream, const struct tp_jitdump *dump,
                                  const struct tp_mmap *marker)
{
    struct stat recording;
    struct stat file;

    if (stat(stream->header.input, &recording) != 0 ||
        stat(tp_source_name(dump->source), &file) != 0)
        return false;

    int64_t starts[] = {(int64_t)(dump->time * 1000), 0};
    int64_t wall_offset = tp_from_wall_clock(stream, 0);

    if (tp_equal(stream->header.clock, "monotonic") && wall_offset != 0)
        starts[1] = (int64_t)(dump->time - (uint64_t)stream->header.origin - (uint64_t)wall_offset);
    else if (file.st_ino == marker->inode)
        starts[1] = tp_wall_time_here(dump->time);

    for (size_t i = 0; i < TP_COUNT_OF(starts); i++) {
        if (is_well_before(modified_at(&recording), starts[i], TICK_NS) &&
            !is_well_before(modified_at(&file), starts[i], TICK_NS))
            return true;
    }
    return false;
}

/* A header's time is on the records' clock or the wall clock, and nothing says which. Returns the
 * reading that is nearest to `ts`, or the first load's time if that is nearer yet. */
static int64_t start_near(const struct tp_stream *stream, const struct tp_jitdump *dump,
                          const struct tp_code_change *first, int64_t ts)
{
    struct tp_dump_clock clock = tp_plain_clock(stream, dump);
    int64_t start = tp_stream_time(&clock, dump->time);
    const int64_t others[] = {tp_from_wall_clock(stream, dump->time * 1000),
                              first != NULL ? tp_stream_time(&clock, (uint64_t)first->ts) : 0};

    for (size_t i = 0; i < TP_COUNT_OF(others); i++) {
        if (others[i] != 0 && (dump->time == 0 || distance(others[i], ts) < distance(start, ts)))
            start = others[i];
    }
    return start;
}

static uint64_t fit_by_time(const struct tp_stream *stream, const struct tp_jit_process *process,
                            const struct tp_jitdump *dump, const struct tp_code_change *first,
                            int64_t marker_ts)
{
    int64_t recording_start = tp_recording_start(stream);

    /* The recorder attached to a running process, whose dump is therefore older than it. */
    if (marker_ts == 0) {
        bool is_later = start_near(stream, dump, first, recording_start) > recording_start;

        return recording_start != 0 && is_later ? DOUBTFUL : NO_EVIDENCE;
    }

    int64_t start = start_near(stream, dump, first, marker_ts);
    bool has_header_time = dump->time != 0 && recording_start != 0;

    if (dump->time == 0 && first == NULL)
        return NO_EVIDENCE;
    if (process->birth != 0 && is_well_before(start, process->birth, SECOND_NS / 1000))
        return OTHER_RUN;
    if (has_header_time && distance(start, marker_ts) > OPENING_NS)
        return OTHER_RUN;
    return TP_MIN(distance(start, marker_ts), NO_EVIDENCE);
}

static uint64_t fit_of_dump(const struct tp_jit_processes *processes,
                            const struct tp_jit_process *process, const struct tp_mmap *marker,
                            struct tp_source *source)
{
    const struct tp_stream *stream = processes->book.stream;
    struct tp_losses unused = {0};
    struct tp_jitdump dump = {.source = source, .losses = &unused};
    struct tp_code_change first;
    bool has_first = tp_jitdump_next(&dump, &first);
    uint64_t fit = NO_EVIDENCE;

    if (!dump.has_header) /* on live input it may still be in the runtime's buffer */
        fit = processes->may_be_live ? NO_EVIDENCE : DOUBTFUL;
    else if (!processes->may_be_live && !dump.counts_ticks &&
             began_after_recording(stream, &dump, marker))
        fit = OTHER_RUN;
    else if (tp_shares_clock(stream, &dump))
        fit = fit_by_time(stream, process, &dump, has_first ? &first : NULL, marker->ts);
    tp_jitdump_deinit(&dump);
    tp_losses_deinit(&unused);
    return fit;
}

struct tp_source *tp_find_dump(const struct tp_jit_processes *processes,
                               struct tp_jit_process *process, const struct tp_mmap *marker,
                               const char *path)
{
    struct places places = {0};
    const char *best = NULL;
    uint64_t best_fit = OTHER_RUN;

    add_given_places(&places, processes, path);
    if (is_running(process) && innermost_pid(process->pid) != process->pid)
        TP_PUSH(&places.paths, under_root(process, path));

    size_t recorded_place = places.paths.count;

    TP_PUSH(&places.paths, tp_strdup(path));
    TP_PUSH(&places.paths, under_root(process, path));
    TP_PUSH(&places.paths, beside(processes->book.stream->header.input, path));

    uint64_t recorded_fit = 0;

    for (size_t i = 0; i < places.paths.count; i++) {
        struct tp_source *source = tp_source_open_regular(places.paths.items[i]);

        if (source == NULL)
            continue;

        uint64_t fit = fit_of_dump(processes, process, marker, source);

        tp_source_close(source);
        if (i == recorded_place)
            recorded_fit = fit;
        if (fit == OTHER_RUN)
            note_other_run(process, places.paths.items[i]);
        if (fit < best_fit) {
            best = places.paths.items[i];
            best_fit = fit;
        }
    }
    process->is_overwritten = recorded_fit == OTHER_RUN || recorded_fit > best_fit;

    struct tp_source *found = best != NULL ? tp_source_open_regular(best) : NULL;

    if (found != NULL) {
        free(process->dump_path);
        process->dump_path = tp_strdup(best);
    }
    places_deinit(&places);
    return found;
}

/* Perf maps */

static char *map_path(int32_t pid)
{
    return tp_format("/tmp/perf-%" PRId32 ".map", pid);
}

char *tp_perf_map_path(const struct tp_jit_process *process)
{
    return map_path(process->inner_pid != 0 ? process->inner_pid : process->pid);
}

/* Runtimes leave their maps behind, and pids come round again. */
static bool predates_process(const struct tp_stream *stream, const struct tp_jit_process *process,
                             const char *path)
{
    struct stat status;

    if (process->birth == 0 || stat(path, &status) != 0)
        return false;

    /* Archives keep whole seconds, and some of them local time. */
    int64_t margin = status.st_mtim.tv_nsec == 0 ? DAY_NS : TICK_NS;
    int64_t written = tp_from_wall_clock(stream, (uint64_t)modified_at(&status));

    return written != 0 && is_well_before(written, process->birth, margin);
}

static void add_map_places(struct places *places, const struct tp_jit_processes *processes,
                           const struct tp_jit_process *process, int32_t pid, bool is_alive)
{
    char *path = map_path(pid);

    add_given_places(places, processes, path);
    if (is_alive && pid != process->pid)
        TP_PUSH(&places->paths, under_root(process, path));
    if (process->dump_path != NULL)
        TP_PUSH(&places->paths, beside(process->dump_path, path));
    TP_PUSH(&places->paths, beside(processes->book.stream->header.input, path));

    /* The run that overwrote the dump overwrote the map too. */
    if (!process->is_overwritten)
        TP_PUSH(&places->paths, tp_strdup(path));
    if (is_alive)
        TP_PUSH(&places->paths, under_root(process, path));
    free(path);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;

    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

struct tp_source *tp_find_perf_map(const struct tp_jit_processes *processes,
                                   struct tp_jit_process *process)
{
    struct places places = {0};
    struct tp_source *found = NULL;
    bool is_alive = is_running(process);

    if (process->inner_pid == 0 && is_alive)
        process->inner_pid = innermost_pid(process->pid);
    if (process->inner_pid != 0 && process->inner_pid != process->pid)
        add_map_places(&places, processes, process, process->inner_pid, is_alive);
    add_map_places(&places, processes, process, process->pid, is_alive);

    char *written = tp_perf_map_path(process);

    for (size_t i = 0; i < places.paths.count && found == NULL; i++) {
        const char *path = places.paths.items[i];
        bool is_original = is_same_file(path, written);

        /* --list-needed prints the path that is opened. If this is the original file, its original
         * path is used, since that does not depend on the current folder. */
        if (predates_process(processes->book.stream, process, path))
            note_other_run(process, path);
        else if (!is_original || !process->is_overwritten)
            found = tp_source_open_regular(is_original ? written : path);
    }
    free(written);
    places_deinit(&places);
    return found;
}

/* Other files */

/* For a file that is gone: ELF files have no extension, a version, or ".so". */
static bool is_named_like_image(const char *path)
{
    const char *name = tp_base_name(path);
    const char *extension = strrchr(name, '.');

    return extension != NULL && isalpha((unsigned char)extension[1]) && strstr(name, ".so") == NULL;
}

static bool is_image(const struct tp_jit_processes *processes, const char *path)
{
    struct places places = {0};
    int fd = -1;
    char magic[SELFMAG];

    add_given_places(&places, processes, path);
    TP_PUSH(&places.paths, tp_strdup(path));
    for (size_t i = 0; i < places.paths.count && fd < 0; i++)
        fd = tp_open_regular(places.paths.items[i]);
    places_deinit(&places);
    if (fd < 0)
        return is_named_like_image(path) || tp_starts_with(path, "/dev/shm/");

    bool is_elf =
        tp_read_some(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;

    close(fd);
    return !is_elf;
}

bool tp_maps_an_image(struct tp_jit_processes *processes, const struct tp_mmap *mmap)
{
    if (!mmap->executable || mmap->type != TP_MMAP_USER || mmap->build_id[0] != '\0' ||
        tp_names_no_file(mmap->name))
        return false;

    char *path = tp_mapped_path(mmap->name);
    uint32_t id = tp_intern(&processes->files, path, strlen(path));

    /* Android's own kinds of file have readers of their own. */
    if (id > processes->are_images.count)
        TP_PUSH(&processes->are_images, !tp_holds_managed_code(path) && !tp_names_archive(path) &&
                                            is_image(processes, path));
    free(path);
    return processes->are_images.items[id - 1];
}

bool tp_may_be_live(const struct tp_stream *stream)
{
    struct stat status;

    return tp_equal(stream->header.input, "stdin") || stat(stream->header.input, &status) != 0 ||
           !S_ISREG(status.st_mode);
}
