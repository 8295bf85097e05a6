#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS /* which would make open() another name for open64() */

#include "harness.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/binary.h"
#include "mutate.h"
#include "stream/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The linker marks the ends of the sections that harness/statics.h names, if they exist. */
extern uint64_t data_start[] __asm__("__start_tp_data") __attribute__((weak));
extern uint64_t data_end[] __asm__("__stop_tp_data") __attribute__((weak));
extern uint64_t bss_start[] __asm__("__start_tp_bss") __attribute__((weak));
extern uint64_t bss_end[] __asm__("__stop_tp_bss") __attribute__((weak));

static char *scratch_path;
static int scratch_fd;
static int starting_fd;
static bool is_confined;

_Noreturn void fuzz_fail(const char *property, const char *detail)
{
    /* This gets through when libFuzzer has closed stderr. */
    __sanitizer_report_error_summary(tp_format("SUMMARY: broken: %s (%s)", property, detail));
    abort();
}

/* Paths come from the input, and libdw opens some by itself. So this replaces the C library's. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int open64(const char *path, int flags, ...)
{
    const mode_t owner_only = 0600;

    if (is_confined &&
        (strstr(path, "..") != NULL || (path[0] == '/' && !tp_starts_with(path, scratch_path)))) {
        errno = ENOENT;
        return -1;
    }
    return openat(AT_FDCWD, path, flags, owner_only);
}

int open(const char *, int, ...) __attribute__((alias("open64")));

static int remove_entry(const char *path, const struct stat *status TP_UNUSED, int type TP_UNUSED,
                        struct FTW *place TP_UNUSED)
{
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch_path, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

static void make_scratch(void)
{
    char *folder = tp_format("%s/tracepipe-fuzz-XXXXXX", tp_scratch_folder());

    FUZZ_CHECK(mkdtemp(folder) != NULL);
    scratch_path = tp_format("%s/", folder);
    scratch_fd = open(folder, O_RDONLY);
    starting_fd = open(".", O_RDONLY);
    atexit(remove_scratch);
    setenv("TMPDIR", folder, true);
    unsetenv("HOME");
    unsetenv("DEBUGINFOD_URLS");
    free(folder);
}

#ifdef __clang__
#define UNINSTRUMENTED __attribute__((noinline, no_sanitize("address", "undefined", "coverage")))
#else
#define UNINSTRUMENTED
#endif

/* ASan's guards lie between the variables, so this must not turn into a call of memcpy(). */
UNINSTRUMENTED static void copy_or_clear(volatile uint64_t *to, const uint64_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from != NULL ? from[i] : 0;
}

void fuzz_reset_statics(void)
{
    static uint64_t *first_data;
    size_t data_words = data_end - data_start;

    if (first_data == NULL) {
        first_data = tp_alloc(data_words, sizeof *first_data);
        copy_or_clear(first_data, data_start, data_words);
    }
    copy_or_clear(data_start, first_data, data_words);
    copy_or_clear(bss_start, NULL, bss_end - bss_start);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (scratch_path == NULL)
        make_scratch();
    FUZZ_CHECK(fchdir(scratch_fd) == 0);
    fuzz_reset_statics();
    is_confined = true;
    fuzz(tp_cursor_over(bytes, size));
    is_confined = false;
    FUZZ_CHECK(fchdir(starting_fd) == 0);
    return 0;
}

__attribute__((weak)) size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_size,
                                                     unsigned seed)
{
    return fuzz_mutate(bytes, size, max_size, seed);
}

/* Cutting a file to nothing first would make some file systems write it to disk. */
void fuzz_write_file(const char *name, struct tp_cursor content)
{
    int fd = open(name, O_WRONLY | O_CREAT, 0);

    FUZZ_CHECK(fd >= 0 && tp_write_all(fd, content.next, content.left));
    FUZZ_CHECK(ftruncate(fd, (off_t)content.left) == 0);
    close(fd);
}

struct tp_cursor fuzz_take_part(struct tp_cursor *input)
{
    static const char separator[] = "<part>";
    const uint8_t *end = memmem(input->next, input->left, separator, strlen(separator));
    struct tp_cursor part =
        tp_take_cursor(input, end != NULL ? (size_t)(end - input->next) : input->left);

    tp_skip(input, end != NULL ? strlen(separator) : 0);
    return part;
}

void fuzz_read_string(const char *text)
{
    volatile size_t length TP_UNUSED = strlen(text);
}

struct tp_binary *fuzz_binary(struct tp_cursor image)
{
    void *copy = memcpy(tp_alloc(image.left, 1), image.next, image.left);

    return tp_binary_adopt("binary", copy, image.left);
}

static void on_closing(struct tp_reader *reader TP_UNUSED, struct tp_stream *stream TP_UNUSED,
                       const struct tp_failure *failure)
{
    if (failure != NULL && failure->upstream_cause == NULL)
        fuzz_fail("the reader accepts what we write", failure->error.cause);
}

/* The reader decodes only the batches that a stage handles. */
static bool on_batch(void *state TP_UNUSED, const struct tp_batch *batch TP_UNUSED,
                     struct tp_error *err TP_UNUSED)
{
    return true;
}

void fuzz_check_streams(struct tp_source *source)
{
    static const struct tp_stage stage = {.otherwise = on_batch};

    tp_read_streams(&(struct tp_reader){.stage = &stage, .closing = on_closing}, source);
    tp_source_close(source);
}

bool fuzz_tokenize(fuzz_tokenizer *tokenize, struct tp_cursor content, const char *saved)
{
    enum { READ_SIZES = 251 };
    struct tp_input input = {
        .name = "input",
        .source = tp_source_from_memory(content.next, content.left, 1 + content.left % READ_SIZES),
        .channel = tp_channel_create(-1, "output"),
    };
    const struct tp_buffer *output = tp_channel_buffer(input.channel);
    struct tp_loss_counters counters = {0};
    struct tp_error err = {0};
    bool is_empty = tp_source_at_end(input.source);
    bool ok = !is_empty && tokenize(&input, &err);

    FUZZ_CHECK(ok || is_empty || err.cause[0] != '\0');
    tp_loss_counters_add_losses(&counters, "fuzz", &input.losses);
    if (input.out != NULL)
        tp_writer_close(input.out, &counters, ok ? NULL : err.cause);
    if (output->size > 0)
        fuzz_check_streams(tp_source_from_memory(output->bytes, output->size, SIZE_MAX));
    if (ok && saved != NULL)
        fuzz_write_file(saved, tp_cursor_over(output->bytes, output->size));
    tp_loss_counters_deinit(&counters);
    tp_losses_deinit(&input.losses);
    tp_source_close(input.source);
    tp_channel_destroy(input.channel);
    return ok;
}
