#include "sources/etm/snapshot.h"

#include <inttypes.h>
#include <unistd.h>

#include "sources/etm/capture.h"
#include "sources/etm/configuration.h"

enum { READ_SIZE = 64 * TP_KIB, DSTREAM_BLOCK = 512, DSTREAM_PAYLOAD = 504 };

static const struct tp_cause undescribed = {
    .name = "etm_undescribed_device",
    .severity = TP_WARNING,
    .message = "{#trace source or core|trace sources or cores} {is|are} left out for lack of a "
               "device file, such as {detail}.",
};

static const struct tp_cause older_source = {
    .name = "etm_older_source",
    .severity = TP_WARNING,
    .message = "{#trace source} {is|are} left out because PTM and ETMv3 are not supported: "
               "{detail}.",
};

static const struct tp_cause other_source = {
    .name = "etm_other_source",
    .severity = TP_NOTE,
    .message = "{#trace source} {is|are} left out for not tracing instructions: {detail}.",
};

static const struct tp_cause missing_dump = {
    .name = "etm_missing_dump",
    .severity = TP_WARNING,
    .message = "{#memory dump} that the snapshot lists cannot be opened, such as {detail}. Trace"
               " through that memory is lost.",
};

struct snapshot {
    struct tp_input *input;
    struct tp_etm_folder folder;
    const char *refused;     /* the protocol of a source that was left out */
    const char *undescribed; /* the name of one that has no device file */
};

/* One buffer, while it is written. */
struct buffer {
    const char *section;
    const char *name;
    struct tp_etm_set set;
    TP_VEC(struct tp_etm_chunk) units;
    struct tp_interner dumps; /* those written so far, because cores list the same ones */
};

static bool write_dump(struct snapshot *snapshot, struct tp_etm_image image, uint64_t offset,
                       uint64_t length, struct tp_error *err)
{
    int fd = tp_etm_open_in(&snapshot->folder, image.name);
    uint8_t bytes[READ_SIZE];
    ssize_t size = 1;

    if (fd < 0) {
        tp_lose_because(&snapshot->input->losses, &missing_dump, 1, "%s", image.name);
        return true;
    }
    while (image.offset < length && size > 0) {
        size = pread(fd, bytes, TP_MIN(sizeof bytes, length - image.offset),
                     (off_t)(offset + image.offset));
        if (size > 0) {
            image.bytes = (struct tp_bytes){bytes, (size_t)size};
            tp_put_etm_image(snapshot->input->out, &image);
            tp_writer_flush(snapshot->input->out);
            image.offset += (uint64_t)size;
        }
    }

    bool ok = size >= 0 || tp_fail_errno(err, snapshot->folder.last_path, "cannot read");

    close(fd);
    return ok;
}

/* `section` holds the entries of one dump alone. */
static bool add_dump(struct snapshot *snapshot, struct buffer *buffer, const struct tp_ini *section,
                     struct tp_error *err)
{
    const char *name = section->items[0].section;
    const struct tp_ini_entry *address = tp_ini_find(section, name, "address");
    struct tp_etm_image image = {.set_id = buffer->set.id,
                                 .name = tp_ini_text(section, name, "file")};
    uint64_t offset = 0;
    uint64_t length = UINT64_MAX;

    if (address == NULL || image.name[0] == '\0')
        return tp_fail_in(err, section->path, "line %" PRIu64 ": [%s] needs a file and an address",
                          section->items[0].section_line, name);
    if (!tp_ini_number(section, address, &image.start, err) ||
        !tp_ini_number(section, tp_ini_find(section, name, "offset"), &offset, err) ||
        !tp_ini_number(section, tp_ini_find(section, name, "length"), &length, err))
        return false;

    const uint64_t key[] = {tp_intern(&buffer->dumps, image.name, strlen(image.name)), image.start,
                            offset, length};
    size_t known = buffer->dumps.keys.count;

    return tp_intern(&buffer->dumps, key, sizeof key) <= known ||
           write_dump(snapshot, image, offset, length, err);
}

