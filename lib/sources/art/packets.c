/* Versions 4 (one clock) and 5 (both).
 *
 * Header:  32 bytes of "SLOW", u16 version and u64 start time. Layout C adds the u64 tick at the
 *          start and u64 ticks per second; layouts A and B leave the rest zero.
 * Packets, each after its type byte:
 *   0 thread    u32 tid, u16 size, its name
 *   1 method    u64 id, u16 size, its line without the id
 *   2 block     u32 tid, u24 count, u32 size, that thread's events
 *   3 summary   u16 size, key text
 *
 * An event is LEB128 differences from the block's previous event, or from zero:
 *   B   signed (method id | action), wall time, CPU time; the summary gives the unit
 *   C   signed (ticks * 4 + action), CPU nanoseconds, and on an entry the signed method id
 * Layout A has another block header, and is refused. So is an early form of C that has B's header,
 * because nothing gives the rate of its ticks.
 *
 * Methods can be declared after their use, so a first pass reads all but the events. */
#include <inttypes.h>

#include "base/limits.h"
#include "sources/art/trace.h"

#define NANOSECONDS_PER_SECOND 1000000000U

enum { PACKET_THREAD, PACKET_METHOD, PACKET_BLOCK, PACKET_SUMMARY };

enum {
    DUAL_CLOCK_VERSION = 5,
    HEADER_SIZE = 32,
    BLOCK_COUNT_SIZE = 3,
    LONGEST_A_HEAD = 25,
    LONGEST_PACKET_HEAD = 12,
    LONGEST_A_BLOCK = LONGEST_A_HEAD + UINT16_MAX + 1, /* with the byte that follows it */
    COUNT_MASK = 0xffff,    /* layout B's writer cuts counts to 16 bits */
    TICKS_ARE_CPU_TIME = 1, /* as a frequency */
};

/* The values that a block's differences have added up to. */
struct sums {
    uint64_t word;
    uint64_t time;
    uint64_t cpu_time;
    uint64_t events;
};

/* The result of decoding the first block as one layout. */
struct reading {
    bool fits;
    uint64_t first_method;
};

struct reader {
    struct tp_art_trace *trace;
    bool dual;
    bool is_layout_c;
    uint64_t start_tick;
    uint64_t frequency;
    bool has_seen_tick;
    uint64_t last_block_end; /* an offset */
    uint64_t last_block_thread;

    bool wants_events; /* false on the first pass */
    bool layout_is_checked;
    struct reading as_b;
    struct reading as_c;
    bool has_summary;
    uint64_t damage_offset; /* 0 if none */
    uint64_t blocks;
    uint64_t bad_blocks;

    struct tp_map thread_numbers;
    TP_VEC(struct sums) sums; /* at the end of each thread's latest block */
};

static const struct tp_cause bad_block = {
    .name = "art_bad_block",
    .severity = TP_WARNING,
    .message = "{#block} of events {ends|end} in the middle of an event, which was skipped.",
};

struct packet {
    uint8_t type;
    uint64_t id; /* of a thread or method */
    uint32_t count;
    size_t size;
    size_t head_size;
};

static bool read_head(struct tp_cursor head, struct packet *packet)
{
    size_t available = head.left;

    *packet = (struct packet){.type = tp_u8(&head)};
    if (packet->type != PACKET_SUMMARY)
        packet->id = packet->type == PACKET_METHOD ? tp_u64(&head) : tp_u32(&head);
    if (packet->type == PACKET_BLOCK)
        packet->count = (uint32_t)tp_uint(&head, BLOCK_COUNT_SIZE);
    packet->size = packet->type == PACKET_BLOCK ? tp_u32(&head) : tp_u16(&head);
    packet->head_size = available - head.left;
    return !head.overrun && packet->type <= PACKET_SUMMARY;
}

static size_t numbers_per_event(const struct reader *reader)
{
    return reader->dual ? 3 : 2;
}

static bool ends_number(uint8_t byte)
{
    return byte < 0x80;
}

static uint64_t count_numbers(struct tp_cursor events)
{
    uint64_t count = 0;

    for (size_t i = 0; i < events.left; i++)
        count += ends_number(events.next[i]);
    return count;
}

/* Tells whether `bytes` starts with `size` bytes of `count` events, before a packet or the end. */
static bool holds_events(const struct reader *reader, struct tp_cursor bytes, size_t size,
                         uint32_t count)
{
    struct tp_cursor events = tp_take_cursor(&bytes, size);
    uint64_t numbers = count_numbers(events);

    if (events.overrun || (size > 0 && !ends_number(events.next[size - 1])))
        return false;
    return numbers % numbers_per_event(reader) == 0 &&
           (numbers / numbers_per_event(reader) & COUNT_MASK) == (count & COUNT_MASK) &&
           (bytes.left == 0 || bytes.next[0] <= PACKET_SUMMARY);
}

