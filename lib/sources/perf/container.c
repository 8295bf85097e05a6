#include "sources/perf/container.h"

#include <inttypes.h>

#include "base/limits.h"

enum { MAGIC_SIZE = 8, ATTR_SIZE_OFFSET = 16, BITS_PER_BYTE = 8 };

static const struct tp_cause damaged_feature = {
    .name = "perf_damaged_feature",
    .severity = TP_WARNING,
    .message = "{#feature section} of the header {is|are} damaged ({detail}), so names or build "
               "ids may be missing.",
};

struct section {
    uint64_t offset;
    uint64_t size;
};

struct file_header {
    uint8_t magic[MAGIC_SIZE];
    uint64_t size;
    uint64_t attr_entry_size;
    struct section attrs;
    struct section data;
    struct section event_types;
    uint8_t features[TP_PERF_FEATURE_COUNT / BITS_PER_BYTE];
};

_Static_assert(sizeof(struct file_header) == TP_PERF_FILE_HEADER_SIZE, "no padding");

static bool has_feature(const struct file_header *header, unsigned feature)
{
    return (header->features[feature / BITS_PER_BYTE] >> feature % BITS_PER_BYTE & 1) != 0;
}

static bool lies_in_file(const struct tp_source *source, struct section section)
{
    uint64_t file_size = tp_source_size(source);

    return section.offset <= file_size && section.size <= file_size - section.offset;
}

/* Returns as much of the section as the file has, in `buffer`. */
static struct tp_cursor load(struct tp_source *source, struct section section,
                             struct tp_buffer *buffer)
{
    uint64_t file_size = tp_source_size(source);
    size_t size = TP_MIN(section.size, file_size - TP_MIN(section.offset, file_size));

    buffer->size = 0;
    uint8_t *bytes = tp_buffer_extend(buffer, size);
    return tp_cursor_over(bytes, tp_source_read_at(source, section.offset, bytes, size));
}

static struct section take_section(struct tp_cursor *cursor)
{
    struct section section = {.offset = tp_u64(cursor)};

    section.size = tp_u64(cursor);
    return section;
}

static bool read_attrs(struct tp_perf_container *container, const struct file_header *header,
                       struct tp_error *err)
{
    struct tp_source *source = container->source;

    if (header->attr_entry_size < TP_PERF_MIN_ATTR_SIZE + TP_PERF_SECTION_SIZE ||
        header->attrs.size < header->attr_entry_size)
        return tp_fail_at(err, ATTR_SIZE_OFFSET, "the header describes no event");
    if (!lies_in_file(source, header->attrs))
        return tp_fail_at(err, tp_source_size(source), "the file ends before its list of events");

    struct tp_buffer entry_bytes = {0};
    struct tp_buffer id_bytes = {0};
    struct tp_cursor entries = load(source, header->attrs, &entry_bytes);
    uint64_t room_for_ids = tp_source_size(source); /* a sound file's lists do not overlap */
    bool fits = true;

    while (fits && entries.left >= header->attr_entry_size) {
        struct tp_cursor attr =
            tp_take_cursor(&entries, header->attr_entry_size - TP_PERF_SECTION_SIZE);
        struct section ids = take_section(&entries);

        ids.size = TP_MIN(ids.size, room_for_ids);
        room_for_ids -= ids.size;
        fits = tp_perf_add_attr(&container->recording.attrs, attr, load(source, ids, &id_bytes));
    }
    tp_buffer_deinit(&entry_bytes);
    tp_buffer_deinit(&id_bytes);
    return fits || tp_fail_at(err, header->attrs.offset, "more than the limit of %d events",
                              TP_MAX_PERF_EVENTS);
}

bool tp_perf_may_need_unwinding(struct tp_source *source)
{
    enum { SAMPLE_TYPE_OFFSET = 24, REACH = 64 * TP_KIB };
    struct tp_cursor bytes = tp_source_peek(source, REACH);
    struct file_header header;

    bytes.left = TP_MIN(bytes.left, REACH);
    if (bytes.left < sizeof header)
        return true;
    memcpy(&header, bytes.next, sizeof header);
    if (header.size != sizeof header || !tp_skip(&bytes, header.attrs.offset))
        return true;

    struct tp_cursor entries = tp_take_cursor(&bytes, header.attrs.size);
    do {
        struct tp_cursor attr = tp_take_cursor(&entries, header.attr_entry_size);

        tp_skip(&attr, SAMPLE_TYPE_OFFSET);
        if ((tp_u64(&attr) & (TP_PERF_HAS_REGS_USER | TP_PERF_HAS_STACK_USER)) != 0 || attr.overrun)
            return true;
    } while (entries.left > 0);
    return false;
}

