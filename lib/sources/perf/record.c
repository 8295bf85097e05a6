#include "sources/perf/record.h"

enum { WORD = sizeof(uint64_t) };

enum {
    FIELDS_AFTER_ID = TP_PERF_HAS_STREAM_ID | TP_PERF_HAS_CPU,
    TRAILER_FIELDS = TP_PERF_HAS_TID | TP_PERF_HAS_TIME | TP_PERF_HAS_ID | FIELDS_AFTER_ID |
                     TP_PERF_HAS_IDENTIFIER,
};

/* Bits of `read_format`. */
enum {
    READ_TIME_ENABLED = 1 << 0,
    READ_TIME_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
    READ_TIMES = READ_TIME_ENABLED | READ_TIME_RUNNING,
};

/* The size of the one-word fields that have a bit in `fields`. */
static size_t size_of(uint64_t fields)
{
    size_t size = 0;

    for (; fields != 0; fields &= fields - 1)
        size += WORD;
    return size;
}

static uint64_t word_if(struct tp_cursor *body, uint64_t present)
{
    return present ? tp_u64(body) : 0;
}

static TP_ALWAYS_INLINE struct tp_cursor take_items(struct tp_cursor *body, uint64_t count,
                                                    size_t item_size)
{
    return tp_take_cursor(body, count <= body->left ? count * item_size : UINT64_MAX);
}

/* Returns 0 for a word that the record is too short for. */
static uint64_t word_at(const struct tp_perf_record *record, size_t offset)
{
    uint64_t word = 0;

    if (record->body.left >= WORD && offset <= record->body.left - WORD)
        memcpy(&word, record->body.next + offset, WORD);
    return word;
}

/* All attrs of a recording put the id at the same place, so `attr` may be any of them. */
static uint64_t id_of(const struct tp_perf_record *record, const struct tp_perf_attr *attr)
{
    uint64_t fields = attr->sample_type;
    bool is_outermost = (fields & TP_PERF_HAS_IDENTIFIER) != 0;

    if (!is_outermost && (fields & TP_PERF_HAS_ID) == 0)
        return 0;
    if (record->type == TP_PERF_SAMPLE)
        return word_at(record, attr->layout.id);
    return word_at(record, record->body.left - WORD -
                               (is_outermost ? 0 : size_of(fields & FIELDS_AFTER_ID)));
}

/* Reads what a sample and a trailer have in common, at these offsets in the body. */
static TP_ALWAYS_INLINE void read_place(struct tp_perf_record *record, uint64_t fields,
                                        size_t tid_offset, size_t time_offset, size_t cpu_offset)
{
    if (fields & TP_PERF_HAS_TID) {
        uint64_t ids = word_at(record, tid_offset);

        record->pid = (int32_t)ids;
        record->tid = (int32_t)(ids >> 32);
    }

    /* perf gives the highest times to what it adds after the recording has stopped. */
    uint64_t time = fields & TP_PERF_HAS_TIME ? word_at(record, time_offset) : 0;
    record->time = time <= INT64_MAX ? time : 0;

    if (fields & TP_PERF_HAS_CPU)
        record->cpu = (int32_t)word_at(record, cpu_offset);
}

static void take_trailer(struct tp_perf_record *record, uint64_t fields)
{
    size_t size = size_of(fields);

    if (size > record->body.left)
        return;

    size_t start = record->body.left - size;

    read_place(record, fields, start, start + size_of(fields & TP_PERF_HAS_TID),
               record->body.left - WORD - size_of(fields & TP_PERF_HAS_IDENTIFIER));
    record->body.left = start;
}

/* Since Linux 6.16, perf record --off-cpu has a BPF program describe each wait in raw data: u32
 * pid, tid; u64 nanoseconds, n; a chain of n words; u64 cgroup. The sample's own fields then tell
 * of whichever thread ran before. */
static bool has_wait_in_raw(const struct tp_perf_attr *attr)
{
    return attr->sample_type & TP_PERF_HAS_RAW && tp_perf_sums_waits(attr);
}

static void identify_waiter(struct tp_perf_record *record, const struct tp_perf_attr *attr)
{
    struct tp_perf_sample sample;

    if (!tp_perf_parse_sample(record, attr, &sample))
        return;
    record->pid = (int32_t)tp_u32(&sample.raw);
    record->tid = (int32_t)tp_u32(&sample.raw);
    record->misc = (record->misc & ~TP_PERF_MISC_MODE) | TP_PERF_MODE_USER;
}

static bool read_wait(struct tp_perf_sample *sample)
{
    struct tp_cursor raw = sample->raw;

    tp_skip(&raw, 2 * sizeof(uint32_t));
    sample->period = tp_u64(&raw);
    sample->chain = take_items(&raw, tp_u64(&raw), WORD);

    struct tp_cursor chain = sample->chain;

    tp_skip(&chain, WORD); /* the context marker */
    sample->ip = tp_u64(&chain);
    return !raw.overrun;
}

