#include "binary/kallsyms.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/lines.h"
#include "base/text.h"

#define BLANKS " \t\n"

/* Without this limit, the last symbol before a gap would cover the whole gap. */
#define LARGEST_FUNCTION (256 * TP_KIB)

/* A search copies one block of the text and a margin of a few lines on each side of it. */
enum { BLOCK_SIZE = 2048, MARGIN = 256 };

/* Ends the next word with a NUL and returns it; it is "" at the end of the line. */
static char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS);

    *rest = word + strcspn(word, BLANKS);
    if (**rest != '\0')
        *(*rest)++ = '\0';
    return word;
}

/* The kernel gives some code a second name, for 32-bit system calls or for its early boot. */
static bool is_second_name(const char *name)
{
    return tp_starts_with(name, "__ia32_") || tp_starts_with(name, "__pi_");
}

static enum tp_binding binding_of(char type, const char *name)
{
    if (type == 'w' || type == 'W' || is_second_name(name))
        return TP_BINDING_WEAK;
    return type == 'T' ? TP_BINDING_GLOBAL : TP_BINDING_LOCAL;
}

static bool add_line(struct tp_symbol_table *table, struct tp_arena *names, char *line)
{
    const char *address = take_word(&line);
    const char *type = take_word(&line);
    const char *name = take_word(&line);
    struct tp_table_symbol symbol = {.size = LARGEST_FUNCTION, .open_ended = true};

    if (address[0] == '\0' || tp_equal(address, "(null)"))
        return true; /* a blank line, or how old kernels hide an address */
    if (!tp_parse_u64(address, 16, &symbol.start) || strlen(type) != 1 || name[0] == '\0')
        return false;
    if (symbol.start != 0 && strchr("tTwW", type[0]) != NULL && name[0] != '$') {
        symbol.name = tp_arena_strdup(names, name);
        symbol.binding = binding_of(type[0], name);
        TP_PUSH(&table->symbols, symbol);
    }
    return true;
}

bool tp_kallsyms_read(struct tp_kallsyms *kallsyms, struct tp_source *source, struct tp_error *err)
{
    struct tp_lines lines = {.source = source};
    bool ok = true;
    char *line;

    while (ok && (line = tp_next_line(&lines, err)) != NULL) {
        if (!add_line(&kallsyms->table, &kallsyms->table.names, line))
            ok = tp_fail_on_line(&lines, err, "expected ADDRESS TYPE NAME, as in /proc/kallsyms");
    }
    ok = ok && !lines.failed && tp_source_finish(source, NULL, err);
    tp_lines_deinit(&lines);
    if (ok && kallsyms->table.symbols.count == 0)
        return tp_fail_in(err, tp_source_name(source),
                          "no function has an address; copy /proc/kallsyms as root, with cat");
    return ok;
}

/* Searching the text without parsing all of it. A position is an offset in the text. */

static size_t start_of_line(struct tp_cursor text, size_t position)
{
    while (position > 0 && text.next[position - 1] != '\n')
        position--;
    return position;
}

/* The line that starts at `position`, with its newline. */
static struct tp_cursor line_at(struct tp_cursor text, size_t position)
{
    const uint8_t *start = text.next + position;
    const uint8_t *newline = memchr(start, '\n', text.left - position);

    return tp_cursor_over(start,
                          newline != NULL ? (size_t)(newline + 1 - start) : text.left - position);
}

