#include "binary/demangle.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

#include "base/limits.h"
#include "base/text.h"

#define LINKER_PREFIX "__dl_"

/* libiberty's own limit on a C++ symbol, which keeps its arrays within an ordinary stack. */
enum { LONGEST_ON_OWN_STACK = DEMANGLE_RECURSION_LIMIT / 2 };

struct output {
    struct tp_buffer *text;
    jmp_buf too_long;
};

/* Back references let a short symbol stand for gigabytes, and libiberty has no way to stop. Its
 * callback interface keeps its state on the stack, so it can be left by a jump. */
static void append_piece(const char *piece, size_t size, void *context)
{
    struct output *output = context;

    if (output->text->size + size > TP_MAX_DEMANGLED_BYTES)
        longjmp(output->too_long, 1);
    tp_append(output->text, piece, size);
}

typedef int demangle_function(const char *, int, demangle_callbackref, void *);

static bool try_demangling(struct tp_buffer *text, const char *symbol, demangle_function *demangle,
                           int options)
{
    struct output output = {.text = text};
    size_t size_before = text->size;

    if (setjmp(output.too_long) == 0) {
        if (demangle(symbol, DMGL_PARAMS | DMGL_ANSI | options, append_piece, &output))
            return true;
    }
    text->size = size_before;
    return false;
}

/* libiberty recurses, and keeps arrays on the stack. Most grow with the symbol. One has 16 bytes
 * for each pair of a template (I) and a reference (R or O), and may count each of those twice. */
static size_t stack_needed_for(const char *symbol)
{
    const size_t bytes_per_pair = 64;
    size_t templates = 0, references = 0;

    for (const char *at = symbol; *at != '\0'; at++) {
        templates += *at == 'I';
        references += *at == 'R' || *at == 'O';
    }
    return 2 * TP_MIB + strlen(symbol) * TP_KIB + templates * references * bytes_per_pair;
}

struct long_job {
    struct tp_buffer *text;
    const char *symbol;
    bool succeeded;
};

static void *demangle_without_limit(void *context)
{
    struct long_job *job = context;

    job->succeeded =
        try_demangling(job->text, job->symbol, cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT);
    return NULL;
}

/* A long symbol gets a thread of its own, because that is the way to get a larger stack. */
static bool try_cplusplus(struct tp_buffer *text, const char *symbol)
{
    struct long_job job = {.text = text, .symbol = symbol};
    pthread_attr_t attributes;
    pthread_t thread;

    if (strlen(symbol) <= LONGEST_ON_OWN_STACK)
        return try_demangling(text, symbol, cplus_demangle_v3_callback, 0);
    if (strlen(symbol) > TP_MAX_DEMANGLED_BYTES || pthread_attr_init(&attributes) != 0)
        return false;
    if (pthread_attr_setstacksize(&attributes, stack_needed_for(symbol)) == 0 &&
        pthread_create(&thread, &attributes, demangle_without_limit, &job) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return job.succeeded;
}

static void append_demangled(struct tp_buffer *text, const char *symbol)
{
    if (tp_starts_with(symbol, LINKER_PREFIX)) {
        tp_append_string(text, "[linker]");
        symbol += strlen(LINKER_PREFIX);
    }

    /* Rust goes first, because its older scheme, which ends in 17h and a hash, is valid C++ too. */
    bool may_be_rust = tp_starts_with(symbol, "_R") || strstr(symbol, "17h") != NULL;

    if (may_be_rust && try_demangling(text, symbol, rust_demangle_callback, 0))
        return;
    if (!tp_starts_with(symbol, "_Z") || !try_cplusplus(text, symbol))
        tp_append_string(text, symbol);
}

/* Returns the length of `symbol` without a trailing @plt, @VERSION or @@VERSION. */
static size_t stem_length(const char *symbol)
{
    static const char version_letters[] = "@ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    const char *mark = strchr(symbol, '@');

    if (mark == NULL || mark == symbol ||
        (!tp_equal(mark, "@plt") && mark[strspn(mark, version_letters)] != '\0'))
        return strlen(symbol);
    return mark - symbol;
}

static const char *readable_name(struct tp_demangler *demangler, const char *symbol)
{
    size_t length = stem_length(symbol);
    char *stem = memcpy(tp_alloc(length + 1, 1), symbol, length);
    struct tp_buffer *text = &demangler->text;

    text->size = 0;
    append_demangled(text, stem);
    free(stem);
    if (tp_equal(symbol + length, "@plt"))
        tp_append_string(text, "@plt");
    if (tp_equal(tp_buffer_string(text), symbol))
        return symbol;
    return tp_arena_copy(&demangler->arena, text->bytes, text->size);
}

const char *tp_demangle(struct tp_demangler *demangler, const char *symbol)
{
    if (symbol[0] != '_' && strchr(symbol, '@') == NULL)
        return symbol;

    uint32_t number = tp_map_number(&demangler->known, (uintptr_t)symbol);

    if (number > demangler->names.count)
        TP_PUSH(&demangler->names, readable_name(demangler, symbol));
    return demangler->names.items[number - 1];
}

void tp_demangler_deinit(struct tp_demangler *demangler)
{
    tp_map_deinit(&demangler->known);
    free(demangler->names.items);
    tp_arena_deinit(&demangler->arena);
    tp_buffer_deinit(&demangler->text);
}