bool tp_perf_identify(struct tp_perf_record *record, const struct tp_perf_attrs *attrs)
{
    bool is_sample = record->type == TP_PERF_SAMPLE;
    const struct tp_perf_attr *attr = attrs->list.items;

    record->attr = 0;
    record->pid = record->tid = record->cpu = -1;
    record->time = 0;
    if (attrs->list.count == 0)
        return !is_sample;
    if (!is_sample && (record->type >= TP_PERF_FIRST_RECORDER_TYPE || !attr->has_trailers))
        return true;

    if (attrs->list.count > 1) {
        uint64_t id = id_of(record, attr);
        const struct tp_perf_attr *owner = tp_perf_attr_of_id(attrs, id);

        if (owner == NULL && is_sample && id != 0)
            return false;
        attr = owner != NULL ? owner : attr;
        record->attr = (uint32_t)(attr - attrs->list.items);
    }

    if (!is_sample) {
        take_trailer(record, attr->sample_type & TRAILER_FIELDS);
        return true;
    }
    read_place(record, attr->sample_type, attr->layout.tid, attr->layout.time, attr->layout.cpu);
    if (has_wait_in_raw(attr))
        identify_waiter(record, attr);
    return true;
}

/* A group has its times once, before its counters. A lone counter has them after its value. */
static TP_ALWAYS_INLINE struct tp_cursor take_counters(struct tp_cursor *body, uint64_t format)
{
    size_t counter_size = WORD + size_of(format & (READ_ID | READ_LOST));

    if (!(format & READ_GROUP))
        return tp_take_cursor(body, counter_size + size_of(format & READ_TIMES));

    uint64_t count = tp_u64(body);

    tp_skip(body, size_of(format & READ_TIMES));
    return take_items(body, count, counter_size);
}

bool tp_perf_next_counter(struct tp_cursor *counters, const struct tp_perf_attr *attr,
                          struct tp_perf_counter *counter)
{
    uint64_t format = attr->read_format;

    if (counters->left == 0)
        return false;
    counter->value = tp_u64(counters);
    tp_skip(counters, format & READ_GROUP ? 0 : size_of(format & READ_TIMES));
    counter->id = word_if(counters, format & READ_ID);
    word_if(counters, format & READ_LOST);
    return true;
}

static TP_ALWAYS_INLINE struct tp_cursor take_branches(struct tp_cursor *body,
                                                       uint64_t branch_sample_type)
{
    uint64_t count = tp_u64(body);

    word_if(body, branch_sample_type & TP_PERF_BRANCH_HW_INDEX);

    struct tp_cursor branches = take_items(body, count, TP_PERF_BRANCH_SIZE);
    if (branch_sample_type & TP_PERF_BRANCH_COUNTERS)
        take_items(body, count, WORD);
    return branches;
}

static TP_ALWAYS_INLINE struct tp_cursor take_stack(struct tp_cursor *body)
{
    struct tp_cursor stack = tp_take_cursor(body, tp_u64(body));
    uint64_t valid_size = word_if(body, stack.left);

    stack.left = TP_MIN(stack.left, valid_size);
    return stack;
}

static void clear(struct tp_cursor *cursor)
{
    memset(cursor, 0, sizeof *cursor);
}

bool tp_perf_may_hold_cookie(const struct tp_perf_record *record, const struct tp_perf_attr *attr)
{
    if (attr->sample_type & TP_PERF_HAS_READ)
        return true;

    uint64_t length = word_at(record, attr->layout.size);

    return word_at(record, attr->layout.size + (length - 1) * WORD) == TP_PERF_MARK_DEFERRED;
}

bool tp_perf_parse_sample(const struct tp_perf_record *record, const struct tp_perf_attr *attr,
                          struct tp_perf_sample *sample)
{
    struct tp_cursor body = tp_cursor_over(record->body.next, record->body.left);
    uint64_t fields = attr->sample_type;

    sample->ip = fields & TP_PERF_HAS_IP ? word_at(record, attr->layout.ip) : 0;
    sample->period =
        fields & TP_PERF_HAS_PERIOD ? word_at(record, attr->layout.period) : attr->fixed_period;

    /* Clearing the whole struct at once would take longer than all the rest. */
    clear(&sample->counters);
    clear(&sample->chain);
    clear(&sample->raw);
    clear(&sample->branches);
    clear(&sample->registers);
    clear(&sample->stack);
    tp_skip(&body, attr->layout.size);
    if (fields & TP_PERF_HAS_READ)
        sample->counters = take_counters(&body, attr->read_format);
    if (fields & TP_PERF_HAS_CALLCHAIN)
        sample->chain = take_items(&body, tp_u64(&body), WORD);
    if (fields & TP_PERF_HAS_RAW)
        sample->raw = tp_take_cursor(&body, tp_u32(&body));
    if (fields & TP_PERF_HAS_BRANCH_STACK)
        sample->branches = take_branches(&body, attr->branch_sample_type);
    sample->register_abi = word_if(&body, fields & TP_PERF_HAS_REGS_USER);
    if (sample->register_abi != 0)
        sample->registers = tp_take_cursor(&body, size_of(attr->register_mask));
    if (fields & TP_PERF_HAS_STACK_USER)
        sample->stack = take_stack(&body);
    return !body.overrun && (!has_wait_in_raw(attr) || read_wait(sample));
}
