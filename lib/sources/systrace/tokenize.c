#include "sources/systrace/tokenize.h"

#include <inttypes.h>

#include "base/decompress.h"
#include "base/lines.h"
#include "base/text.h"
#include "catalog/entries.h"
#include "catalog/recognise.h"
#include "sources/common/trace_text.h"
#include "sources/systrace/events.h"

#define UNPACKED_PIECE_BYTES (256 * TP_KIB)

static const struct tp_cause bad_line = {
    .name = "systrace_bad_line",
    .severity = TP_WARNING,
    .message = "{#line} {is|are} not in ftrace's format, and {was|were} skipped; {detail}.",
};

static const struct tp_cause unread_json = {
    .name = "systrace_unread_json",
    .severity = TP_NOTE,
    .message = "{#section} of the page {is|are} JSON, and {was|were} not read.",
};

/* Where the latest line was. */
enum part {
    START,
    PAGE,         /* HTML around the data */
    ELEMENT,      /* an element of data, before its first line */
    EVENTS,       /* ftrace's text */
    PROCESS_LIST, /* USER PID PPID VSZ RSS WCHAN PC S NAME ... */
    THREAD_LIST,  /* USER PID TID CMD */
};

struct reader {
    struct tp_lines lines;
    struct tp_losses *losses;
    struct tp_systrace_events events;
    enum part part;
    bool is_page;
    bool is_quoted; /* each line ends in \n\, as part of a JavaScript string */
};

static void count_cut(struct reader *reader)
{
    tp_lose_because(reader->losses, &tp_cut_input, 1, "in line %" PRIu64, reader->lines.number);
}

/* Cuts off and returns the next word, which is empty at the end. */
static char *next_word(char **text)
{
    char *word = *text + tp_count_blanks(*text);

    *text = word + strcspn(word, " \t");
    if (**text != '\0')
        *(*text)++ = '\0';
    return word;
}

static void read_ps_line(struct reader *reader, char *line)
{
    enum { COLUMNS_BEFORE_NAME = 5 }; /* from VSZ to S */
    struct tp_threads *threads = &reader->events.kit.threads;
    const char *user = next_word(&line);
    const char *first_id = next_word(&line);
    const char *second_id = next_word(&line);
    int32_t pid;
    int32_t tid;

    if (tp_equal(user, "USER"))
        reader->part = tp_equal(second_id, "TID") ? THREAD_LIST : PROCESS_LIST;
    if (tp_scan_id(first_id, &pid) == 0 || tp_scan_id(second_id, &tid) == 0)
        return;
    if (reader->part == THREAD_LIST) {
        tp_thread_track(threads, pid, tid);
        tp_set_comm(threads, tid, tp_trim(line));
        return;
    }
    for (int i = 0; i < COLUMNS_BEFORE_NAME; i++)
        next_word(&line);

    const char *name = next_word(&line);

    if (name[0] != '\0')
        tp_name_track(threads, tp_process_track(threads, pid), name);
}

static void read_event_line(struct reader *reader, char *line)
{
    if (tp_read_ftrace_line(&reader->events, line))
        return;
    if (reader->lines.terminated)
        tp_lose_because(reader->losses, &bad_line, 1, "the first is line %" PRIu64,
                        reader->lines.number);
    else if (!reader->is_page)
        count_cut(reader);
}

static void read_page_line(struct reader *reader, char *line)
{
    const char *text = tp_trim(line);

    reader->is_quoted = tp_equal(text, "var linuxPerfData = \"\\");
    if (reader->is_quoted || tp_starts_with(text, "<script class=\"trace-data\""))
        reader->part = ELEMENT;
}

/* Removes the HTML or JavaScript from a line of data. Returns whether the line ends the element. */
static bool unwrap(const struct reader *reader, char *line)
{
    if (!reader->is_quoted) {
        char *end = strstr(line, "</script>");

        if (end != NULL)
            *end = '\0';
        return end != NULL;
    }

    const char *endings[] = {"\\n\\", "\\n\";", "\";"};

    for (size_t i = 0; i < TP_COUNT_OF(endings); i++) {
        if (tp_ends_with(line, endings[i])) {
            line[strlen(line) - strlen(endings[i])] = '\0';
            return i > 0;
        }
    }
    return false;
}

static enum part part_begun_by(struct reader *reader, const char *text)
{
    if (text[0] == '\0')
        return ELEMENT;
    if (tp_starts_with(text, "PROCESS DUMP"))
        return PROCESS_LIST;
    if (text[0] == '{' || text[0] == '[') {
        tp_lose(reader->losses, &unread_json, 1);
        return PAGE;
    }
    return tp_starts_with(text, "CGROUP DUMP") ? PAGE : EVENTS;
}

static void read_line(struct reader *reader, char *line)
{
    const char *text = line + tp_count_blanks(line);

    if (reader->part == START && text[0] != '\0') {
        reader->is_page = tp_starts_with(text, "<!") || tp_starts_with(text, "<html");
        reader->part = reader->is_page ? PAGE : EVENTS;
    }
    if (reader->part == PAGE) {
        read_page_line(reader, line);
        return;
    }

    bool is_last = reader->is_page && unwrap(reader, line);

    if (reader->part == ELEMENT)
        reader->part = part_begun_by(reader, text);
    if (reader->part == EVENTS)
        read_event_line(reader, line);
    else if (reader->part == PROCESS_LIST || reader->part == THREAD_LIST)
        read_ps_line(reader, line);
    if (is_last)
        reader->part = PAGE;
}

