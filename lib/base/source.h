/* Buffered input from a file, a pipe or memory. gzip and zstd are undone on the way, and offsets
 * count the bytes that come out.
 *
 * A parser peeks at as many bytes as its next item needs and then skips them, so it never sees
 * where reads happened to split the input. A read error or damaged compression looks to it like
 * the end of the input; whoever opened the source gets the real cause from tp_source_finish(). */
#ifndef TP_BASE_SOURCE_H
#define TP_BASE_SOURCE_H

#include "base/cursor.h"
#include "base/error.h"
#include "base/loss.h"

/* Bytes that have been read and not yet used lie in [start, end). */
struct tp_read_buffer {
    uint8_t *bytes;
    size_t start;
    size_t end;
    size_t capacity;
};

/* Private. It stands here so that the calls that parsers make for each item can be inline. */
struct tp_source {
    char *name;
    struct tp_read_buffer plain; /* what the parser sees */
    uint64_t offset;             /* of plain.start */
    bool started;                /* the first bytes have been checked for compression */
    bool ended;
    int read_errno;
    char *damage;

    struct tp_decompressor *decompressor;
    struct tp_read_buffer compressed;
    uint64_t packed_size; /* of what has been decompressed */
    uint64_t unpacked_size;
    bool is_past_ratio;

    int fd; /* -1 for memory */
    bool borrows_fd;
    bool regular;
    bool live;
    uint64_t file_size;
    uint64_t file_position;
    int64_t file_shift;     /* file position minus offset, while nothing is decompressed */
    uint64_t lowest_offset; /* a scratch copy holds nothing before this */

    const uint8_t *memory;
    size_t memory_read_size;

    void (*before_read)(void *context, bool may_block);
    void *context;
};

/* Opens a path that the user gave; "-" is standard input. Reads nothing yet. */
struct tp_source *tp_source_open(const char *path, struct tp_error *err);

/* Opens a path from a trace, as tp_open_regular() does. Returns NULL if that fails. */
struct tp_source *tp_source_open_regular(const char *path);

/* Takes over `fd`. */
struct tp_source *tp_source_from_fd(int fd, const char *name);

/* Reads memory that outlives the source, at most `read_size` bytes at a time. */
struct tp_source *tp_source_from_memory(const void *bytes, size_t size, size_t read_size);

void tp_source_close(struct tp_source *source);

/* The path, or "stdin". */
const char *tp_source_name(const struct tp_source *source);

/* Tells whether the input is a pipe or socket, whose writer may still be at work. */
bool tp_source_is_live(const struct tp_source *source);

/* Calls `hook` before each read from the system; `may_block` tells whether it would wait. */
void tp_source_before_read(struct tp_source *source, void (*hook)(void *context, bool may_block),
                           void *context);

/* These two serve tp_source_peek(). */
void tp_source_fill(struct tp_source *source, size_t wanted);

static inline struct tp_cursor tp_unused_bytes(const struct tp_read_buffer *window)
{
    return tp_cursor_over(window->bytes + window->start, window->end - window->start);
}

/* Returns a cursor over all buffered bytes: at least `wanted`, unless the input ends first. How
 * many more there are depends on how reads split the input, so no output may depend on it. The
 * bytes are good until the next peek, skip past them, or seek. The buffer grows only as bytes
 * really arrive. */
static inline struct tp_cursor tp_source_peek(struct tp_source *source, size_t wanted)
{
    if (TP_UNLIKELY(source->plain.end - source->plain.start < wanted))
        tp_source_fill(source, wanted);
    return tp_unused_bytes(&source->plain);
}

/* Moves on, reading if need be. Returns false if the input ends first. */
bool tp_source_skip(struct tp_source *source, uint64_t size);

/* Peeks at exactly `size` bytes and skips them. If the input ends first, it does not move, and
 * the cursor is empty and overrun. */
static inline struct tp_cursor tp_source_take(struct tp_source *source, size_t size)
{
    struct tp_cursor buffered = tp_source_peek(source, size);
    struct tp_cursor taken = tp_take_cursor(&buffered, size);

    source->plain.start += taken.left;
    source->offset += taken.left;
    return taken;
}

static inline bool tp_source_at_end(struct tp_source *source)
{
    return tp_source_peek(source, 1).left == 0;
}

static inline uint64_t tp_source_offset(const struct tp_source *source)
{
    return source->offset;
}

/* Forgets that the end was reached, to follow a file that is still growing. */
void tp_source_resume(struct tp_source *source);

/* Allows the four calls below, for offsets from the current one on. Piped or compressed input is
 * first copied to an unlinked file in $TMPDIR. */
TP_MUST_USE bool tp_source_make_seekable(struct tp_source *source, struct tp_error *err);
/* The same, but the copy, and with it the input, may end once it has reached offset `enough`. */
TP_MUST_USE bool tp_source_make_start_seekable(struct tp_source *source, uint64_t enough,
                                               struct tp_error *err);
uint64_t tp_source_size(const struct tp_source *source);
void tp_source_seek(struct tp_source *source, uint64_t offset); /* clamped to the input */
/* Reads without moving. Returns the number of bytes read, short only at the end. */
size_t tp_source_read_at(struct tp_source *source, uint64_t offset, void *bytes, size_t size);

/* Returns another reader of the same input, which moves on its own. Close it first. */
struct tp_source *tp_source_duplicate(const struct tp_source *source);

/* The share of a regular file that has been read, from 0 to 1, or -1 if unknown. */
double tp_source_progress(const struct tp_source *source);

/* Reads what a parser has left of a pipe or of compressed input, whose checksum comes last. */
void tp_source_drain(struct tp_source *source);

/* Call this after parsing. Fails if a read failed or the ratio of compression passed its limit.
 * Counts cut or damaged compression in `losses` as tp_cut_input, or fails if `losses` is NULL. */
TP_MUST_USE bool tp_source_finish(const struct tp_source *source, struct tp_losses *losses,
                                  struct tp_error *err);

#endif
