#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/kallsyms.h"

#define TEXT_START 0xffffffff81000000

enum { FUNCTIONS = 60000, FUNCTION_SIZE = 64, LONG_NAME = 500, MANY_ALIASES = 200 };

/* Names have every length, so that lines cross the ends of blocks at every place. */
static char *name_of(uint64_t function)
{
    int padding = function % 97 == 0 ? LONG_NAME : (int)(function % 131);

    return tp_format("f%" PRIu64 "_%0*d", function, padding, 0);
}

/* The global name comes first, and is followed by local ones that can fill several blocks. */
static void append_function(struct tp_buffer *text, uint64_t function)
{
    uint64_t address = TEXT_START + function * FUNCTION_SIZE;
    uint64_t aliases = function % 1009 == 0 ? MANY_ALIASES : function % 3;
    char *name = name_of(function);

    tp_append_format(text, "%016" PRIx64 " T %s\n", address, name);
    for (uint64_t i = 0; i < aliases; i++)
        tp_append_format(text, "%016" PRIx64 " t alias%" PRIu64 "\n", address, i);
    free(name);
}

static struct tp_mapped_file mapped_copy(const struct tp_buffer *text)
{
    char *path = tp_format("%s/kallsyms.XXXXXX", tp_scratch_folder());
    int fd = mkstemp(path);

    assert_true(tp_write_all(fd, text->bytes, text->size));
    close(fd);

    struct tp_mapped_file file = tp_map_file(path);

    unlink(path);
    free(path);
    return file;
}

static void finds_every_function_of_a_large_file(TP_UNUSED void **state)
{
    struct tp_buffer text = {0};

    for (uint64_t function = 0; function < FUNCTIONS; function++)
        append_function(&text, function);
    tp_append_string(&text, "ffffffffc0000000 t in_module\t[module]\n");

    struct tp_kallsyms kallsyms = {.file = mapped_copy(&text)};

    assert_true(text.size >= TP_WORTH_COPYING);
    assert_true(tp_kallsyms_borrow(&kallsyms, kallsyms.file.bytes));
    for (uint64_t function = 0; function < FUNCTIONS; function++) {
        uint64_t address = TEXT_START + function * FUNCTION_SIZE + function % FUNCTION_SIZE;
        char *name = name_of(function);

        assert_string_equal(tp_kallsyms_covering(&kallsyms, address).name, name);
        free(name);
    }
    assert_null(tp_kallsyms_covering(&kallsyms, TEXT_START - 1).name);
    assert_string_equal(tp_kallsyms_covering(&kallsyms, 0xffffffffc0000010).name, "in_module");
    tp_kallsyms_deinit(&kallsyms);
    tp_buffer_deinit(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_every_function_of_a_large_file)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
