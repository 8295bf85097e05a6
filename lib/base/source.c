#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/decompress.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/platform.h"
#include "base/text.h"

/* Large enough to make system calls cheap, small enough to stay in the cache. */
#define READ_SIZE (TP_FUZZING ? TP_KIB : 256 * TP_KIB)

static struct tp_source *create(const char *name, int fd)
{
    struct tp_source *source = TP_NEW(struct tp_source);

    source->name = tp_strdup(name);
    source->fd = fd;
    source->plain.bytes = tp_resize(NULL, READ_SIZE, 1);
    source->plain.capacity = READ_SIZE;
    return source;
}

void tp_source_close(struct tp_source *source)
{
    if (source == NULL)
        return;
    if (source->fd >= 0 && !source->borrows_fd)
        close(source->fd);
    tp_decompressor_destroy(source->decompressor);
    free(source->compressed.bytes);
    free(source->plain.bytes);
    free(source->damage);
    free(source->name);
    free(source);
}

struct tp_source *tp_source_from_fd(int fd, const char *name)
{
    struct tp_source *source = create(name, fd);
    struct stat status;

    if (fstat(fd, &status) != 0) {
        source->read_errno = errno;
    } else if (S_ISREG(status.st_mode)) {
        source->regular = true;
        source->file_size = (uint64_t)status.st_size;
        source->file_shift = lseek(fd, 0, SEEK_CUR);
        source->file_position = (uint64_t)source->file_shift;
    } else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
        source->live = true;
        tp_enlarge_pipe(fd);
    }
    return source;
}

struct tp_source *tp_source_open(const char *path, struct tp_error *err)
{
    bool is_stdin = tp_equal(path, "-");
    const char *name = is_stdin ? "stdin" : path;
    int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0) {
        tp_error_set_errno(err, name, "cannot open");
        return NULL;
    }
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        tp_fail_in(err, name, "is a directory; name the files in it");
        return NULL;
    }
    return tp_source_from_fd(fd, name);
}

struct tp_source *tp_source_open_regular(const char *path)
{
    int fd = tp_open_regular(path);

    return fd >= 0 ? tp_source_from_fd(fd, path) : NULL;
}

struct tp_source *tp_source_from_memory(const void *bytes, size_t size, size_t read_size)
{
    struct tp_source *source = create("memory", -1);

    source->memory = bytes;
    source->memory_read_size = read_size;
    source->regular = true;
    source->file_size = size;
    return source;
}

const char *tp_source_name(const struct tp_source *source)
{
    return source->name;
}

bool tp_source_is_live(const struct tp_source *source)
{
    return source->live;
}

void tp_source_before_read(struct tp_source *source, void (*hook)(void *context, bool may_block),
                           void *context)
{
    source->before_read = hook;
    source->context = context;
}

static bool has_input(int fd)
{
    struct pollfd input = {.fd = fd, .events = POLLIN};

    return poll(&input, 1, 0) > 0;
}

/* One read from the file, pipe or memory. Returns 0 at the end and after an error. */
static size_t read_once(struct tp_source *source, uint64_t position, void *bytes, size_t size)
{
    if (source->fd < 0) {
        size = TP_MIN(size, source->memory_read_size);
        size = TP_MIN(size, source->file_size - TP_MIN(position, source->file_size));
        if (size > 0)
            memcpy(bytes, source->memory + position, size);
        return size;
    }
    if (source->read_errno != 0)
        return 0;

    /* Some files of /proc pass for regular and yet can have nothing to read. None is waited for. */
    ssize_t got = source->regular ? pread(source->fd, bytes, size, (off_t)position)
                                  : tp_read_some(source->fd, bytes, size);

    if (got < 0)
        source->read_errno = errno;
    return (size_t)TP_MAX(got, 0);
}

static bool read_into(struct tp_source *source, struct tp_read_buffer *window)
{
    size_t room = TP_MIN(window->capacity - window->end, READ_SIZE);

    if (source->before_read != NULL)
        source->before_read(source->context, !source->regular && !has_input(source->fd));

    size_t got = read_once(source, source->file_position, window->bytes + window->end, room);
    source->file_position += got;
    window->end += got;
    return got > 0;
}

static bool decompress_more(struct tp_source *source)
{
    struct tp_read_buffer *plain = &source->plain;
    struct tp_read_buffer *compressed = &source->compressed;

    for (;;) {
        struct tp_cursor input = tp_unused_bytes(compressed);
        size_t produced = tp_decompress(source->decompressor, &input, plain->bytes + plain->end,
                                        plain->capacity - plain->end);
        const char *damage = tp_decompressor_damage(source->decompressor);

        source->packed_size += tp_unused_bytes(compressed).left - input.left;
        source->unpacked_size += produced;
        source->is_past_ratio |= tp_is_past_ratio(source->packed_size, source->unpacked_size);
        if (source->is_past_ratio)
            return false;
        compressed->start = compressed->end - input.left;
        plain->end += produced;
        if (damage != NULL && source->damage == NULL)
            source->damage = tp_format("the compressed data is damaged (%s)", damage);
        if (produced > 0 || damage != NULL)
            return produced > 0;

        compressed->start = compressed->end = 0;
        if (!read_into(source, compressed))
            break;
    }
    if (!tp_decompressor_is_complete(source->decompressor) && source->damage == NULL)
        source->damage = tp_strdup("the compressed data ends early");
    return false;
}