/* The line does not end in a NUL, as strtoull() would need. */
static uint64_t address_on(struct tp_cursor line)
{
    uint64_t address = 0;

    for (uint8_t digit = tp_u8(&line); isxdigit(digit); digit = tp_u8(&line))
        address = address << 4 | (isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
    return address;
}

/* Returns the position after the last line of the image whose address is at most `address`. */
static size_t end_of_lines_up_to(struct tp_cursor text, uint64_t address)
{
    size_t low = 0;
    size_t high = text.left;

    while (low < high) {
        size_t middle = start_of_line(text, low + (high - low) / 2);
        struct tp_cursor line = line_at(text, middle);

        if (address_on(line) <= address && memchr(line.next, '\t', line.left) == NULL)
            low = middle + line.left;
        else
            high = middle;
    }
    return low;
}

static uint64_t address_before(struct tp_cursor text, size_t position)
{
    return position > 0 ? address_on(line_at(text, start_of_line(text, position - 1))) : 0;
}

static void add_lines(struct tp_symbol_table *table, struct tp_arena *names, struct tp_cursor text)
{
    struct tp_buffer copy = {0};

    while (text.left > 0) {
        struct tp_cursor line = line_at(text, 0);

        copy.size = 0;
        tp_append(&copy, line.next, line.left);
        add_line(table, names, tp_buffer_string(&copy));
        tp_skip(&text, line.left);
    }
    tp_buffer_deinit(&copy);
}

bool tp_kallsyms_borrow(struct tp_kallsyms *kallsyms, struct tp_cursor text)
{
    kallsyms->image_lines = tp_take_cursor(&text, end_of_lines_up_to(text, UINT64_MAX));
    kallsyms->module_lines = text;
    TP_EXTEND(&kallsyms->block_addresses, kallsyms->image_lines.left / BLOCK_SIZE);

    bool has_addresses = address_before(kallsyms->image_lines, kallsyms->image_lines.left) != 0;

    tp_release_mapped(&kallsyms->file, kallsyms->image_lines);
    return has_addresses;
}

static struct tp_table_symbol covering_in(struct tp_symbol_table *table, uint64_t address)
{
    const struct tp_table_symbol *symbol = tp_symbol_covering(table, address);

    return symbol != NULL ? *symbol : (struct tp_table_symbol){0};
}

/* Copies a part of the image's text to `copy`, and returns the whole lines in it. */
static struct tp_cursor copy_lines(const struct tp_kallsyms *kallsyms, size_t position, size_t size,
                                   struct tp_buffer *copy)
{
    struct tp_cursor part = tp_cursor_from(kallsyms->image_lines, position);

    part.left = TP_MIN(part.left, size);
    copy->size = 0;
    tp_copy_mapped(&kallsyms->file, tp_buffer_extend(copy, part.left), part);

    struct tp_cursor lines = tp_cursor_over(copy->bytes, copy->size);

    if (position > 0)
        tp_skip(&lines, line_at(lines, 0).left);
    lines.left = start_of_line(lines, lines.left);
    return lines;
}

/* Returns how many blocks start with a line whose address is at most `address`. */
static size_t blocks_up_to(struct tp_kallsyms *kallsyms, uint64_t address, struct tp_buffer *copy)
{
    size_t low = 0;
    size_t high = kallsyms->block_addresses.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t *first = &kallsyms->block_addresses.items[middle];

        if (*first == 0)
            *first = address_on(copy_lines(kallsyms, middle * BLOCK_SIZE, MARGIN, copy));
        if (*first <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns lines that include all names of the code at `address`, and the line after them. Where
 * the copy may not reach so far, that is the whole text. */
static struct tp_cursor lines_around(struct tp_kallsyms *kallsyms, uint64_t address,
                                     struct tp_buffer *copy)
{
    size_t blocks = blocks_up_to(kallsyms, address, copy);
    size_t position = blocks > 1 ? (blocks - 1) * BLOCK_SIZE - MARGIN : 0;
    struct tp_cursor lines = copy_lines(kallsyms, position, BLOCK_SIZE + 2 * MARGIN, copy);
    size_t end = end_of_lines_up_to(lines, address);
    bool may_be_cut = end == lines.left || address_on(lines) >= address_before(lines, end);

    return may_be_cut ? kallsyms->image_lines : lines;
}

/* Also sets *span to the addresses between the lines around `address`. */
static struct tp_table_symbol search_image_lines(struct tp_kallsyms *kallsyms, uint64_t address,
                                                 struct tp_interval *span)
{
    struct tp_buffer copy = {0};
    struct tp_cursor text = lines_around(kallsyms, address, &copy);
    size_t end = end_of_lines_up_to(text, address);
    uint64_t start = address_before(text, end);
    struct tp_symbol_table aliases = {0};
    size_t first = end;

    while (start != 0 && address_before(text, first) == start)
        first = start_of_line(text, first - 1);
    add_lines(&aliases, &kallsyms->table.names, tp_cursor_over(text.next + first, end - first));

    struct tp_table_symbol symbol = covering_in(&aliases, address);

    tp_symbol_table_deinit(&aliases);
    span->start = start;
    span->end = end < text.left ? address_on(line_at(text, end)) : address;
    tp_buffer_deinit(&copy);
    return symbol;
}

/* Most addresses are in a function that was found before. */
static struct tp_table_symbol covering_in_image_lines(struct tp_kallsyms *kallsyms,
                                                      uint64_t address)
{
    const struct tp_interval *known = tp_ranges_find(&kallsyms->found_spans, address);

    if (known != NULL)
        return kallsyms->found.items[known->value];

    struct tp_interval span = {.value = kallsyms->found.count};
    struct tp_table_symbol symbol = search_image_lines(kallsyms, address, &span);

    if (symbol.name != NULL && span.end - span.start <= symbol.size) {
        TP_PUSH(&kallsyms->found, symbol);
        tp_ranges_insert_trimming(&kallsyms->found_spans, span);
    }
    return symbol;
}

struct tp_table_symbol tp_kallsyms_covering(struct tp_kallsyms *kallsyms, uint64_t address)
{
    if (kallsyms->image_lines.left > 0) {
        struct tp_table_symbol symbol = covering_in_image_lines(kallsyms, address);

        if (symbol.name != NULL)
            return symbol;
    }
    add_lines(&kallsyms->table, &kallsyms->table.names, kallsyms->module_lines);
    kallsyms->module_lines.left = 0;
    return covering_in(&kallsyms->table, address);
}

uint64_t tp_kallsyms_address_of(const struct tp_kallsyms *kallsyms, const char *name)
{
    char *ending = tp_format(" %s\n", name);
    size_t size = strlen(ending);
    uint64_t address = 0;

    for (struct tp_cursor text = kallsyms->image_lines; text.left > 0 && address == 0;) {
        struct tp_cursor line = tp_take_cursor(&text, line_at(text, 0).left);

        if (line.left > size && memcmp(line.next + line.left - size, ending, size) == 0)
            address = address_on(line);
    }
    free(ending);
    return address != 0 ? address : tp_symbol_address(&kallsyms->table, name);
}

void tp_kallsyms_deinit(struct tp_kallsyms *kallsyms)
{
    tp_symbol_table_deinit(&kallsyms->table);
    tp_ranges_deinit(&kallsyms->found_spans);
    free(kallsyms->found.items);
    free(kallsyms->block_addresses.items);
    tp_unmap_file(kallsyms->file);
    tp_source_close(kallsyms->source);
}
