/* The catalogue's entries agree with each other, and the surest format wins. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "catalog/recognise.h"

static const struct tp_format *format_of(const char *text)
{
    struct tp_source *source = tp_source_from_memory(text, strlen(text), 1);
    const struct tp_format *format = tp_format_of(source);

    tp_source_close(source);
    return format;
}

static void a_loose_format_loses_to_an_exact_one(TP_UNUSED void **state)
{
    assert_ptr_equal(format_of("main 12\nwork 3\n"), &tp_folded_format);
    assert_ptr_equal(format_of("*version 3\nwork 3\n"), &tp_art_format);
    assert_ptr_equal(format_of("main 12\nwork 3\nfn=main 1\n"), &tp_callgrind_format);
    assert_ptr_equal(format_of("{\"kind\":\"fact\"}\na;b 1\na;c 2\n"), &tp_jsonl_format);
    assert_null(format_of("some words\n"));
}

static void a_function_name_is_not_a_magic_number(TP_UNUSED void **state)
{
    assert_ptr_equal(format_of("SLOWPATH;work 12\n"), &tp_folded_format);
    assert_ptr_equal(format_of("fn=main;work 12\n"), &tp_folded_format);
    assert_ptr_equal(format_of("SLOW\3"), &tp_art_format);
}

static void each_sink_is_found_by_its_suffixes(TP_UNUSED void **state)
{
    for (const struct tp_sink *const *sink = tp_sinks; *sink != NULL; sink++) {
        char *suffixes = tp_strdup((*sink)->suffixes);

        for (char *rest = suffixes; rest != NULL;)
            assert_ptr_equal(tp_sink_for_path(strsep(&rest, " ")), *sink);
        free(suffixes);
    }
    assert_ptr_equal(tp_sink_for_path("a.html/v1.2.PB.GZ"), &tp_pprof_sink);
    assert_null(tp_sink_for_path("a.html/profile"));
}

static void each_format_has_a_tool_or_advice(TP_UNUSED void **state)
{
    for (const struct tp_format *const *format = tp_formats; *format != NULL; format++)
        assert_true((*format)->tool != NULL || (*format)->advice != NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loose_format_loses_to_an_exact_one),
        cmocka_unit_test(a_function_name_is_not_a_magic_number),
        cmocka_unit_test(each_sink_is_found_by_its_suffixes),
        cmocka_unit_test(each_format_has_a_tool_or_advice),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
