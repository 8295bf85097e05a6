#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/map.h"
#include "sinks/diff/change.h"
#include "sinks/diff/stable.h"

static void assert_stable(void (*append)(struct tp_buffer *, const char *), const char *name,
                          const char *expected)
{
    struct tp_buffer text = {0};

    append(&text, name);
    assert_string_equal(tp_buffer_string(&text), expected == NULL ? name : expected);
    tp_buffer_deinit(&text);
}

static void functions_lose_only_what_varies(void **state TP_UNUSED)
{
    static const char *const cases[][2] = {
        {"a.-$$Lambda$View$Inner$0bC_dEfGhIjKlMnOpQrStUvWx-Y.run", "a.-$$Lambda$View$Inner$*.run"},
        {"a.-$$Lambda$0bC_dEfGhIjKlMnOpQrStUvWx-Y.run", "a.-$$Lambda$*.run"},
        {"-$$LambdaGroup$ks$0bC_dEfGhIjKlMnOpQrStUvWx-Y.invoke", "-$$LambdaGroup$ks$*.invoke"},
        {"a.View.$r8$lambda$0bC_dEfGhIjKlMnOpQrStUvWx-Y", "a.View.$r8$lambda$*"},
        {"a.View$$ExternalSyntheticLambda12.run", "a.View$$ExternalSyntheticLambda*.run"},
        {"a.View$$InternalSyntheticLambda$1$9fe3a0$0.run", "a.View$$InternalSyntheticLambda*.run"},
        {"a.View$$Lambda$41/0x0000000800c0a2f8.run", "a.View$$Lambda*.run"},
        {"a.View$$Lambda$41.0x0000000800c0a2f8.run", "a.View$$Lambda*.run"},
        {"a.View$$Lambda$7/1831932724.accept", "a.View$$Lambda*.accept"},
        {"a.View$$Lambda/0x00007f3c2c003a00.apply", "a.View$$Lambda*.apply"},
        {"a.View$$Lambda$3.run", "a.View$$Lambda*.run"},
        {"a.View.lambda$onCreate$2", "a.View.lambda$onCreate$*"},
        {"a.View.lambda$onCreate$2$com-app-View", "a.View.lambda$onCreate$*$com-app-View"},
        {"a.View.onCreate$lambda$3$lambda$1", "a.View.onCreate$lambda$*$lambda$*"},
        {"a.View.onCreate$lambda-3", "a.View.onCreate$lambda-*"},
        {"com.sun.proxy.$Proxy17.get", "com.sun.proxy.$Proxy*.get"},
        {"core::fmt::write::h0123456789abcdef", "core::fmt::write::h*"},
        {"a.-$Lambda$0bC_dEfGhIjKlMnOpQrStUvWx-Y.$m$1", "a.-$Lambda$*.$m$1"},
        {"JS:render /app/page.js:12:30", "JS:render /app/page.js:*"},
        {"sha256_block", NULL},
        {"a.View$1.run", NULL},
        {"a.View$ProxyHandler.run", NULL},
        {"a.View$$Lambda$", NULL},
        {"std::hash::had", NULL},
        {"libc.so.6+0x1234", "libc.so.6+0x*"},
        {"0x7f3c2c003a00", "0x*"},
    };

    for (size_t i = 0; i < TP_COUNT_OF(cases); i++)
        assert_stable(tp_append_stable_function, cases[i][0], cases[i][1]);
}

static void threads_lose_their_numbers(void **state TP_UNUSED)
{
    assert_stable(tp_append_stable_thread, "pool-12-thread-3", "pool-*-thread-*");
    assert_stable(tp_append_stable_thread, "Binder:4321_1A", "Binder:*_*");
    assert_stable(tp_append_stable_thread, "binder:4321_C", "binder:*_*");
    assert_stable(tp_append_stable_thread, "DOM_Cache", NULL);
}

/* Returns a change whose t statistic is `t`, with one new run and `freedom` + 1 base runs. */
static struct tp_change change_with(double t, size_t freedom)
{
    double runs = (double)freedom + 1;

    return (struct tp_change){.sides = {
                                  {.runs = freedom + 1, .mean = 100, .squares = (double)freedom},
                                  {.runs = 1, .mean = 100 + t * sqrt(1 / runs + 1)},
                              }};
}

static void chances_agree_with_tables_of_t(void **state TP_UNUSED)
{
    static const struct {
        size_t freedom;
        double t, tail;
    } table[] = {
        {1, 31.821, 0.01}, {2, 6.965, 0.01},  {3, 4.541, 0.01},  {4, 3.747, 0.01},
        {5, 2.015, 0.05},  {8, 4.501, 0.001}, {30, 2.457, 0.01}, {29, 2.045, 0.025},
    };

    for (size_t i = 0; i < TP_COUNT_OF(table); i++) {
        struct tp_change change = change_with(table[i].t, table[i].freedom);

        assert_true(fabs(tp_chance_of_noise(&change) / table[i].tail - 1) < 0.002);
    }
}

/* A bell curve around 1000, with a deviation of about 50. */
static double noisy_value(uint64_t *seed)
{
    const int terms = 12;
    double sum = 0;

    for (int i = 0; i < terms; i++)
        sum += (double)(tp_hash_u64(++*seed) % 1000) / 1000;
    return 1000 + 50 * (sum - terms / 2.0);
}

static int count_alarms(double factor, int trials)
{
    const int runs = 5;
    uint64_t seed = 1;
    int alarms = 0;

    for (int trial = 0; trial < trials; trial++) {
        struct tp_change change = {0};

        for (int run = 0; run < runs; run++) {
            tp_spread_add(&change.sides[TP_BASE], noisy_value(&seed));
            tp_spread_add(&change.sides[TP_NEW], noisy_value(&seed) * factor);
        }
        alarms += tp_growth(&change) > 0 && !tp_is_noise(&change);
    }
    return alarms;
}

static void noise_passes_for_growth_once_in_a_hundred(void **state TP_UNUSED)
{
    assert_in_range(count_alarms(1, 10000), 60, 140);
    assert_in_range(count_alarms(1.2, 1000), 950, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_lose_only_what_varies),
        cmocka_unit_test(threads_lose_their_numbers),
        cmocka_unit_test(chances_agree_with_tables_of_t),
        cmocka_unit_test(noise_passes_for_growth_once_in_a_hundred),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
