#include "binary/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/limits.h"
#include "base/text.h"

#define LINKER_PREFIX "__dl_"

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

static bool try_demangling(struct tp_buffer *text, const char *symbol, demangle_function *demangle)
{
    struct output output = {.text = text};
    size_t size_before = text->size;

    /* libiberty sizes arrays on the stack by the symbol, so DMGL_NO_RECURSE_LIMIT must stay off,
     * although the limit also refuses C++ symbols of over 1,024 bytes. */
    if (setjmp(output.too_long) == 0) {
        if (demangle(symbol, DMGL_PARAMS | DMGL_ANSI, append_piece, &output))
            return true;
    }
    text->size = size_before;
    return false;
}

static bool looks_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

static void append_demangled(struct tp_buffer *text, const char *symbol)
{
    if (tp_starts_with(symbol, LINKER_PREFIX)) {
        tp_append_string(text, "[linker]");
        symbol += strlen(LINKER_PREFIX);
    }
    /* Rust goes first, because its older scheme is valid C++ too. */
    if (!looks_mangled(symbol) || !(try_demangling(text, symbol, rust_demangle_callback) ||
                                    try_demangling(text, symbol, cplus_demangle_v3_callback)))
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