/* atrace -z */

static bool starts_like_zlib(struct tp_cursor bytes)
{
    enum { DEFLATE_WITH_FULL_WINDOW = 0x78, CHECKSUM_DIVISOR = 31 };
    uint64_t header = tp_uint_big_endian(&bytes, 2);

    return header >> 8 == DEFLATE_WITH_FULL_WINDOW && header % CHECKSUM_DIVISOR == 0;
}

/* Reads the first `size` bytes of the text as lines, and keeps the rest for later. */
static bool read_unpacked(struct reader *reader, struct tp_buffer *text, size_t size,
                          struct tp_error *err)
{
    struct tp_source *file = reader->lines.source;

    reader->lines.source = tp_source_from_memory(text->bytes, size, SIZE_MAX);
    for (char *line; (line = tp_next_line(&reader->lines, err)) != NULL;)
        read_line(reader, line);
    tp_source_close(reader->lines.source);
    reader->lines.source = file;
    text->size -= size;
    memmove(text->bytes, text->bytes + size, text->size);
    return !reader->lines.failed;
}

/* Returns the size of the whole lines in `text`. An unfinished line that is past the limit on
 * length is included, so that reading it fails. */
static size_t size_of_lines(const struct tp_buffer *text, size_t new_bytes)
{
    for (size_t size = text->size; size > text->size - new_bytes; size--) {
        if (text->bytes[size - 1] == '\n')
            return size;
    }
    return text->size > TP_MAX_LINE_BYTES ? text->size : 0;
}

static bool read_packed(struct reader *reader, struct tp_error *err)
{
    struct tp_source *file = reader->lines.source;
    struct tp_decompressor *zlib = tp_decompressor_create(TP_CODEC_DEFLATE);
    struct tp_buffer text = {0};
    bool ok = true;

    for (bool goes_on = true; ok && goes_on;) {
        struct tp_cursor packed = tp_source_peek(file, 1);
        size_t packed_size = packed.left;
        uint8_t *piece = tp_buffer_extend(&text, UNPACKED_PIECE_BYTES);
        size_t size = tp_decompress(zlib, &packed, piece, UNPACKED_PIECE_BYTES);

        text.size -= UNPACKED_PIECE_BYTES - size;
        tp_source_skip(file, packed_size - packed.left);
        ok = read_unpacked(reader, &text, size_of_lines(&text, size), err);
        goes_on = size > 0 || (packed.left < packed_size && tp_decompressor_damage(zlib) == NULL);
    }
    if (ok && tp_decompressor_was_complete(zlib))
        ok = read_unpacked(reader, &text, text.size, err);
    else
        count_cut(reader);
    tp_decompressor_destroy(zlib);
    tp_buffer_deinit(&text);
    return ok;
}

static bool read_lines(struct reader *reader, struct tp_error *err)
{
    for (char *line; (line = tp_next_line(&reader->lines, err)) != NULL;) {
        bool is_progress = !reader->is_page && (tp_starts_with(line, "capturing trace") ||
                                                tp_starts_with(line, "TRACE:") ||
                                                tp_equal(line + tp_count_blanks(line), "done"));

        if (!is_progress)
            read_line(reader, line);
        else if (starts_like_zlib(tp_source_peek(reader->lines.source, 2)))
            return read_packed(reader, err);
        reader->lines.keeps_returns = reader->is_page; /* the viewer's code may contain CRs */
    }
    if (reader->is_page && reader->part != PAGE)
        count_cut(reader);
    return !reader->lines.failed;
}

static bool write_events(struct reader *reader, struct tp_input *input, struct tp_error *err)
{
    struct tp_kit *kit = &reader->events.kit;

    tp_loss_out_of(reader->losses, &bad_line, reader->lines.number);
    if (!tp_kit_end_input(kit, err))
        return false;
    if (kit->timeline.count == 0)
        return tp_kit_fail_as_empty(kit, "this trace has no markers, scheduler events or counters",
                                    err);
    tp_finish_systrace_events(&reader->events);

    struct tp_header header = {.source = "systrace", .clock = "ftrace", .order = TP_ORDER_GLOBAL};

    return tp_kit_write(kit, NULL, NULL, tp_input_begin(input, header), err);
}

bool tp_systrace_tokenize(struct tp_input *input, struct tp_error *err)
{
    if (!tp_expect_format(input->source, &tp_systrace_format, err))
        return false;

    struct reader reader = {.lines = {.source = input->source}, .losses = &input->losses};

    tp_kit_init(&reader.events.kit, TP_TEXT_SORTER_MEMORY, &input->losses);

    bool ok = read_lines(&reader, err) && write_events(&reader, input, err);

    tp_systrace_events_deinit(&reader.events);
    tp_lines_deinit(&reader.lines);
    return ok;
}
