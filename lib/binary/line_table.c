#include "binary/line_table.h"

#include <dwarf.h>

#include "base/map.h"

enum { EXTENDED_OPCODE = 0, LAST_OPCODE = 255 };
enum { FIRST_VERSION = 2, VLIW_VERSION = 4, DESCRIBED_ENTRIES_VERSION = 5, LAST_VERSION = 5 };

struct reader {
    struct tp_line_table *table;
    const struct tp_line_sections *sections;
    TP_VEC(const char *) folders;

    size_t offset_size;
    unsigned instruction_size;
    int line_base;
    unsigned line_range;
    unsigned opcode_base;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */

    struct tp_line_row registers;
    size_t first_row; /* of the open sequence */
};

/* Folders and files */

static void add_file(struct reader *reader, const char *name, uint64_t folder)
{
    const char *path = folder < reader->folders.count ? reader->folders.items[folder] : "";

    TP_PUSH(&reader->table->files, (struct tp_line_file){.folder = path, .name = name});
}

/* Before DWARF 5 both lists count from 1, and end with an empty name. */
static void read_plain_lists(struct reader *reader, struct tp_cursor *header)
{
    const char *name;

    TP_PUSH(&reader->folders, "");
    while ((name = tp_take_string(header))[0] != '\0')
        TP_PUSH(&reader->folders, name);
    add_file(reader, "", 0);
    while ((name = tp_take_string(header))[0] != '\0') {
        add_file(reader, name, tp_uleb(header));
        tp_uleb(header); /* time */
        tp_uleb(header); /* size */
    }
}

/* Reads a field that is text, or else sets *number and returns "". */
static const char *read_field(const struct reader *reader, struct tp_cursor *header, uint64_t form,
                              uint64_t *number)
{
    static const uint8_t sizes[] = {
        [DW_FORM_data1] = 1, [DW_FORM_data2] = 2, [DW_FORM_data4] = 4, [DW_FORM_data8] = 8};

    if (form == DW_FORM_string)
        return tp_take_string(header);
    if (form == DW_FORM_line_strp || form == DW_FORM_strp)
        return tp_string_at(form == DW_FORM_strp ? reader->sections->strings
                                                 : reader->sections->line_strings,
                            tp_uint(header, reader->offset_size));
    if (form == DW_FORM_udata)
        *number = tp_uleb(header);
    else if (form < TP_COUNT_OF(sizes) && sizes[form] != 0)
        *number = tp_uint(header, sizes[form]);
    else if (form == DW_FORM_data16 || form == DW_FORM_block)
        tp_skip(header, form == DW_FORM_block ? tp_uleb(header) : 16);
    else
        header->overrun = true;
    return "";
}

/* In DWARF 5 a list starts with the meaning and the form of each field of its entries. */
static void read_described_list(struct reader *reader, struct tp_cursor *header, bool are_files)
{
    unsigned field_count = tp_u8(header);
    struct tp_cursor description = *header;

    for (unsigned i = 0; i < 2 * field_count; i++)
        tp_uleb(header);
    for (uint64_t left = tp_uleb(header); left > 0 && field_count > 0 && !header->overrun; left--) {
        struct tp_cursor fields = description;
        const char *name = "";
        uint64_t folder = 0;

        for (unsigned i = 0; i < field_count; i++) {
            uint64_t meaning = tp_uleb(&fields);
            uint64_t number = 0;
            const char *text = read_field(reader, header, tp_uleb(&fields), &number);

            if (meaning == DW_LNCT_path)
                name = text;
            else if (meaning == DW_LNCT_directory_index)
                folder = number;
        }
        if (are_files)
            add_file(reader, name, folder);
        else
            TP_PUSH(&reader->folders, name);
    }
}

/* Returns the program, which is empty if the header is bad. */
static struct tp_cursor read_header(struct reader *reader, struct tp_cursor section)
{
    uint64_t size = tp_u32(&section);

    reader->offset_size = size == DWARF3_LENGTH_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t);
    if (size == DWARF3_LENGTH_64_BIT)
        size = tp_u64(&section);

    struct tp_cursor unit = tp_take_cursor(&section, size);
    unsigned version = tp_u16(&unit);

    if (version >= DESCRIBED_ENTRIES_VERSION)
        tp_u16(&unit); /* sizes of an address and a segment */

    struct tp_cursor header = tp_take_cursor(&unit, tp_uint(&unit, reader->offset_size));

    reader->instruction_size = tp_u8(&header);
    if (version >= VLIW_VERSION)
        tp_u8(&header); /* operations in an instruction, which only VLIW has several of */
    tp_u8(&header);     /* whether rows start as statements */
    reader->line_base = (int)(int8_t)tp_u8(&header);
    reader->line_range = tp_u8(&header);
    reader->opcode_base = tp_u8(&header);
    reader->operand_counts = tp_take(&header, reader->opcode_base - 1);
    if (header.overrun || version < FIRST_VERSION || version > LAST_VERSION ||
        reader->line_range == 0)
        return (struct tp_cursor){0};
    if (version >= DESCRIBED_ENTRIES_VERSION) {
        read_described_list(reader, &header, false);
        read_described_list(reader, &header, true);
    } else {
        read_plain_lists(reader, &header);
    }
    return unit;
}