/* After the type and tid, layout A has a word (u64, or u32 in Android 14), the times, a u16 count
 * and a u16 size. */
static bool is_a_block(const struct reader *reader, struct tp_cursor block, size_t word_size)
{
    size_t times_size = (numbers_per_event(reader) - 1) * sizeof(uint32_t);

    tp_skip(&block, 1 + sizeof(uint32_t) + word_size + times_size);

    uint32_t count = tp_u16(&block);
    size_t size = tp_u16(&block);
    return !block.overrun && holds_events(reader, block, size, count);
}

/* Only the first block tells layout B from A. An empty or cut block is taken as B unless it is
 * valid as A. */
static bool is_layout_b(const struct reader *reader, const struct packet *first_block)
{
    struct tp_source *source = reader->trace->source;
    size_t whole_size = first_block->head_size + first_block->size;

    if (first_block->size > 0 && whole_size <= tp_source_size(source) - tp_source_offset(source)) {
        if (first_block->size > TP_MAX_ART_BLOCK_BYTES)
            return false;

        struct tp_cursor block = tp_source_peek(source, whole_size + 1);
        tp_skip(&block, first_block->head_size);
        return holds_events(reader, block, first_block->size, first_block->count);
    }

    struct tp_cursor block = tp_source_peek(source, LONGEST_A_BLOCK);
    return !is_a_block(reader, block, sizeof(uint64_t)) &&
           !is_a_block(reader, block, sizeof(uint32_t));
}

/* Android 16 splits a large batch into blocks, whose deltas and count continue from the previous
 * block. */
static bool continues_b(const struct reader *reader, const struct sums *sums,
                        const struct packet *block, struct tp_cursor events)
{
    if (events.left == block->size) {
        uint64_t count = count_numbers(events) / numbers_per_event(reader);

        return ((count ^ block->count) & COUNT_MASK) != 0 &&
               (((sums->events + count) ^ block->count) & COUNT_MASK) == 0;
    }

    /* The events of a cut block cannot be counted, so this checks which choice gives a known method
     * first. */
    const struct tp_art_keys *keys = &reader->trace->keys;
    uint64_t first = (uint64_t)tp_sleb(&events);
    return tp_art_method_of(keys, first & ~(uint64_t)TP_ART_ACTION_MASK) == NULL &&
           tp_art_method_of(keys, (sums->word + first) & ~(uint64_t)TP_ART_ACTION_MASK) != NULL;
}

static struct tp_art_event next_b_event(const struct reader *reader, struct sums *sums,
                                        struct tp_cursor *events)
{
    sums->word += (uint64_t)tp_sleb(events);
    sums->time += tp_uleb(events);
    if (reader->dual)
        sums->cpu_time += tp_uleb(events);
    return (struct tp_art_event){
        .method = sums->word & ~(uint64_t)TP_ART_ACTION_MASK,
        .action = sums->word & TP_ART_ACTION_MASK,
        .time = sums->time,
        .cpu_time = sums->cpu_time,
    };
}

static uint64_t nanoseconds_at(struct reader *reader, uint64_t tick)
{
    if (reader->frequency == TICKS_ARE_CPU_TIME)
        return tick;

    /* The runtime writes the CPU's own counter, but Perfetto also takes ticks that are
     * counted from the start. The first event tells which these are. */
    if (!reader->has_seen_tick && tick < reader->start_tick / 2)
        reader->start_tick = 0;
    reader->has_seen_tick = true;

    /* Multiplying first would overflow after a few seconds, so whole seconds are converted
     * separately. */
    uint64_t ticks = tick > reader->start_tick ? tick - reader->start_tick : 0;
    return ticks / reader->frequency * NANOSECONDS_PER_SECOND +
           ticks % reader->frequency * NANOSECONDS_PER_SECOND / reader->frequency;
}

static struct tp_art_event next_c_event(struct reader *reader, struct sums *sums,
                                        struct tp_cursor *events)
{
    sums->time += (uint64_t)tp_sleb(events);
    if (reader->dual)
        sums->cpu_time += tp_uleb(events);

    enum tp_art_action action = sums->time & TP_ART_ACTION_MASK;
    if (action == TP_ART_ENTER)
        sums->word += (uint64_t)tp_sleb(events);
    return (struct tp_art_event){
        .method = action == TP_ART_ENTER ? sums->word : TP_ART_TOP_METHOD,
        .action = action,
        .time = nanoseconds_at(reader, sums->time >> 2),
        .cpu_time = sums->cpu_time,
    };
}

