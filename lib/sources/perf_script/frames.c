#include "sources/perf_script/frames.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "model/mapping_name.h"
#include "model/names.h"
#include "sources/common/trace_text.h"
#include "sources/perf_script/header.h"

#define INLINED " (inlined)"
#define HEX_DIGITS "0123456789abcdefABCDEF"

/* What a frame's line says, or a source line. */
struct tp_script_line {
    uint64_t address;
    const char *name;   /* the symbol, or the source file; "" if unknown */
    const char *binary; /* NULL if unknown */
    uint32_t number;    /* of a source line */
    uint32_t location;  /* its id in `locations` when it has no source line or inlines; else 0 */
    bool is_inlined;
    bool is_source;
};

/* Ids in `texts`. It is hashed as bytes. */
struct tp_script_entry {
    uint32_t frame;
    uint32_t source;      /* 0 if none */
    uint32_t binary_line; /* the line that gives its binary, if it is inlined; or 0 */
};

static struct tp_script_line *line_at(const struct tp_script_frames *frames, uint32_t id)
{
    return &frames->lines.items[id - 1];
}

static char *copy_of(struct tp_script_frames *frames, const char *text, size_t size)
{
    frames->scratch.size = 0;
    tp_append(&frames->scratch, text, size);
    return tp_trim(tp_buffer_string(&frames->scratch));
}

static uint32_t add_line(struct tp_script_frames *frames, const char *text, size_t size,
                         struct tp_script_line line)
{
    TP_PUSH(&frames->lines, line);
    return tp_intern(&frames->texts, text, size);
}

/* Reading lines */

static void cut_offset(char *text)
{
    char *plus = strrchr(text, '+');

    if (plus != NULL && plus[1] == '0' && tolower((unsigned char)plus[2]) == 'x' &&
        plus[3 + strspn(plus + 3, HEX_DIGITS)] == '\0')
        *plus = '\0';
}

/* Returns the bracket that opens `(BINARY)`, or NULL. Symbols and paths hold brackets too. */
static const char *find_binary(const char *text)
{
    const char *path = NULL;
    const char *last = NULL;

    for (const char *open = strchr(text, '('); open != NULL; open = strchr(open + 1, '(')) {
        if (open == text || !tp_is_blank(open[-1]) || tp_starts_with(open, "(deleted)"))
            continue;
        last = open;
        if (open[1] == '/' || open[1] == '[')
            path = open;
    }
    if (path != NULL)
        return strchr(path, ')') != NULL ? path : NULL;
    if (last == NULL || !tp_ends_with(last, ")"))
        return NULL;

    /* A file name without a path must not be confused with a list of parameters. */
    bool is_name = strpbrk(last + 1, "*&<,") == NULL && strpbrk(last, "./") != NULL;

    return is_name || tp_equal(last, "(inlined)") || tp_equal(last, "(unknown)") ||
                   tp_equal(last, "()")
               ? last
               : NULL;
}

static void read_binary(struct tp_script_frames *frames, struct tp_script_line *line, char *binary)
{
    cut_offset(binary);
    frames->has_binaries = true;
    line->is_inlined = tp_equal(binary, "inlined");
    if (!line->is_inlined && binary[0] != '\0' && !tp_equal(binary, TP_UNKNOWN_NAME) &&
        !tp_equal(binary, "unknown"))
        line->binary = tp_intern_string(&frames->strings, binary);
}

static void read_symbol(struct tp_script_frames *frames, struct tp_script_line *line, char *symbol,
                        bool has_binary)
{
    char address[sizeof "0xffffffffffffffff"];

    if (!has_binary && symbol[0] == '\0') {
        snprintf(address, sizeof address, "0x%" PRIx64, line->address);
        symbol = address;
    }
    cut_offset(symbol);
    if (tp_equal(symbol, TP_UNKNOWN_NAME) || tp_equal(symbol, "unknown"))
        symbol[0] = '\0';

    /* A symbol's version, as in `read@@GLIBC_2.2.5`, is no part of the function's name. */
    char *version = strchr(symbol, '@');

    if (version != NULL && version > symbol &&
        (version[1] == '@' || isupper((unsigned char)version[1])) && strchr(version, '_') != NULL &&
        version[strspn(version, "@ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")] == '\0')
        *version = '\0';
    line->name = tp_intern_string(&frames->strings, symbol);
}

