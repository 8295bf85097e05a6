#include "base/sorter.h"

#include <errno.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/map.h"

#define WRITE_SIZE (256 * TP_KIB)
#define MAX_READ_SIZE (256 * TP_KIB)
#define MIN_READ_SIZE (4 * TP_KIB)

enum { DIGIT_BITS = 12, DIGIT_VALUES = 1 << DIGIT_BITS, FEWEST_FOR_RADIX = 512 };
enum { MANY_ITEMS = 1 << 15 };

/* It precedes an item's bytes in the file. */
struct item_header {
    uint64_t key;
    uint64_t size;
};

/* A sorted stretch of the scratch file. */
struct run {
    uint64_t position; /* of the bytes of the item `head` */
    uint64_t end;
    struct item_header head;
    struct tp_buffer window; /* a copy of the file from `window_start` on */
    uint64_t window_start;
};

struct tp_sorter {
    size_t memory;
    bool taking;

    struct tp_buffer items;
    TP_VEC(struct tp_keyed) index; /* each value pairs an offset in `items` with a size */
    size_t taken;

    int fd; /* -1 until the first run is written */
    int failure_errno;
    uint64_t file_size;
    uint64_t last_key; /* in the file */
    struct tp_buffer staging;
    TP_VEC(struct run) runs; /* while taking: a heap of the unfinished ones */
    size_t read_size;
    bool head_taken; /* the caller has been given the head of the first run */
};

/* Sorting in memory */

static size_t end_of_ascent(const struct tp_keyed *items, size_t start, size_t count)
{
    size_t end = TP_MIN(start + 1, count);

    while (end < count && items[end - 1].key <= items[end].key)
        end++;
    return end;
}

/* Merges each pair of neighbouring ascending sequences. Returns the number of pairs. */
static size_t merge_ascents(const struct tp_keyed *from, struct tp_keyed *to, size_t count)
{
    size_t pairs = 0;

    for (size_t start = 0; start < count; pairs++) {
        size_t middle = end_of_ascent(from, start, count);
        size_t end = end_of_ascent(from, middle, count);
        size_t left = start;
        size_t right = middle;

        /* Which side comes next cannot be predicted, so it is chosen without a branch. */
        while (left < middle && right < end) {
            bool from_left = from[left].key <= from[right].key;

            to[start++] = from[from_left ? left : right];
            left += from_left;
            right += !from_left;
        }
        memcpy(&to[start], &from[left < middle ? left : right], (end - start) * sizeof *to);
        start = end;
    }
    return pairs;
}

/* How far from sorted some keys are. They differ from `least` only in bits `low` to `high`. */
struct disorder {
    uint64_t least;
    int low;
    int high;
    size_t descents;
};