static bool add_dumps(struct snapshot *snapshot, struct buffer *buffer, const struct tp_ini *core,
                      struct tp_error *err)
{
    for (size_t first = 0, end = 0; first < core->count; first = end) {
        while (end < core->count &&
               core->items[end].section_line == core->items[first].section_line)
            end++;

        struct tp_ini section = {.path = core->path,
                                 .losses = core->losses,
                                 .items = core->items + first,
                                 .count = end - first};

        if (tp_ini_starts_with(section.items[0].section, "dump") &&
            !add_dump(snapshot, buffer, &section, err))
            return false;
    }
    return true;
}

static bool is_supported(struct snapshot *snapshot, const struct tp_ini *source)
{
    const char *type = tp_ini_text(source, "device", "type");
    bool is_ptm = tp_ini_starts_with(type, "PTM") || tp_ini_starts_with(type, "PFT");
    bool is_older = is_ptm || tp_ini_starts_with(type, "ETM3");

    if (tp_ini_starts_with(type, "ETM4") || tp_ini_starts_with(type, "ETE"))
        return true;
    if (is_older)
        snapshot->refused = is_ptm ? "PTM" : "ETMv3";
    else if (snapshot->refused == NULL)
        snapshot->refused = type;
    tp_lose_because(&snapshot->input->losses, is_older ? &older_source : &other_source, 1,
                    "%s is %s", tp_ini_text(source, "device", "name"), type);
    return false;
}

static bool add_source(struct snapshot *snapshot, struct buffer *buffer, const char *name,
                       struct tp_error *err)
{
    struct tp_input *input = snapshot->input;
    const char *core_name = tp_etm_core_name_of(&snapshot->folder, name);
    const struct tp_ini *source = tp_etm_find_device(&snapshot->folder, "trace_source", name).file;
    struct tp_etm_device core = tp_etm_find_device(&snapshot->folder, "core", core_name);
    struct tp_etm_configuration unit = {.cpu = core.number};

    if (source == NULL) {
        tp_lose_because(&input->losses, &undescribed, 1, "%s", name);
        snapshot->undescribed = name;
    }
    if (source == NULL || !is_supported(snapshot, source))
        return true;
    if (core.file == NULL && core_name[0] != '\0')
        tp_lose_because(&input->losses, &undescribed, 1, "%s", core_name);
    if (!tp_etm_describe_unit(source, core.file, &unit, err))
        return false;
    for (size_t i = 0; i < buffer->units.count; i++)
        if (buffer->units.items[i].trace_id == unit.trace_id)
            return tp_fail_in(err, source->path, "two sources of buffer %s have trace id 0x%x",
                              buffer->name, unit.trace_id);
    if (input->out == NULL)
        tp_input_begin(input, (struct tp_header){.source = "etm", .order = TP_ORDER_NONE});
    if (!tp_etm_set_add(&buffer->set, &unit, input->out, err)) {
        tp_error_in(err, source->path);
        return false;
    }

    struct tp_etm_session session = {.configuration = unit.id, .name = buffer->name};

    TP_PUSH(&buffer->units, (struct tp_etm_chunk){
                                .configuration = unit.id,
                                .session = tp_define_etm_session(input->out, &session),
                                .trace_id = unit.trace_id,
                                .cpu = unit.cpu,
                            });
    return core.file == NULL || add_dumps(snapshot, buffer, core.file, err);
}

static bool choose_framing(const struct snapshot *snapshot, const struct buffer *buffer,
                           enum tp_etm_framing *framing, struct tp_error *err)
{
    const char *format = tp_ini_text(&snapshot->folder.trace, buffer->section, "format");

    if (tp_ini_same(format, "coresight"))
        *framing = TP_ETM_ALIGNED_FRAMES;
    else if (tp_ini_same(format, "dstream_coresight"))
        *framing = TP_ETM_PORT_FRAMES;
    else if (tp_ini_same(format, "source_data") && buffer->units.count == 1)
        *framing = TP_ETM_UNFRAMED;
    else
        return tp_fail_in(err, snapshot->folder.trace.path,
                          "buffer %s has the format \"%s\"; expected coresight, dstream_coresight, "
                          "or for a single source, source_data",
                          buffer->name, format);
    return true;
}

