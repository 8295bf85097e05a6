#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/package.h"
#include "profile/amounts.h"

static void amounts_keep_three_digits(void **state TP_UNUSED)
{
    static const struct {
        double amount;
        const char *unit, *text;
    } cases[] = {
        {0, "nanoseconds", "0 ns"},         {999, "nanoseconds", "999 ns"},
        {1000, "nanoseconds", "1.00 µs"},   {9996, "nanoseconds", "10.0 µs"},
        {999600, "nanoseconds", "1.00 ms"}, {-12.5e6, "nanoseconds", "-12.5 ms"},
        {7200e9, "nanoseconds", "7200 s"},  {1536, "bytes", "1.50 KiB"},
        {1234567, "", "1,234,567"},         {-123, "objects", "-123 objects"},
    };

    for (size_t i = 0; i < TP_COUNT_OF(cases); i++) {
        struct tp_buffer text = {0};

        tp_append_amount(&text, cases[i].amount, cases[i].unit);
        assert_string_equal(tp_buffer_string(&text), cases[i].text);
        tp_buffer_deinit(&text);
    }
}

static void packages_come_from_names(void **state TP_UNUSED)
{
    static const struct {
        enum tp_frame_type type;
        const char *name, *file, *package;
    } cases[] = {
        {TP_FRAME_MANAGED, "java.util.Map$Entry.<init>", "", "java.util"},
        {TP_FRAME_MANAGED, "a.b.c.d(Ljava/lang/String;)V", "", "a.b"},
        {TP_FRAME_MANAGED, "Main.main", "", ""},
        {TP_FRAME_JIT, "java.lang.String com.app.Feed.title(java.util.List)", "", "com.app"},
        {TP_FRAME_JIT, "Feed.prototype.title", "feed.js", ""},
        {TP_FRAME_NATIVE, "void art::gc::Heap::Trim<int>(art::Thread*)", "", "art"},
        {TP_FRAME_NATIVE, "<core::str::Chars as core::iter::Iterator>::next", "", "core"},
        {TP_FRAME_NATIVE, "sort(std::vector<int>)", "", ""},
        {TP_FRAME_NATIVE, "std::vector<int, std::allocator<int> > geo::hull<int>(int)", "", "geo"},
        {TP_FRAME_NATIVE, "std::function<void (int)> const& geo::pick<int>", "", "geo"},
        {TP_FRAME_NATIVE, "std::pair<int, int> split<int>(int)", "", ""},
        {TP_FRAME_NATIVE, "decltype (({parm#1})>(1)) geo::more<int>(int)", "", "geo"},
        {TP_FRAME_NATIVE, "std::string (*geo::namer<int>())(int)", "", "geo"},
        {TP_FRAME_NATIVE, "std::ostream& geo::operator<< <int>(std::ostream&)", "", "geo"},
        {TP_FRAME_NATIVE, "geo::Point::operator std::string() const", "", "geo"},
        {TP_FRAME_NATIVE, "std::string (anonymous namespace)::name<int>()", "", ""},
        {TP_FRAME_NATIVE, "geo::area [clone .cold]", "", "geo"},
        {TP_FRAME_NATIVE, "<app::Row as core::fmt::Debug>::fmt", "", "app"},
        {TP_FRAME_NATIVE, "main.main", "", "main"},
        {TP_FRAME_NATIVE, "main.Server.Run.func1", "", "main"},
        {TP_FRAME_NATIVE, "net/http.(*conn).serve", "", "net/http"},
        {TP_FRAME_NATIVE, "a.org/x/y.Sort[go.shape.struct { a.org/z.n int }]", "", "a.org/x/y"},
        {TP_FRAME_NATIVE, "com.app.Feed.title", "", "com.app"},
        {TP_FRAME_NATIVE, "java/lang/Thread.run", "", "java/lang"},
        {TP_FRAME_NATIVE, "memcpy@GLIBC_2.14", "", ""},
        {TP_FRAME_NATIVE, "fetch (job.py:4)", "", ""},
        {TP_FRAME_NATIVE, "copy.part.0", "", ""},
        {TP_FRAME_OTHER, "libc.so.6+0x10", "", ""},
        {TP_FRAME_NATIVE, "runtime.mallocgc", "malloc.go", "runtime"},
        {TP_FRAME_NATIVE, "a.org/x/net.(*conn[a.org/y.T]).serve", "conn.go", "a.org/x/net"},
    };

    for (size_t i = 0; i < TP_COUNT_OF(cases); i++) {
        struct tp_package package = tp_package_of(cases[i].name, cases[i].file, cases[i].type);
        char *text = tp_format("%.*s", (int)package.length, package.start);

        assert_string_equal(text, cases[i].package);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_keep_three_digits),
        cmocka_unit_test(packages_come_from_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
