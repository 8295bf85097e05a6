#include "sources/perf/history.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"

#define JITDUMP_MAGIC "DTiJ"

enum {
    FILE_TIME_STEP_NS = 10 * 1000 * 1000, /* file times move only with the kernel's tick */
    DRIFT_DIVISOR = 1000,                 /* the clocks may differ in rate by one part in this */
    ROUNDING_NS = 10 * 1000 * 1000,       /* lets a library loaded over and over share its rows */
};

struct tp_perf_occupant {
    uint64_t inode;
    uint64_t generation;
    uint64_t time;
};

static uint32_t place_of(struct tp_perf_history *history, const struct tp_mmap *mmap)
{
    struct tp_buffer place = {0};

    tp_append(&place, &mmap->device, sizeof mmap->device);
    tp_append_string(&place, mmap->name);

    uint32_t id = tp_intern(&history->places, place.bytes, place.size);

    tp_buffer_deinit(&place);
    return id;
}

static struct tp_perf_occupant *occupant_of(struct tp_perf_history *history,
                                            const struct tp_mmap *mmap)
{
    uint32_t id = place_of(history, mmap);

    TP_EXTEND(&history->occupants, id);
    return &history->occupants.items[id - 1];
}

void tp_perf_history_add_file(struct tp_perf_history *history, const struct tp_mmap *mmap,
                              uint64_t time)
{
    struct tp_perf_occupant *last = mmap->inode != 0 ? occupant_of(history, mmap) : NULL;

    if (last != NULL && time >= last->time)
        *last = (struct tp_perf_occupant){mmap->inode, mmap->generation, time};
}

bool tp_perf_is_superseded(struct tp_perf_history *history, const struct tp_mmap *mmap)
{
    const struct tp_perf_occupant *last = mmap->inode != 0 ? occupant_of(history, mmap) : NULL;

    if (last == NULL || last->inode == 0)
        return false;

    /* What was mapped before the recording began has no generation. */
    return last->inode != mmap->inode ||
           (last->generation != 0 && mmap->generation != 0 && last->generation != mmap->generation);
}

/* Linkers put the build id in the first page, so that core dumps have it. */
static bool has_build_id(struct tp_cursor first_page, const char *build_id)
{
    struct tp_buffer hex = {0};

    tp_append_hex(&hex, first_page.next, first_page.left);

    bool is_there = strstr(tp_buffer_string(&hex), build_id) != NULL;

    tp_buffer_deinit(&hex);
    return is_there;
}

/* Tells whether the mapped file is still at its path, and was written before the recording. A
 * jitdump may be newer: its runtime maps it only so that perf records its path, and it has no
 * symbols that could be wrong. */
static bool is_undisturbed(const struct tp_perf_history *history, const struct tp_mmap *mmap,
                           const char *build_id)
{
    uint8_t page[4096];
    struct tp_file_state file;
    int fd = tp_open_regular(mmap->name);
    ssize_t size = fd >= 0 && tp_read_file_state(fd, &file) ? read(fd, page, sizeof page) : -1;

    if (fd >= 0)
        close(fd);
    if (size < 0 || file.device != mmap->device || file.inode != mmap->inode ||
        (mmap->generation != 0 && file.generation != mmap->generation))
        return false;

    struct tp_cursor first_page = tp_cursor_over(page, (size_t)size);

    if (build_id != NULL)
        return file.modified < history->created && has_build_id(first_page, build_id);
    return file.modified < history->created || tp_next_is(&first_page, JITDUMP_MAGIC);
}

bool tp_perf_needs_history(struct tp_perf_history *history, const struct tp_mmap *mmap,
                           const char *build_id)
{
    if (mmap->inode == 0 || (!mmap->executable && build_id == NULL))
        return false;

    uint32_t place = place_of(history, mmap);
    uint64_t file = mmap->inode ^ tp_pair((uint32_t)mmap->generation, 0);

    if (tp_map_get(&history->undisturbed, place) == file)
        return false;
    tp_map_set(&history->undisturbed, place, file);
    return !is_undisturbed(history, mmap, build_id);
}

static bool read_state(const struct tp_input *input, struct tp_file_state *file)
{
    if (tp_equal(input->name, "stdin"))
        return tp_read_file_state(STDIN_FILENO, file);
    return tp_read_path_state(input->name, file);
}

static void put_time(struct tp_writer *out, const char *key, uint64_t time)
{
    char *digits = tp_format("%" PRIu64, time);

    if (time != 0)
        tp_put_fact(out, &(struct tp_fact){.key = key, .value = digits});
    free(digits);
}

/* Returns the least wall-clock time that can have passed between `time` and the last record. */
static uint64_t least_time_left(const struct tp_perf_history *history, uint64_t time)
{
    uint64_t left = history->last_time - TP_MIN(time, history->last_time);

    return left - TP_MIN(left, left / DRIFT_DIVISOR + FILE_TIME_STEP_NS);
}

void tp_perf_history_date(struct tp_perf_history *history, const struct tp_input *input)
{
    /* Package builders and image layers set every time to the first seconds of 1970. */
    const uint64_t first_real_time = UINT64_C(86400) * 1000 * 1000 * 1000;
    struct tp_file_state file;

    if (read_state(input, &file) && file.modified >= first_real_time) {
        history->created = file.created;
        history->wall_end = file.modified;
    }
}

void tp_perf_history_put_end(struct tp_perf_history *history, struct tp_writer *out)
{
    if (!history->is_end_written)
        put_time(out, "recorded_until", history->wall_end);
    history->is_end_written = true;
}

void tp_perf_history_put_start(struct tp_perf_history *history, struct tp_writer *out)
{
    uint64_t length = least_time_left(history, history->first_time);

    /* Writing the original file took at least as long as its records span. A file that was
     * written faster is a copy. */
    if (length > 0 && history->created < history->wall_end &&
        history->wall_end - history->created >= length)
        history->wall_start = history->created;
    put_time(out, "recorded_from", history->wall_start);
}

uint64_t tp_perf_latest_wall_time(const struct tp_perf_history *history, uint64_t time)
{
    if (history->wall_start == 0)
        return 0;

    uint64_t left = least_time_left(history, TP_MAX(time, history->first_time));

    return history->wall_end - (left - left % ROUNDING_NS);
}

void tp_perf_history_deinit(struct tp_perf_history *history)
{
    tp_interner_deinit(&history->places);
    free(history->occupants.items);
    tp_map_deinit(&history->undisturbed);
}