static bool write_trace(struct snapshot *snapshot, struct buffer *buffer, struct tp_error *err)
{
    struct tp_input *input = snapshot->input;
    enum tp_etm_framing framing;

    if (!choose_framing(snapshot, buffer, &framing, err))
        return false;

    int fd = tp_etm_open_in(&snapshot->folder,
                            tp_ini_text(&snapshot->folder.trace, buffer->section, "file"));

    if (fd < 0)
        return tp_fail_errno(err, snapshot->folder.last_path, "cannot open");

    struct tp_source *source = tp_source_from_fd(fd, snapshot->folder.last_path);
    struct tp_etm_capture *capture =
        tp_etm_capture_begin(framing, buffer->units.items, buffer->units.count, input->out);
    size_t block_size = framing == TP_ETM_PORT_FRAMES ? DSTREAM_BLOCK : READ_SIZE;
    size_t payload_size = framing == TP_ETM_PORT_FRAMES ? DSTREAM_PAYLOAD : READ_SIZE;

    while (!tp_source_at_end(source)) {
        struct tp_cursor block = tp_source_peek(source, block_size);

        tp_etm_capture_add(capture, tp_cursor_over(block.next, TP_MIN(block.left, payload_size)));
        tp_source_skip(source, block_size);
    }
    tp_etm_capture_end(capture, &input->losses);

    bool ok = tp_source_finish(source, &input->losses, err);

    tp_source_close(source);
    return ok;
}

static bool write_buffer(struct snapshot *snapshot, const char *section, const char *name,
                         struct tp_error *err)
{
    struct buffer buffer = {.section = section, .name = name};
    bool ok = true;

    for (size_t i = 0; ok && i < snapshot->folder.trace.count; i++) {
        const struct tp_ini_entry *entry = &snapshot->folder.trace.items[i];

        if (tp_ini_same(entry->section, "source_buffers") && tp_ini_same(entry->value, name))
            ok = add_source(snapshot, &buffer, entry->key, err);
    }
    ok = ok && (buffer.units.count == 0 || write_trace(snapshot, &buffer, err));
    tp_map_deinit(&buffer.set.cpus);
    free(buffer.units.items);
    tp_interner_deinit(&buffer.dumps);
    return ok;
}

static bool write_buffers(struct snapshot *snapshot, const char *wanted, struct tp_error *err)
{
    char *sections = tp_strdup(tp_ini_text(&snapshot->folder.trace, "trace_buffers", "buffers"));
    struct tp_buffer others = {0};
    bool found = wanted == NULL;
    bool ok = true;
    char *rest = NULL;

    for (char *section = strtok_r(sections, ", \t", &rest); ok && section != NULL;
         section = strtok_r(NULL, ", \t", &rest)) {
        const char *name = tp_ini_text(&snapshot->folder.trace, section, "name");

        if (name[0] == '\0') {
            ok = tp_fail_in(err, snapshot->folder.trace.path, "the buffer [%s] has no name",
                            section);
        } else if (wanted == NULL || tp_ini_same(name, wanted)) {
            found = true;
            ok = write_buffer(snapshot, section, name, err);
        } else {
            tp_append_format(&others, "%s%s", others.size > 0 ? ", " : "", name);
        }
    }
    if (ok && !found)
        ok =
            tp_fail(err, "no buffer is named %s; there are: %s", wanted, tp_buffer_string(&others));
    tp_buffer_deinit(&others);
    free(sections);
    return ok;
}

static bool check_not_empty(const struct snapshot *snapshot, struct tp_error *err)
{
    if (snapshot->input->out != NULL)
        return true;
    if (snapshot->refused != NULL)
        return tp_fail(err, "this is %s trace; only ETMv4 and ETE are supported",
                       snapshot->refused);
    if (snapshot->undescribed != NULL)
        return tp_fail(err, "no device file describes the trace source %s", snapshot->undescribed);
    return tp_fail_in(err, snapshot->folder.trace.path,
                      "[source_buffers] gives no buffer a source");
}

bool tp_tokenize_snapshot(struct tp_input *input, const char *folder, const char *buffer_name,
                          struct tp_error *err)
{
    struct snapshot snapshot = {.input = input, .folder.path = folder};
    bool ok = tp_etm_folder_read(&snapshot.folder, &input->losses, err) &&
              write_buffers(&snapshot, buffer_name, err) && check_not_empty(&snapshot, err);

    tp_etm_folder_deinit(&snapshot.folder);
    return ok;
}