bool tp_add_known_script_frame(struct tp_script_frames *frames, const void *text, size_t size)
{
    uint32_t id = tp_intern_find(&frames->texts, text, size);

    if (id == 0 || line_at(frames, id)->is_source)
        return false;
    TP_PUSH(&frames->chain, (struct tp_script_entry){.frame = id});
    return true;
}

static bool is_next_line(struct tp_interned line, const struct tp_cursor *text)
{
    return line.size < text->left && text->next[line.size] == '\n' &&
           memcmp(line.bytes, text->next, line.size) == 0;
}

/* Returns the id of the text's first line, or 0. */
static uint32_t find_line(const struct tp_script_frames *frames, const struct tp_cursor *text,
                          uint32_t guess)
{
    if (guess != 0 && is_next_line(frames->texts.keys.items[guess - 1], text))
        return guess;

    const uint8_t *end = memchr(text->next, '\n', text->left);

    return end != NULL ? tp_intern_find(&frames->texts, text->next, (size_t)(end - text->next)) : 0;
}

size_t tp_take_known_script_frames(struct tp_script_frames *frames, struct tp_cursor *text)
{
    uint64_t latest_two = 0;
    size_t count = 0;

    for (; text->left > 0 && text->next[0] == '\t'; count++) {
        if (frames->guesses.count == 0)
            TP_EXTEND(&frames->guesses, TP_SCRIPT_GUESSES);

        uint32_t *guess = &frames->guesses.items[tp_hash_u64(latest_two) % TP_SCRIPT_GUESSES];
        uint32_t id = *guess = find_line(frames, text, *guess);

        if (id == 0)
            break;
        TP_PUSH(&frames->chain, (struct tp_script_entry){.frame = id});
        tp_skip(text, frames->texts.keys.items[id - 1].size + 1);
        latest_two = tp_pair((uint32_t)latest_two, id);
    }
    return count;
}

bool tp_add_script_frame(struct tp_script_frames *frames, const char *text)
{
    struct tp_script_line line = {0};
    const char *symbol = text + tp_count_blanks(text);
    size_t digits = tp_scan_script_address(symbol, &line.address);

    if (digits == 0)
        return false;
    symbol += digits;

    /* Registers and branches can follow the binary, and would make every line a new one. */
    const char *binary = find_binary(symbol);
    const char *end = binary != NULL ? strrchr(binary, ')') + 1 : symbol + strlen(symbol);
    size_t size = (size_t)(end - text);

    if (tp_intern_find(&frames->texts, text, size) == 0) {
        if (binary != NULL) {
            read_binary(frames, &line, copy_of(frames, binary + 1, (size_t)(end - binary) - 2));
            end = binary;
        }
        read_symbol(frames, &line, copy_of(frames, symbol, (size_t)(end - symbol)), binary != NULL);
        add_line(frames, text, size, line);
    }
    return tp_add_known_script_frame(frames, text, size);
}

/* Where perf knows no line, it prints `??:0`, `:0` or `BINARY[ADDRESS]`. */
static bool parse_source_line(struct tp_script_frames *frames, const char *text,
                              struct tp_script_line *line)
{
    char *file = copy_of(frames, text, strlen(text));
    uint64_t number = 0;

    *line = (struct tp_script_line){.is_source = true, .is_inlined = tp_ends_with(file, INLINED)};
    if (line->is_inlined)
        file[strlen(file) - strlen(INLINED)] = '\0';

    char *colon = strrchr(file, ':');
    char *bracket = strrchr(file, '[');