static void read_features(struct tp_perf_container *container, const struct file_header *header,
                          struct tp_losses *losses)
{
    struct tp_source *source = container->source;
    struct section entry = {container->data_end, TP_PERF_SECTION_SIZE};
    struct tp_buffer bytes = {0};

    for (unsigned feature = 0; feature < TP_PERF_FEATURE_COUNT; feature++) {
        if (!has_feature(header, feature))
            continue;

        struct tp_cursor place = load(source, entry, &bytes);
        struct section section = take_section(&place);
        bool is_cut = place.overrun || !lies_in_file(source, section);

        entry.offset += entry.size;
        if (is_cut)
            tp_lose_because(losses, &tp_cut_input, 1,
                            "every sample is there, but build ids and names may be missing");
        if (feature == TP_PERF_FEATURE_INITIAL_RECORDS && !is_cut) {
            container->initial_start = section.offset;
            container->initial_end = section.offset + section.size;
        }
        if (tp_perf_wants_feature(feature) &&
            !tp_perf_read_feature(&container->recording, feature, load(source, section, &bytes)) &&
            !is_cut)
            tp_lose_because(losses, &damaged_feature, 1, "number %u at byte %" PRIu64, feature,
                            section.offset);
    }
    tp_buffer_deinit(&bytes);
}

static bool open_file(struct tp_perf_container *container, struct tp_losses *losses,
                      struct tp_error *err)
{
    struct tp_source *source = container->source;
    struct file_header header;

    if (!tp_source_make_seekable(source, err))
        return false;
    if (tp_source_read_at(source, 0, &header, sizeof header) < sizeof header)
        return tp_fail_at(err, tp_source_size(source), "the file ends inside its header");
    if (has_feature(&header, TP_PERF_FEATURE_DIRECTORY))
        return tp_fail(err, "perf record --threads keeps the samples in other files; join them "
                            "with perf inject -i FOLDER -o - >FILE");
    if (!read_attrs(container, &header, err))
        return false;

    container->has_branch_lists = has_feature(&header, TP_PERF_FEATURE_BRANCH_LISTS);
    container->data_start = header.data.offset;
    if (header.data.size == 0) {
        tp_lose_because(losses, &tp_cut_input, 1,
                        "the recorder was killed or is still running, so there are no build ids");
    } else if (lies_in_file(source, header.data)) {
        container->data_end = header.data.offset + header.data.size;
        read_features(container, &header, losses);
    } else {
        tp_lose_because(losses, &tp_cut_input, 1,
                        "it has %" PRIu64 " bytes; later samples and all build ids are missing",
                        tp_source_size(source));
    }
    return true;
}

bool tp_perf_open(struct tp_perf_container *container, struct tp_source *source,
                  struct tp_losses *losses, struct tp_error *err)
{
    struct tp_cursor start = tp_source_peek(source, TP_PERF_PIPE_HEADER_SIZE);

    container->source = source;
    container->data_end = UINT64_MAX;
    if (tp_next_is(&start, "2ELIFREP"))
        return tp_fail(err, "recordings from big-endian machines are not supported");
    if (!tp_next_is(&start, "PERFILE2"))
        return tp_fail(err, "version 1 of the perf.data format is not supported");
    tp_skip(&start, MAGIC_SIZE);
    if (tp_u64(&start) != TP_PERF_PIPE_HEADER_SIZE)
        return open_file(container, losses, err);

    container->is_pipe = true;
    container->data_start = TP_PERF_PIPE_HEADER_SIZE;
    return tp_source_skip(source, TP_PERF_PIPE_HEADER_SIZE);
}

bool tp_perf_skip_to_records(struct tp_perf_container *container, struct tp_source *source)
{
    static const uint8_t blank_attr[TP_PERF_MIN_ATTR_SIZE];
    struct tp_cursor start = tp_source_peek(source, sizeof(struct file_header));
    struct file_header header = {0};

    memcpy(&header, start.next, TP_MIN(start.left, sizeof header));
    container->source = source;
    container->is_pipe = header.size == TP_PERF_PIPE_HEADER_SIZE;
    container->data_start = container->is_pipe ? header.size : header.data.offset;
    container->data_end = UINT64_MAX;
    if (!tp_next_is(&start, "PERFILE2") || !tp_source_skip(source, container->data_start))
        return false;
    if (container->is_pipe)
        return true;

    /* A sample of no known event would not reach a handler. */
    container->has_branch_lists = has_feature(&header, TP_PERF_FEATURE_BRANCH_LISTS);
    return tp_perf_add_attr(&container->recording.attrs,
                            tp_cursor_over(blank_attr, sizeof blank_attr),
                            tp_cursor_over(blank_attr, 0));
}

void tp_perf_close(struct tp_perf_container *container)
{
    tp_perf_recording_deinit(&container->recording);
}