static int bit_length(uint64_t value)
{
    return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

static struct disorder disorder_of(const struct tp_keyed *items, size_t count)
{
    uint64_t least = items[0].key, greatest = items[0].key, varying = 0;
    size_t descents = 0;

    for (size_t i = 1; i < count; i++) {
        least = TP_MIN(least, items[i].key);
        greatest = TP_MAX(greatest, items[i].key);
        varying |= items[i].key ^ items[0].key;
        descents += items[i].key < items[i - 1].key;
    }
    return (struct disorder){least, __builtin_ctzll(varying), bit_length(greatest - least),
                             descents};
}

/* One pass of a radix sort. */
static void sort_by_digit(const struct tp_keyed *from, struct tp_keyed *to, size_t count,
                          uint64_t least, int shift)
{
    size_t places[DIGIT_VALUES] = {0};

    for (size_t i = 0; i < count; i++)
        places[((from[i].key - least) >> shift) % DIGIT_VALUES]++;
    for (size_t digit = 0, start = 0; digit < DIGIT_VALUES; digit++) {
        size_t with_digit = places[digit];

        places[digit] = start;
        start += with_digit;
    }
    for (size_t i = 0; i < count; i++)
        to[places[((from[i].key - least) >> shift) % DIGIT_VALUES]++] = from[i];
}

/* `spare` has room for `count` more. */
static void sort_using(struct tp_keyed *items, size_t count, struct tp_keyed *spare)
{
    if (end_of_ascent(items, 0, count) == count)
        return;

    struct disorder disorder = disorder_of(items, count);
    int digits = (disorder.high - disorder.low + DIGIT_BITS - 1) / DIGIT_BITS;
    bool merges = count < FEWEST_FOR_RADIX || bit_length(disorder.descents) <= digits;
    struct tp_keyed *from = items, *to = spare;

    for (int pass = 0, is_sorted = false; !is_sorted; pass++) {
        struct tp_keyed *written = to;

        if (merges) {
            is_sorted = merge_ascents(from, to, count) == 1;
        } else {
            sort_by_digit(from, to, count, disorder.least, disorder.low + pass * DIGIT_BITS);
            is_sorted = pass + 1 == digits;
        }
        to = from;
        from = written;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

void tp_sort_keyed(struct tp_keyed *items, size_t count)
{
    struct tp_keyed *spare = tp_resize(NULL, count, sizeof *spare);

    sort_using(items, count, spare);
    free(spare);
}

/* Adding */

struct tp_sorter *tp_sorter_create(size_t memory)
{
    struct tp_sorter *sorter = TP_NEW(struct tp_sorter);

    sorter->memory = memory;
    sorter->fd = -1;
    return sorter;
}

void tp_sorter_destroy(struct tp_sorter *sorter)
{
    if (sorter == NULL)
        return;
    if (sorter->fd >= 0)
        close(sorter->fd);
    for (size_t i = 0; i < sorter->runs.count; i++)
        tp_buffer_deinit(&sorter->runs.items[i].window);
    tp_buffer_deinit(&sorter->items);
    tp_buffer_deinit(&sorter->staging);
    free(sorter->index.items);
    free(sorter->runs.items);
    free(sorter);
}

static struct tp_sorted item_in_memory(const struct tp_sorter *sorter, size_t rank)
{
    struct tp_keyed entry = sorter->index.items[rank];

    return (struct tp_sorted){entry.key, sorter->items.bytes + (entry.value >> 32),
                              (uint32_t)entry.value};
}

/* The budget leaves room after the items for the copy that sorting needs. */
static void sort_index(struct tp_sorter *sorter)
{
    size_t start = sorter->items.size / sizeof(struct tp_keyed) + 1;
    size_t end = (start + sorter->index.count) * sizeof(struct tp_keyed);

    sorter->items.bytes = tp_reserve(sorter->items.bytes, &sorter->items.capacity, end, 1);
    sort_using(sorter->index.items, sorter->index.count,
               (struct tp_keyed *)sorter->items.bytes + start);
}

static void write_staging(struct tp_sorter *sorter)
{
    if (sorter->failure_errno == 0 &&
        !tp_write_all(sorter->fd, sorter->staging.bytes, sorter->staging.size))
        sorter->failure_errno = errno;
    sorter->file_size += sorter->staging.size;
    sorter->staging.size = 0;
}

static void write_run(struct tp_sorter *sorter)
{
    uint64_t start = sorter->file_size;

    if (sorter->fd < 0 && sorter->failure_errno == 0) {
        sorter->fd = tp_open_scratch();
        sorter->failure_errno = sorter->fd < 0 ? errno : 0;
    }
    sort_index(sorter);
    for (size_t rank = 0; rank < sorter->index.count; rank++) {
        struct tp_sorted item = item_in_memory(sorter, rank);
        struct item_header header = {item.key, item.size};

        tp_append(&sorter->staging, &header, sizeof header);
        tp_append(&sorter->staging, item.bytes, item.size);
        if (sorter->staging.size >= WRITE_SIZE)
            write_staging(sorter);
    }
    write_staging(sorter);

    /* Input that is in order stays one run, however long it is. */
    if (sorter->runs.count == 0 || sorter->index.items[0].key < sorter->last_key)
        TP_PUSH(&sorter->runs, (struct run){.position = start});
    TP_LAST(&sorter->runs).end = sorter->file_size;
    sorter->last_key = TP_LAST(&sorter->index).key;
    sorter->items.size = 0;
    sorter->index.count = 0;
}

/* Room costs nothing until it is written, but each doubling would leave a used copy behind. */
static void reserve_whole_budget(struct tp_sorter *sorter)
{
    TP_RESERVE(&sorter->index, sorter->memory / (2 * sizeof(struct tp_keyed)) + 1);
    sorter->items.bytes =
        tp_reserve(sorter->items.bytes, &sorter->items.capacity, sorter->memory + 1, 1);
}

uint8_t *tp_sorter_reserve(struct tp_sorter *sorter, uint64_t key, size_t size)
{
    size_t index_bytes =
        2 * sorter->index.count * sizeof(struct tp_keyed); /* sorting needs a second copy */

    if (sorter->index.count > 0 && sorter->items.size + index_bytes + size > sorter->memory)
        write_run(sorter);
    if (sorter->index.count == MANY_ITEMS)
        reserve_whole_budget(sorter);
    TP_PUSH(&sorter->index,
            (struct tp_keyed){key, tp_pair((uint32_t)sorter->items.size, (uint32_t)size)});
    return tp_buffer_extend(&sorter->items, size);
}

void tp_sorter_add(struct tp_sorter *sorter, uint64_t key, const void *bytes, size_t size)
{
    uint8_t *place = tp_sorter_reserve(sorter, key, size);

    if (size > 0)
        memcpy(place, bytes, size);
}

/* Merging the runs */

static const uint8_t *read_file(struct tp_sorter *sorter, struct tp_buffer *into, uint64_t position,
                                size_t size)
{
    into->size = 0;
    tp_buffer_extend(into, size);
    for (size_t done = 0; done < size && sorter->failure_errno == 0;) {
        ssize_t got = pread(sorter->fd, into->bytes + done, size - done, (off_t)(position + done));

        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            sorter->failure_errno = got == 0 ? EIO : errno;
    }
    return into->bytes;
}

/* Returns the bytes at the run's position. Large items share one buffer, so that no window grows.
 */
static const uint8_t *peek_run(struct tp_sorter *sorter, struct run *run, size_t size)
{
    if (size > sorter->read_size)
        return read_file(sorter, &sorter->staging, run->position, size);
    if (run->position + size > run->window_start + run->window.size) {
        run->window_start = run->position;
        read_file(sorter, &run->window, run->position,
                  TP_MIN(sorter->read_size, run->end - run->position));
    }
    return run->window.bytes + (run->position - run->window_start);
}

static void read_head(struct tp_sorter *sorter, struct run *run)
{
    memcpy(&run->head, peek_run(sorter, run, sizeof run->head), sizeof run->head);
    run->position += sizeof run->head;
}

/* Of two equal keys, the one that was added first lies earlier in the file. */
static bool precedes(const struct run *a, const struct run *b)
{
    return a->head.key != b->head.key ? a->head.key < b->head.key : a->end < b->end;
}

static void sift_down(struct run *heap, size_t count, size_t parent)
{
    for (size_t child = 2 * parent + 1; child < count; parent = child, child = 2 * child + 1) {
        if (child + 1 < count && precedes(&heap[child + 1], &heap[child]))
            child++;
        if (precedes(&heap[parent], &heap[child]))
            return;

        struct run lower = heap[parent];
        heap[parent] = heap[child];
        heap[child] = lower;
    }
}

static void start_taking(struct tp_sorter *sorter)
{
    sorter->taking = true;
    if (sorter->runs.count == 0) {
        sort_index(sorter);
        return;
    }
    write_run(sorter);
    tp_buffer_deinit(&sorter->items);

    /* Half of the budget, since a buffer's capacity can be twice its size. */
    size_t share = sorter->memory / 2 / sorter->runs.count;
    sorter->read_size = TP_MAX(TP_MIN(share, MAX_READ_SIZE), MIN_READ_SIZE);
    for (size_t i = sorter->runs.count; i-- > 0;) {
        read_head(sorter, &sorter->runs.items[i]);
        sift_down(sorter->runs.items, sorter->runs.count, i);
    }
}

static void drop_first_head(struct tp_sorter *sorter)
{
    struct run *first = &sorter->runs.items[0];

    first->position += first->head.size;
    if (first->position < first->end) {
        read_head(sorter, first);
    } else {
        tp_buffer_deinit(&first->window);
        *first = TP_LAST(&sorter->runs);
        sorter->runs.count--;
    }
    sift_down(sorter->runs.items, sorter->runs.count, 0);
}

bool tp_sorter_next(struct tp_sorter *sorter, struct tp_sorted *item)
{
    if (!sorter->taking)
        start_taking(sorter);
    if (sorter->taken < sorter->index.count) {
        *item = item_in_memory(sorter, sorter->taken++);
        return true;
    }

    if (sorter->head_taken)
        drop_first_head(sorter);
    sorter->head_taken = sorter->runs.count > 0 && sorter->failure_errno == 0;
    if (!sorter->head_taken)
        return false;

    struct run *first = &sorter->runs.items[0];
    item->key = first->head.key;
    item->size = first->head.size;
    item->bytes = peek_run(sorter, first, first->head.size);
    return sorter->failure_errno == 0;
}

bool tp_sorter_check(const struct tp_sorter *sorter, struct tp_error *err)
{
    if (sorter->failure_errno == 0)
        return true;
    return tp_fail(err, "cannot sort the events in %s: %s; set TMPDIR to a folder with room",
                   tp_scratch_folder(), strerror(sorter->failure_errno));
}