    if (colon != NULL && tp_parse_u64(colon + 1, 10, &number))
        *colon = '\0';
    else if (bracket == NULL || !tp_equal(bracket + 1 + strspn(bracket + 1, HEX_DIGITS), "]"))
        return false;
    line->number = number <= UINT32_MAX ? (uint32_t)number : 0;
    line->name = tp_intern_string(&frames->strings, line->number != 0 ? file : "");
    return true;
}

bool tp_add_script_source_line(struct tp_script_frames *frames, const char *text)
{
    if (frames->chain.count == 0 || TP_LAST(&frames->chain).source != 0 ||
        !tp_starts_with(text, "  ") || tp_is_blank(text[2]))
        return false;

    uint32_t id = tp_intern_find(&frames->texts, text, strlen(text));
    struct tp_script_line line;

    if (id == 0 && parse_source_line(frames, text, &line))
        id = add_line(frames, text, strlen(text), line);
    if (id == 0 || !line_at(frames, id)->is_source)
        return false;
    TP_LAST(&frames->chain).source = id;
    return true;
}

/* Writing frames */

static enum tp_frame_type type_of(const struct tp_script_line *line, const char *binary)
{
    const char *file = tp_base_name(binary);

    /* A stack that perf could not unwind ends in all ones, with no name. */
    bool is_high = line->address > INT64_MAX && (binary[0] != '\0' || line->name[0] != '\0');

    if (tp_starts_with(binary, "[kernel") || tp_ends_with(file, ".ko") ||
        (is_high && !tp_equal(binary, "[vsyscall]")))
        return TP_FRAME_KERNEL;
    if (tp_perf_map_pid(binary) != 0 || tp_starts_with(file, "jitted-") ||
        tp_starts_with(binary, "[JIT "))
        return TP_FRAME_JIT;
    return tp_holds_managed_code(binary) ? TP_FRAME_MANAGED : TP_FRAME_NATIVE;
}

/* Code with no symbol is named after its binary, in brackets. */
static const char *name_of(struct tp_script_frames *frames, const struct tp_script_line *line,
                           const char *binary)
{
    if (line->name[0] != '\0')
        return line->name;
    if (binary[0] == '\0')
        return TP_UNKNOWN_NAME;
    if (binary[0] == '[')
        return binary;

    const char *file = tp_base_name(binary);

    frames->scratch.size = 0;
    tp_append_format(&frames->scratch, "[%.*s]", (int)tp_mapped_path_size(file), file);
    return tp_intern_string(&frames->strings, tp_buffer_string(&frames->scratch));
}

static const struct tp_script_line *source_of(const struct tp_script_frames *frames,
                                              struct tp_script_entry entry)
{
    static const struct tp_script_line unknown = {.name = ""};

    return entry.source != 0 ? line_at(frames, entry.source) : &unknown;
}

static void name_jit_code(struct tp_script_frames *frames, struct tp_frame *frame)
{
    struct tp_code_change code = {
        .name = frame->name, .tier = "", .file = frame->file, .line = frame->line};

    tp_name_code(&frames->jit_names, &code, false);
    frame->name = code.name;
    frame->tier = code.tier;
    frame->file = code.file;
    frame->line = code.line;
}

