#include "sources/jit/jitdump.h"

#include <inttypes.h>

#include "base/text.h"

#define LITTLE_ENDIAN_MAGIC "DTiJ"
#define BIG_ENDIAN_MAGIC "JiTD"
#define V8_PADDING 0xdeadbeefU
#define SAME_FILE "\xff"

enum {
    MAGIC_SIZE = 4,
    HEADER_SIZE = 40,
    RECORD_HEADER_SIZE = 16,
    LOAD_FIELDS_SIZE = 40,
    FLAG_TICKS = 1,
    EH_FRAME_HEADER_VERSION = 1,
    EH_FRAME_ALIGNMENT = 8,

    /* V8 and LLVM add this to line addresses: it is where perf used to put code in an ELF file. */
    ELF_HEADER_SIZE = 0x40,
};

static const struct tp_cause cut_dump = {
    .name = "jit_cut_dump",
    .severity = TP_WARNING,
    .message = "{#jitdump} {is|are} cut short or damaged, so the code logged last has no name: "
               "{detail}.",
};

static const struct tp_cause bad_record = {
    .name = "jit_bad_record",
    .severity = TP_WARNING,
    .message = "{#jitdump record} {is|are} malformed, so {its|their} code has no name: {detail}.",
};

/* This is only a note, because V8 writes some malformed line tables in every run. */
static const struct tp_cause bad_lines = {
    .name = "jit_bad_line_table",
    .severity = TP_NOTE,
    .message = "{#line table} in a jitdump {is|are} malformed, so {its|their} code has no source "
               "lines.",
};

struct tp_line_table {
    uint64_t address;
    char *file;
    TP_VEC(uint64_t) offsets;
    TP_VEC(uint64_t) lines;
};

static void line_table_destroy(struct tp_line_table *table)
{
    if (table == NULL)
        return;
    free(table->file);
    free(table->offsets.items);
    free(table->lines.items);
    free(table);
}

static uint32_t read_u32(const struct tp_jitdump *dump, struct tp_cursor *cursor)
{
    uint32_t value = tp_u32(cursor);

    return dump->big_endian ? __builtin_bswap32(value) : value;
}

static uint64_t read_u64(const struct tp_jitdump *dump, struct tp_cursor *cursor)
{
    uint64_t value = tp_u64(cursor);

    return dump->big_endian ? __builtin_bswap64(value) : value;
}

bool tp_is_jitdump(struct tp_source *source)
{
    struct tp_cursor start = tp_source_peek(source, MAGIC_SIZE);

    return tp_next_is(&start, LITTLE_ENDIAN_MAGIC) || tp_next_is(&start, BIG_ENDIAN_MAGIC);
}

/* Tells whether a header or record of this declared size is all there. */
static bool is_complete(struct tp_jitdump *dump, uint32_t size, uint32_t least_size)
{
    if (size >= least_size && size <= TP_MAX_JITDUMP_RECORD_BYTES)
        return tp_source_peek(dump->source, size).left >= size;
    tp_lose_because(dump->losses, &cut_dump, 1,
                    "%s: a size of %" PRIu32 " at byte %" PRIu64 " is not from %" PRIu32
                    " bytes to the limit of %zu MiB",
                    tp_source_name(dump->source), size, tp_source_offset(dump->source), least_size,
                    TP_MAX_JITDUMP_RECORD_BYTES / TP_MIB);
    dump->is_over = true;
    return false;
}

static void read_header(struct tp_jitdump *dump)
{
    struct tp_cursor header = tp_source_peek(dump->source, HEADER_SIZE);

    if (header.left >= MAGIC_SIZE && !tp_is_jitdump(dump->source))
        dump->is_foreign = dump->is_over = true;
    if (dump->is_over || header.left < HEADER_SIZE)
        return;
    dump->big_endian = tp_next_is(&header, BIG_ENDIAN_MAGIC);
    tp_skip(&header, MAGIC_SIZE + sizeof(uint32_t)); /* and the version */

    uint32_t size = read_u32(dump, &header);

    tp_skip(&header, sizeof(uint32_t)); /* the machine */
    dump->from_v8 = read_u32(dump, &header) == V8_PADDING;
    dump->pid = (int32_t)read_u32(dump, &header);
    dump->time = read_u64(dump, &header);
    dump->counts_ticks = (read_u64(dump, &header) & FLAG_TICKS) != 0;
    dump->has_header = is_complete(dump, size, HEADER_SIZE) && tp_source_skip(dump->source, size);
}

/* Returns the table that waits for code at `address`, for the caller to destroy, or NULL. */
static struct tp_line_table *take_line_table(struct tp_jitdump *dump, uint64_t address)
{
    uint64_t number = tp_map_get(&dump->line_tables, address);

    if (number == 0)
        return NULL;