/* The line program */

static void start_sequence(struct reader *reader)
{
    reader->registers = (struct tp_line_row){.file = 1, .line = 1};
    reader->first_row = reader->table->rows.count;
}

/* Of several rows for one address, the last is the one in force. */
static void emit_row(struct reader *reader)
{
    struct tp_line_table *table = reader->table;

    if (table->rows.count > reader->first_row &&
        TP_LAST(&table->rows).address == reader->registers.address)
        table->rows.count--;
    TP_PUSH(&table->rows, reader->registers);
}

static void end_sequence(struct reader *reader)
{
    struct tp_line_table *table = reader->table;
    size_t count = table->rows.count - reader->first_row;
    struct tp_interval code = {
        .start = count > 0 ? table->rows.items[reader->first_row].address : 0,
        .end = reader->registers.address,
        .value = tp_pair(reader->first_row, count),
    };

    if (code.start > TP_DROPPED_CODE_ADDRESS && code.start < code.end)
        tp_ranges_insert_trimming(&table->sequences, code);
    else
        table->rows.count = reader->first_row;
    start_sequence(reader);
}

static void run_extended(struct reader *reader, struct tp_cursor operation)
{
    unsigned opcode = tp_u8(&operation);

    if (opcode == DW_LNE_end_sequence)
        end_sequence(reader);
    else if (opcode == DW_LNE_set_address)
        reader->registers.address = tp_uint(&operation, TP_MIN(operation.left, sizeof(uint64_t)));
}

static void advance(struct reader *reader, uint64_t instructions)
{
    reader->registers.address += instructions * reader->instruction_size;
}

static void run_standard(struct reader *reader, struct tp_cursor *program, unsigned opcode)
{
    switch (opcode) {
    case EXTENDED_OPCODE:
        run_extended(reader, tp_take_cursor(program, tp_uleb(program)));
        break;
    case DW_LNS_copy:
        emit_row(reader);
        break;
    case DW_LNS_advance_pc:
        advance(reader, tp_uleb(program));
        break;
    case DW_LNS_advance_line:
        reader->registers.line += (uint32_t)tp_sleb(program);
        break;
    case DW_LNS_set_file:
        reader->registers.file = tp_uleb(program);
        break;
    case DW_LNS_const_add_pc:
        advance(reader, (LAST_OPCODE - reader->opcode_base) / reader->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        reader->registers.address += tp_u16(program);
        break;
    default:
        for (unsigned i = 0; i < reader->operand_counts[opcode - 1]; i++)
            tp_uleb(program);
    }
}

static void run_special(struct reader *reader, unsigned opcode)
{
    unsigned steps = opcode - reader->opcode_base;

    advance(reader, steps / reader->line_range);
    reader->registers.line += reader->line_base + steps % reader->line_range;
    emit_row(reader);
}

void tp_line_table_read(struct tp_line_table *table, const struct tp_line_sections *sections,
                        uint64_t offset)
{
    struct reader reader = {.table = table, .sections = sections};
    struct tp_cursor program = read_header(&reader, tp_cursor_from(sections->lines, offset));

    start_sequence(&reader);
    while (program.left > 0 && !program.overrun) {
        unsigned opcode = tp_u8(&program);

        if (opcode >= reader.opcode_base)
            run_special(&reader, opcode);
        else
            run_standard(&reader, &program, opcode);
    }
    free(reader.folders.items);
}

const struct tp_line_row *tp_line_row_at(const struct tp_line_table *table, uint64_t address)
{
    const struct tp_interval *sequence = tp_ranges_find(&table->sequences, address);

    if (sequence == NULL)
        return NULL;

    const struct tp_line_row *row = &table->rows.items[sequence->value >> 32];

    for (size_t count = (uint32_t)sequence->value; count > 1; count -= count / 2) {
        if (row[count / 2].address <= address)
            row += count / 2;
    }
    return row;
}

void tp_line_table_deinit(struct tp_line_table *table)
{
    free(table->files.items);
    free(table->rows.items);
    tp_ranges_deinit(&table->sequences);
}
