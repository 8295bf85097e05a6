#include "sources/perf/history.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"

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

static struct tp_perf_occupant *occupant_of(struct tp_perf_history *history,
                                            const struct tp_mmap *mmap)
{
    struct tp_buffer place = {0};

    tp_append(&place, &mmap->device, sizeof mmap->device);
    tp_append_string(&place, mmap->name);

    uint32_t id = tp_intern(&history->places, place.bytes, place.size);

    tp_buffer_deinit(&place);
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

static bool read_state(const struct tp_input *input, struct tp_file_state *file)
{
    if (tp_equal(input->name, "stdin"))
        return tp_read_file_state(STDIN_FILENO, file);

    int fd = tp_open_regular(input->name);

    if (fd < 0)
        return false;

    bool is_read = tp_read_file_state(fd, file);

    close(fd);
    return is_read;
}

static void put_time(struct tp_writer *out, const char *key, uint64_t time)
{
    char *digits = tp_format("%" PRIu64, time);

    if (time != 0)
        tp_put_fact(out, &(struct tp_fact){.key = key, .value = digits});
    free(digits);
}

/* The least that the wall clock can have moved from a record to the last one. */
static uint64_t least_time_left(const struct tp_perf_history *history, uint64_t time)
{
    uint64_t left = history->last_time - TP_MIN(time, history->last_time);

    return left - TP_MIN(left, left / DRIFT_DIVISOR + FILE_TIME_STEP_NS);
}

void tp_perf_history_date(struct tp_perf_history *history, const struct tp_input *input)
{
    /* Package builders and image layers set every time to the first seconds of 1970. */
    const uint64_t first_real_time = UINT64_C(86400) * 1000 * 1000 * 1000;
    uint64_t length = least_time_left(history, history->first_time);
    struct tp_file_state file;

    if (!read_state(input, &file) || file.modified < first_real_time)
        return;
    history->wall_end = file.modified;

    /* Writing the original file took at least as long as its records span. A file that was
     * written faster is a copy. */
    if (length > 0 && file.created < file.modified && file.modified - file.created >= length)
        history->wall_start = file.created;
}

void tp_perf_history_put_dates(struct tp_perf_history *history, struct tp_writer *out)
{
    if (history->dates_written)
        return;
    history->dates_written = true;
    put_time(out, "recorded_from", history->wall_start);
    put_time(out, "recorded_until", history->wall_end);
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
}
