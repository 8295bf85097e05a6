#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stream/warning.h"

static void assert_reads(const char *message, uint64_t count, uint64_t total, const char *expected)
{
    struct tp_loss_counter counter = {
        .cause.message = message, .detail = "a\n.so", .count = count, .total = total};
    struct tp_buffer text = {0};

    tp_append_warning(&text, &counter);
    assert_string_equal(tp_buffer_string(&text), expected);
    tp_buffer_deinit(&text);
}

static void a_warning_leads_with_the_amount(void **state TP_UNUSED)
{
    const char *message = "{#sample} {is|are} in {detail}.";

    assert_reads(message, 1, 0, "1 sample is in a .so.");
    assert_reads(message, 1002003, 0, "1,002,003 samples are in a .so.");
    assert_reads(message, 412, 9870, "412 of 9,870 samples (4%) are in a .so.");
    assert_reads(message, 1, 1000, "1 of 1,000 samples (under 1%) is in a .so.");
    assert_reads(message, 999, 1000, "999 of 1,000 samples (over 99%) are in a .so.");
    assert_reads(message, 7, 7, "7 of 7 samples are in a .so.");
    assert_reads("{#entry|entries} in {detail}", 2, 0, "2 entries in a .so");
}

static void a_plain_message_gets_its_count_and_detail(void **state TP_UNUSED)
{
    assert_reads("rows like {x} or {", 3, 0, "rows like {x} or {: 3 (a .so)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warning_leads_with_the_amount),
        cmocka_unit_test(a_plain_message_gets_its_count_and_detail),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