static struct reading read_as_c(const struct reader *reader, struct tp_cursor events,
                                uint32_t count)
{
    struct reader unscaled = {.dual = reader->dual, .frequency = TICKS_ARE_CPU_TIME};
    struct reading reading = {0};
    struct sums sums = {0};

    for (; events.left > 0 && !events.overrun; sums.events++) {
        next_c_event(&unscaled, &sums, &events);
        if (reading.first_method == 0)
            reading.first_method = sums.word;
    }
    reading.fits = !events.overrun && sums.events == count && count > 0;
    return reading;
}

/* For a header that has no ticks. Returns false for layout A. */
static bool try_layouts(struct reader *reader, const struct packet *first_block)
{
    size_t size = TP_MIN(first_block->size, TP_MAX_ART_BLOCK_BYTES);

    reader->as_b.fits = is_layout_b(reader, first_block);

    struct tp_source *source = reader->trace->source;
    struct tp_cursor block = tp_source_peek(source, first_block->head_size + size);

    tp_skip(&block, first_block->head_size);

    struct tp_cursor events = tp_take_cursor(&block, size);

    reader->as_c = read_as_c(reader, events, first_block->count);
    reader->as_b.first_method = (uint64_t)tp_sleb(&events) & ~(uint64_t)TP_ART_ACTION_MASK;
    return reader->as_b.fits || reader->as_c.fits;
}

/* A block that has only entries is valid in both layouts. Then only its first method tells which it
 * is. */
static bool has_ticks_without_rate(const struct reader *reader)
{
    const struct tp_art_keys *keys = &reader->trace->keys;

    if (!reader->as_c.fits || !reader->as_b.fits)
        return reader->as_c.fits;
    return tp_art_method_of(keys, reader->as_b.first_method) == NULL &&
           tp_art_method_of(keys, reader->as_c.first_method) != NULL;
}

/* Layout C also splits a large batch, but restarts the count in each block. So a block
 * continues the previous one if its first time is small enough to be a difference. That test
 * allows for a CPU clock that restarts at 0. */
static bool continues_c(const struct reader *reader, const struct sums *sums,
                        const struct packet *block, struct tp_cursor events)
{
    uint64_t start = tp_source_offset(reader->trace->source) - block->head_size;
    int64_t first = tp_sleb(&events);

    if (start != reader->last_block_end || block->id != reader->last_block_thread)
        return false;
    return first < (int64_t)(sums->time / 2) &&
           (first != 0 || reader->frequency != TICKS_ARE_CPU_TIME);
}

static void read_events(struct reader *reader, const struct packet *block)
{
    struct tp_cursor events = tp_source_peek(reader->trace->source, block->size);
    uint32_t number = tp_map_number(&reader->thread_numbers, block->id);
    bool is_whole = events.left >= block->size;

    events.left = TP_MIN(events.left, block->size);
    TP_EXTEND(&reader->sums, number);
    reader->blocks++;

    struct sums *sums = &reader->sums.items[number - 1];
    bool runs_on = reader->is_layout_c ? continues_c(reader, sums, block, events)
                                       : continues_b(reader, sums, block, events);

    if (!runs_on)
        *sums = (struct sums){0};
    reader->last_block_end = tp_source_offset(reader->trace->source) + block->size;
    reader->last_block_thread = block->id;

    while (events.left > 0) {
        struct tp_art_event event = reader->is_layout_c ? next_c_event(reader, sums, &events)
                                                        : next_b_event(reader, sums, &events);
        if (events.overrun) {
            reader->bad_blocks += is_whole;
            return;
        }
        event.tid = (uint32_t)block->id;
        sums->events++;
        reader->trace->pending[reader->trace->pending_count] = event;
        tp_art_count_events(reader->trace, 1);
    }
}

/* Returns false if the packet is cut. */
static bool read_payload(struct reader *reader, const struct packet *packet)
{
    struct tp_art_trace *trace = reader->trace;

    if (packet->type == PACKET_BLOCK && reader->wants_events)
        read_events(reader, packet);
    if (packet->type == PACKET_BLOCK || reader->wants_events)
        return tp_source_skip(trace->source, packet->size);
    if (packet->type == PACKET_SUMMARY) {
        reader->has_summary = tp_art_read_summary(trace, packet->size);
        return reader->has_summary;
    }

    struct tp_cursor text = tp_source_take(trace->source, packet->size);
    if (text.overrun)
        return false;
    if (packet->type == PACKET_METHOD)
        tp_art_add_method(&trace->keys, packet->id, text);
    else
        tp_art_add_thread(&trace->keys, (uint32_t)packet->id, text);
    return true;
}