    struct tp_line_table *table = dump->tables.items[number - 1];
    struct tp_line_table *last = dump->tables.items[--dump->tables.count];

    dump->tables.items[number - 1] = last;
    tp_map_set(&dump->line_tables, last->address, number);
    tp_map_set(&dump->line_tables, address, 0);
    return table;
}

/* No field says whether addresses are biased. But LLVM's tables start at the function's first
 * byte, so their first address shows it. */
static uint64_t line_bias(struct tp_jitdump *dump, uint64_t first_offset)
{
    if (first_offset < ELF_HEADER_SIZE)
        dump->has_plain_lines = true;
    if (dump->has_plain_lines)
        return 0;
    return dump->from_v8 || first_offset == ELF_HEADER_SIZE ? ELF_HEADER_SIZE : 0;
}

static void add_line(struct tp_line_table *table, uint64_t offset, uint32_t line)
{
    if (line == 0 || offset > UINT32_MAX)
        return;
    if (table->lines.count > 0 &&
        (TP_LAST(&table->lines) == line || TP_LAST(&table->offsets) > offset))
        return;
    TP_PUSH(&table->offsets, offset);
    TP_PUSH(&table->lines, line);
}

/* Keeps the lines of the function's own file, so that inlined code does not split a function. */
static void read_lines(struct tp_jitdump *dump, struct tp_cursor body)
{
    struct tp_line_table *table = TP_NEW(struct tp_line_table);
    bool in_own_file = true;
    uint64_t bias = 0;

    table->address = read_u64(dump, &body);
    for (uint64_t left = read_u64(dump, &body); left > 0 && !body.overrun; left--) {
        uint64_t offset = read_u64(dump, &body) - table->address;
        uint32_t line = read_u32(dump, &body);

        tp_skip(&body, sizeof(uint32_t)); /* the discriminator */

        const char *file = tp_take_string(&body);

        if (table->file == NULL) {
            table->file = tp_strdup(file);
            bias = line_bias(dump, offset);
        } else if (!tp_equal(file, SAME_FILE)) {
            in_own_file = tp_equal(file, table->file);
        }
        if (in_own_file)
            add_line(table, offset - bias, line);
    }
    line_table_destroy(take_line_table(dump, table->address));
    if (body.overrun || table->lines.count == 0) {
        tp_lose(dump->losses, &bad_lines, body.overrun);
        line_table_destroy(table);
        return;
    }
    TP_PUSH(&dump->tables, table);
    tp_map_set(&dump->line_tables, table->address, dump->tables.count);
}

static void attach_lines(struct tp_jitdump *dump, struct tp_code_change *load)
{
    struct tp_line_table *table = take_line_table(dump, load->start);

    if (table == NULL)
        return;
    line_table_destroy(dump->latest_table);
    dump->latest_table = table;
    load->file = table->file;
    load->line = (uint32_t)table->lines.items[0];
    load->line_offsets = (struct tp_numbers){table->offsets.items, table->offsets.count};
    load->lines = (struct tp_numbers){table->lines.items, table->lines.count};
}

static void read_unwinding(struct tp_jitdump *dump, struct tp_cursor body)
{
    uint64_t size = read_u64(dump, &body);
    uint64_t header_size = read_u64(dump, &body);

    tp_skip(&body, sizeof(uint64_t)); /* the size in memory */
    dump->eh_frame.size = 0;
    dump->eh_frame_is_new = dump->eh_frame_is_shared = false;
    if (body.overrun || size > body.left || header_size >= size || dump->big_endian)
        return;

    /* An .eh_frame starts with a length, which is even. */
    if (body.next[0] == EH_FRAME_HEADER_VERSION) {
        struct tp_cursor header = tp_take_cursor(&body, header_size);

        tp_skip(&header, sizeof(uint32_t)); /* the version and encodings */
        dump->eh_frame_address = tp_u32(&header);
        dump->eh_frame_is_shared = true;
    }
    tp_append(&dump->eh_frame, body.next, size - header_size);
    dump->eh_frame_is_new = true;
}

static void attach_unwinding(struct tp_jitdump *dump, struct tp_code_change *load)
{
    uint64_t padding = -load->size % EH_FRAME_ALIGNMENT;

    dump->has_unwinding = dump->eh_frame_is_new || dump->eh_frame_is_shared;
    dump->unwinding_offset = dump->eh_frame_is_shared
                                 ? (int32_t)(dump->eh_frame_address - (uint32_t)load->start)
                                 : (int64_t)(load->size + padding);
    if (dump->eh_frame_is_new)
        load->unwinding =
            (struct tp_bytes){(const uint8_t *)dump->eh_frame.bytes, dump->eh_frame.size};
    dump->eh_frame_is_new = false;
}