/* `entries` has `inlines` inlined functions, innermost first, and then the one that holds them. */
static struct tp_named_frame write_location(struct tp_script_frames *frames,
                                            const struct tp_script_entry *entries, size_t inlines)
{
    struct tp_script_entry outer = entries[inlines];
    const struct tp_script_line *line = line_at(frames, outer.frame);
    const char *known =
        outer.binary_line != 0 ? line_at(frames, outer.binary_line)->binary : line->binary;
    const char *binary = known != NULL ? known : "";
    const char **names = tp_alloc(inlines + 1, sizeof *names);
    const char **files = tp_alloc(inlines + 1, sizeof *files);
    uint64_t *numbers = tp_alloc(inlines + 1, sizeof *numbers);
    struct tp_frame frame = {.name = name_of(frames, line, binary),
                             .type = type_of(line, binary),
                             .file = source_of(frames, outer)->name,
                             .line = source_of(frames, outer)->number,
                             .inline_names = {names, inlines},
                             .inline_files = {files, inlines},
                             .inline_lines = {numbers, inlines}};
    struct tp_named_frame location = {line->address, .in_kernel = frame.type == TP_FRAME_KERNEL};
    struct tp_mapping mapping = {.name = binary,
                                 .type = location.in_kernel ? TP_MAPPING_KERNEL : TP_MAPPING_USER};

    for (size_t i = 0; i < inlines; i++) {
        struct tp_script_entry inner = entries[inlines - 1 - i];

        names[i] = name_of(frames, line_at(frames, inner.frame), binary);
        files[i] = source_of(frames, inner)->name;
        numbers[i] = source_of(frames, inner)->number;
    }
    if (frame.type == TP_FRAME_JIT)
        name_jit_code(frames, &frame);
    if (known != NULL)
        frame.mapping = tp_intern_mapping(frames->out, &mapping);
    location.row = tp_intern_frame(frames->out, &frame);
    free(names);
    free(files);
    free(numbers);
    return location;
}

static uint32_t location_id(struct tp_script_frames *frames, const struct tp_script_entry *entries,
                            size_t inlines)
{
    uint32_t id = tp_intern(&frames->location_keys, entries, (inlines + 1) * sizeof *entries);

    if (id > frames->locations.count)
        TP_PUSH(&frames->locations, write_location(frames, entries, inlines));
    return id;
}

static bool is_inlined(const struct tp_script_frames *frames, struct tp_script_entry entry)
{
    return line_at(frames, entry.frame)->is_inlined || source_of(frames, entry)->is_inlined;
}

static bool has_address(const struct tp_script_frames *frames, size_t index, uint64_t address)
{
    return index < frames->chain.count &&
           line_at(frames, frames->chain.items[index].frame)->address == address;
}

/* Where frame pointers lead nowhere, the kernel can fill the rest of a chain with zeros. */
static bool is_padding(const struct tp_script_line *line)
{
    return line->address == 0 && line->name[0] == '\0' && line->binary == NULL;
}

void tp_end_script_chain(struct tp_script_frames *frames)
{
    struct tp_script_entry *chain = frames->chain.items;

    while (frames->chain.count > 1 && is_padding(line_at(frames, TP_LAST(&frames->chain).frame)))
        frames->chain.count--;
    frames->stack.count = 0;
    for (size_t i = 0; i < frames->chain.count; i++) {
        struct tp_script_line *line = line_at(frames, chain[i].frame);
        size_t first = i;

        if (chain[i].source == 0 && !line->is_inlined) {
            if (line->location == 0)
                line->location = location_id(frames, &chain[i], 0);
            TP_PUSH(&frames->stack, line->location - 1);
            continue;
        }
        while (is_inlined(frames, chain[i]) && has_address(frames, i + 1, line->address))
            i++;

        /* perf prints the binary on the line whose name matches the ELF symbol, which is not always
         * the outermost. */
        if (is_inlined(frames, chain[i]) && has_address(frames, first - 1, line->address))
            chain[i].binary_line = chain[first - 1].frame;
        TP_PUSH(&frames->stack, location_id(frames, &chain[first], i - first) - 1);
    }
    frames->chain.count = 0;
}

void tp_script_frames_deinit(struct tp_script_frames *frames)
{
    tp_interner_deinit(&frames->texts);
    tp_interner_deinit(&frames->strings);
    free(frames->lines.items);
    free(frames->chain.items);
    free(frames->guesses.items);
    tp_interner_deinit(&frames->location_keys);
    free(frames->locations.items);
    free(frames->stack.items);
    tp_buffer_deinit(&frames->scratch);
    tp_jit_names_deinit(&frames->jit_names);
}