static bool read_pass(struct reader *reader, struct tp_error *err)
{
    struct tp_source *source = reader->trace->source;

    while (!reader->trace->stopped && !tp_source_at_end(source)) {
        uint64_t offset = tp_source_offset(source);
        struct packet packet;
        bool ok = read_head(tp_source_peek(source, LONGEST_PACKET_HEAD), &packet);

        if (ok && packet.type == PACKET_BLOCK && !reader->layout_is_checked) {
            if (!try_layouts(reader, &packet))
                return tp_art_fail_on_layout_a(err);
            reader->layout_is_checked = true;
        }
        if (ok && packet.size > TP_MAX_ART_BLOCK_BYTES) {
            tp_lose_because(reader->trace->losses, &tp_cut_input, 1,
                            "the block at byte %" PRIu64 " is over the limit of %zu MiB", offset,
                            TP_MAX_ART_BLOCK_BYTES / TP_MIB);
            break;
        }
        if (!ok || !tp_source_skip(source, packet.head_size) || !read_payload(reader, &packet)) {
            reader->damage_offset = offset;
            break;
        }
    }
    return true;
}

static bool read_header(struct reader *reader, struct tp_error *err)
{
    struct tp_art_trace *trace = reader->trace;
    struct tp_cursor header = tp_source_take(trace->source, HEADER_SIZE);

    if (header.overrun)
        return tp_art_fail_on_cut_header(trace, err);
    tp_skip(&header, strlen("SLOW"));
    reader->dual = (tp_u16(&header) & TP_ART_VERSION_MASK) == DUAL_CLOCK_VERSION;
    trace->start_ns = tp_u64(&header);
    reader->start_tick = tp_u64(&header);
    reader->frequency = tp_u64(&header);
    reader->is_layout_c = reader->start_tick != 0 || reader->frequency != 0;
    reader->layout_is_checked = reader->is_layout_c;

    if (reader->is_layout_c &&
        (reader->frequency == 0 || reader->frequency > UINT64_MAX / NANOSECONDS_PER_SECOND))
        return tp_fail(err, "the header gives an impossible clock of %" PRIu64 " ticks a second",
                       reader->frequency);
    return true;
}

static void choose_clock(const struct reader *reader)
{
    struct tp_art_trace *trace = reader->trace;
    bool cpu_only = reader->is_layout_c ? reader->frequency == TICKS_ARE_CPU_TIME
                                        : trace->keys.clock == TP_ART_CLOCK_CPU;

    if (reader->dual)
        trace->clock = TP_ART_CLOCK_DUAL;
    else
        trace->clock = cpu_only ? TP_ART_CLOCK_CPU : TP_ART_CLOCK_WALL;
    trace->wraps = !reader->is_layout_c && trace->keys.in_microseconds;
    if (trace->wraps)
        trace->start_ns *= TP_ART_MICROSECOND;
}

static void count_damage(const struct reader *reader)
{
    struct tp_art_trace *trace = reader->trace;
    bool unit_is_guessed = !reader->is_layout_c && !trace->keys.has_elapsed_time;
    const char *guess =
        unit_is_guessed ? "; without a summary, times are assumed to be in nanoseconds" : "";

    trace->is_cut = reader->damage_offset != 0 || !reader->has_summary || unit_is_guessed;
    if (reader->damage_offset != 0)
        tp_lose_because(trace->losses, &tp_cut_input, 1,
                        "the packet at byte %" PRIu64 " is cut or unknown%s", reader->damage_offset,
                        guess);
    else if (!reader->has_summary || unit_is_guessed)
        tp_lose_because(trace->losses, &tp_cut_input, 1,
                        "there is no whole summary, as when the process dies%s", guess);
    tp_lose(trace->losses, &bad_block, reader->bad_blocks);
    tp_loss_out_of(trace->losses, &bad_block, reader->blocks);
}

static bool read_twice(struct reader *reader, struct tp_error *err)
{
    struct tp_art_trace *trace = reader->trace;

    if (!read_header(reader, err) || !tp_source_make_seekable(trace->source, err))
        return false;

    uint64_t first_packet = tp_source_offset(trace->source);
    if (!read_pass(reader, err))
        return false;

    if (has_ticks_without_rate(reader)) {
        if (trace->keys.clock != TP_ART_CLOCK_CPU)
            return tp_fail(err, "this version 4 or 5 trace has raw CPU ticks and does not give "
                                "their rate; record it in the default format (version 3)");
        reader->is_layout_c = true;
        reader->frequency = TICKS_ARE_CPU_TIME;
    }
    choose_clock(reader);
    trace->on_start(trace->context);
    tp_source_seek(trace->source, first_packet);
    reader->wants_events = true;
    if (!read_pass(reader, err))
        return false;
    count_damage(reader);
    return true;
}

bool tp_art_read_packets(struct tp_art_trace *trace, struct tp_error *err)
{
    struct reader reader = {.trace = trace};
    bool ok = read_twice(&reader, err);

    tp_map_deinit(&reader.thread_numbers);
    free(reader.sums.items);
    return ok;
}