static bool read_change(struct tp_jitdump *dump, enum tp_jitdump_type type, struct tp_cursor body,
                        struct tp_code_change *change)
{
    change->pid = (int32_t)read_u32(dump, &body);
    change->tid = (int32_t)read_u32(dump, &body);
    tp_skip(&body, sizeof(uint64_t)); /* the vma, which Julia leaves 0 */
    if (type == TP_JITDUMP_MOVE) {
        change->action = TP_CODE_CHANGE_MOVE;
        change->old_start = read_u64(dump, &body);
    }
    change->start = read_u64(dump, &body);
    change->size = read_u64(dump, &body);
    tp_skip(&body, sizeof(uint64_t)); /* the index */
    if (type == TP_JITDUMP_LOAD) {
        change->name = tp_take_string(&body);
        if (change->size <= body.left) /* the JVM can leave the code out */
            change->machine_code =
                (struct tp_bytes){body.next + body.left - change->size, change->size};
        attach_lines(dump, change);
        attach_unwinding(dump, change);
    }
    if (!body.overrun && strlen(change->name) <= TP_MAX_NAME_BYTES)
        return true;
    dump->eh_frame_is_new = dump->eh_frame_is_shared; /* the next load must bring its bytes */
    tp_lose_because(dump->losses, &bad_record, 1, "%s, before byte %" PRIu64 "%s",
                    tp_source_name(dump->source), tp_source_offset(dump->source),
                    body.overrun ? "" : ": " TP_LONG_NAME_TEXT);
    return false;
}

bool tp_jitdump_next(struct tp_jitdump *dump, struct tp_code_change *change)
{
    if (!dump->has_header && !dump->is_over)
        read_header(dump);
    while (dump->has_header && !dump->is_over) {
        struct tp_cursor header = tp_source_peek(dump->source, RECORD_HEADER_SIZE);
        uint32_t type = read_u32(dump, &header);
        uint32_t size = read_u32(dump, &header);
        int64_t time = (int64_t)read_u64(dump, &header);

        if (header.overrun || !is_complete(dump, size, RECORD_HEADER_SIZE))
            return false;

        struct tp_cursor body = tp_source_take(dump->source, size);

        tp_skip(&body, RECORD_HEADER_SIZE);
        if (type < TP_JITDUMP_TYPE_COUNT)
            dump->counts[type]++;
        if (type == TP_JITDUMP_LINES)
            read_lines(dump, body);
        if (type == TP_JITDUMP_UNWINDING)
            read_unwinding(dump, body);
        dump->is_over = type == TP_JITDUMP_CLOSE;
        *change = (struct tp_code_change){.ts = time, .name = "", .tier = "", .file = ""};
        if (type <= TP_JITDUMP_MOVE && read_change(dump, type, body, change))
            return true;
    }
    return false;
}

size_t tp_jitdump_trailing_bytes(struct tp_jitdump *dump)
{
    return dump->is_over ? 0 : tp_source_peek(dump->source, 1).left;
}

bool tp_jitdump_cut_load(struct tp_jitdump *dump, struct tp_code_change *load)
{
    if (!dump->has_header ||
        tp_jitdump_trailing_bytes(dump) <= RECORD_HEADER_SIZE + LOAD_FIELDS_SIZE)
        return false;

    struct tp_cursor record = tp_source_peek(dump->source, 1);
    uint32_t type = read_u32(dump, &record);
    uint32_t size = read_u32(dump, &record);
    int64_t time = (int64_t)read_u64(dump, &record);
    const uint8_t *name_end =
        memchr(record.next + LOAD_FIELDS_SIZE, '\0', record.left - LOAD_FIELDS_SIZE);

    *load = (struct tp_code_change){.ts = time, .name = "", .tier = "", .file = ""};
    if (type != TP_JITDUMP_LOAD || name_end == NULL || !read_change(dump, type, record, load))
        return false;
    load->machine_code.count = 0;

    /* A damaged record also looks cut short, but its sizes do not add up, even with padding. */
    return size - (RECORD_HEADER_SIZE + (uint64_t)(name_end + 1 - record.next) + load->size) < 8;
}

void tp_jitdump_finish(struct tp_jitdump *dump)
{
    if (!dump->is_over && (!dump->has_header || tp_jitdump_trailing_bytes(dump) > 0))
        tp_lose_because(dump->losses, &cut_dump, 1, "%s is whole only up to byte %" PRIu64,
                        tp_source_name(dump->source), tp_source_offset(dump->source));
}

void tp_jitdump_deinit(struct tp_jitdump *dump)
{
    for (size_t i = 0; i < dump->tables.count; i++)
        line_table_destroy(dump->tables.items[i]);
    free(dump->tables.items);
    line_table_destroy(dump->latest_table);
    tp_map_deinit(&dump->line_tables);
    tp_buffer_deinit(&dump->eh_frame);
}