static void detect_compression(struct tp_source *source)
{
    source->started = true;
    while (source->plain.end < TP_CODEC_MAGIC_SIZE && !source->ended)
        source->ended = !read_into(source, &source->plain);

    enum tp_codec codec = tp_codec_of(tp_unused_bytes(&source->plain));
    if (codec == TP_CODEC_NONE)
        return;
    source->decompressor = tp_decompressor_create(codec);
    source->compressed = source->plain;
    source->plain =
        (struct tp_read_buffer){.bytes = tp_resize(NULL, READ_SIZE, 1), .capacity = READ_SIZE};
    source->ended = false;
}

/* Leaves room for a read of a useful size after the unused bytes. */
static void make_room(struct tp_read_buffer *window)
{
    size_t unused = window->end - window->start;

    if (unused > 0 && window->capacity - window->end >= READ_SIZE / 2)
        return;
    memmove(window->bytes, window->bytes + window->start, unused);
    window->start = 0;
    window->end = unused;
    window->bytes = tp_reserve(window->bytes, &window->capacity, unused + READ_SIZE / 2, 1);
}

void tp_source_fill(struct tp_source *source, size_t wanted)
{
    struct tp_read_buffer *plain = &source->plain;

    if (!source->started)
        detect_compression(source);
    while (plain->end - plain->start < wanted && !source->ended) {
        make_room(plain);
        if (source->decompressor != NULL)
            source->ended = !decompress_more(source);
        else
            source->ended = !read_into(source, plain);
    }
}

bool tp_source_skip(struct tp_source *source, uint64_t size)
{
    while (size > 0) {
        size_t available = tp_source_peek(source, 1).left;
        size_t step = TP_MIN(size, available);

        if (step == 0)
            return false;
        source->plain.start += step;
        source->offset += step;
        size -= step;
    }
    return true;
}

void tp_source_resume(struct tp_source *source)
{
    source->ended = false;
}

/* Copies the rest of the input to `scratch`, and reads from there from now on. */
static bool spool(struct tp_source *source, int scratch, uint64_t enough)
{
    uint64_t first_offset = source->offset;

    while (source->offset < enough && !tp_source_at_end(source)) {
        struct tp_cursor bytes = tp_source_peek(source, 1);

        if (!tp_write_all(scratch, bytes.next, bytes.left))
            return false;
        tp_source_skip(source, bytes.left);
    }
    if (source->fd >= 0)
        close(source->fd);
    tp_decompressor_destroy(source->decompressor);
    source->decompressor = NULL;
    source->fd = scratch;
    source->regular = true;
    source->file_size = source->offset - first_offset;
    source->file_position = source->file_size;
    source->file_shift = -(int64_t)first_offset;
    source->lowest_offset = first_offset;
    tp_source_seek(source, first_offset);
    return true;
}

bool tp_source_make_seekable(struct tp_source *source, struct tp_error *err)
{
    return tp_source_make_start_seekable(source, UINT64_MAX, err);
}

bool tp_source_make_start_seekable(struct tp_source *source, uint64_t enough, struct tp_error *err)
{
    tp_source_fill(source, 1);
    if (source->regular && source->decompressor == NULL)
        return true;

    int scratch = tp_open_scratch();
    if (scratch >= 0 && spool(source, scratch, enough))
        return true;

    tp_error_set(err, "cannot copy the input to %s: %s; set TMPDIR to a folder with room for it",
                 tp_scratch_folder(), strerror(errno));
    if (scratch >= 0)
        close(scratch);
    return false;
}

uint64_t tp_source_size(const struct tp_source *source)
{
    return source->file_size - (uint64_t)source->file_shift;
}

void tp_source_seek(struct tp_source *source, uint64_t offset)
{
    offset = TP_MIN(TP_MAX(offset, source->lowest_offset), tp_source_size(source));
    source->plain.start = source->plain.end = 0;
    source->offset = offset;
    source->file_position = offset + (uint64_t)source->file_shift;
    source->ended = false;
}

size_t tp_source_read_at(struct tp_source *source, uint64_t offset, void *bytes, size_t size)
{
    uint64_t position = offset + (uint64_t)source->file_shift;
    size_t done = 0;

    if (offset < source->lowest_offset || offset >= tp_source_size(source))
        return 0;
    while (done < size) {
        size_t got = read_once(source, position + done, (uint8_t *)bytes + done, size - done);

        if (got == 0)
            break;
        done += got;
    }
    return done;
}

struct tp_source *tp_source_duplicate(const struct tp_source *source)
{
    struct tp_source *copy = create(source->name, source->fd);

    copy->borrows_fd = copy->regular = copy->started = true;
    copy->memory = source->memory;
    copy->memory_read_size = source->memory_read_size;
    copy->file_size = source->file_size;
    copy->file_shift = source->file_shift;
    copy->lowest_offset = source->lowest_offset;
    tp_source_seek(copy, source->offset);
    return copy;
}

double tp_source_progress(const struct tp_source *source)
{
    if (!source->regular || source->file_position > source->file_size || source->file_size == 0)
        return -1;
    return (double)source->file_position / (double)source->file_size;
}

void tp_source_drain(struct tp_source *source)
{
    if (source->live || source->decompressor != NULL)
        tp_source_skip(source, UINT64_MAX);
}

bool tp_source_finish(const struct tp_source *source, struct tp_losses *losses,
                      struct tp_error *err)
{
    if (source->read_errno != 0) {
        errno = source->read_errno;
        return tp_fail_errno(err, source->name, "cannot read");
    }
    if (source->is_past_ratio)
        return tp_fail_in(err, source->name, TP_RATIO_TEXT "; if you trust it, unpack it first");
    if (source->damage == NULL)
        return true;
    if (losses == NULL)
        return tp_fail_in(err, source->name, "%s", source->damage);
    tp_lose_because(losses, &tp_cut_input, 1, "%s", source->damage);
    return true;
}
