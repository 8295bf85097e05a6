#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "model/short_name.h"

static const struct {
    const char *whole;
    const char *shortened; /* NULL if it stays whole */
} names[] = {
    /* C++ */
    {"main", NULL},
    {"f(int, char const*)", "f"},
    {"void ns::Pool<int>::run<ns::Job>(ns::Job&) const &&", "ns::Pool::run"},
    {"std::_Function_handler<void (), app::start()::{lambda()#1}>::_M_invoke(std::_Any_data "
     "const&)",
     "std::_Function_handler::_M_invoke"},
    {"void call<&app::Row::draw(int)>()", "call"},
    {"void sort<&(A::operator<(A const&) const)>(A*)", "sort"},
    {"void sort<&A::operator>, int>(A*)", "sort"},
    {"std::enable_if<(3)<(4), int>::type pick<3>()", "pick"},
    {"std::enable_if<((3)>(4)), int>::type pick<3>()", "pick"},
    {"decltype (({parm#1}->size)()) size_of<Row*>(Row*)", "size_of"},
    {"void (*handler<int>(int))(int)", "handler"},
    {"unsigned long const& std::max<unsigned long>(unsigned long const&)", "std::max"},
    {"(anonymous namespace)::Lexer::~Lexer()", "Lexer::~Lexer"},
    {"app::name[abi:cxx11]() [clone .cold]", "app::name [clone .cold]"},
    {"non-virtual thunk to app::Row::draw()", "app::Row::draw [thunk]"},
    {"[linker]soinfo::link(int)", "[linker]soinfo::link"},
    {"operator new[](unsigned long)@plt", "operator new[]@plt"},
    {"push_back<int>", "push_back"},
    {"std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&)", "std::operator<<"},
    {"bool operator><int>(Box<int>, Box<int>)", "operator>"},
    {"Less<int>::operator()(int, int) const", "Less::operator()"},
    {"Ptr<A>::operator->() const", "Ptr::operator->"},
    {"Row::operator[](int)", "Row::operator[]"},
    {"Row::operator std::vector<int, std::allocator<int> >() const", "Row::operator std::vector"},
    {"app::run(int) const::{lambda(std::pair<int, int>)#2}::operator()(int) const",
     "app::run::{lambda#2}"},
    {"auto main::{lambda(auto:1)#1}::operator()<int>(int) const", "main::{lambda#1}"},
    {"run()::$_0::operator()() const", "run::$_0::operator()"},
    /* Rust */
    {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "alloc::vec::Vec::drop"},
    {"<&mut app::Row as core::fmt::Debug>::fmt", "app::Row::fmt"},
    {"<app::Map<fn(u8) -> u8>>::get::<u8>::{closure#0}", "app::Map::get::{closure#0}"},
    {"core::ptr::drop_in_place<app::run::{{closure}}>", "core::ptr::drop_in_place"},
    {"core::fmt::num::<impl core::fmt::Debug for u32>::fmt", "core::fmt::num::u32::fmt"},
    {"app::io::<impl core::fmt::Debug for app::Row<T>>::fmt", "app::Row::fmt"},
    {"app::operator::run::{{closure}}", NULL},
    /* Go */
    {"net/http.(*conn).serve.func1", NULL},
    {"main.(*List[go.shape.struct { a/b.X int }]).Push", "main.(*List).Push"},
    {"slices.Sort[...]", "slices.Sort"},
    /* Java */
    {"void app.Main.run(int, java.lang.String[])", "app.Main.run"},
    {"java.lang.String[] app.Main$1.<init>()", "app.Main$1.<init>"},
    {"app.Main.run(I)V", NULL},
    /* No function of these languages */
    {"", NULL},
    {"[unknown]", NULL},
    {"<module>", NULL},
    {"libc.so.6+0x10", NULL},
    {"JS:*render /srv/page.js:3:1", NULL},
    {"render (page.py:3)", NULL},
    {"Lock contention on a lock (owner tid: 5)", NULL},
    {"Texture upload(id)", NULL},
    {"measure(1080x1920)", NULL},
    {"VRI[Main]", NULL},
    {"a<b", NULL},
};

static void names_lose_all_but_their_scopes(void **state TP_UNUSED)
{
    struct tp_buffer text = {0};

    for (size_t i = 0; i < TP_COUNT_OF(names); i++) {
        text.size = 0;
        tp_append_short_name(&text, names[i].whole);
        assert_string_equal(tp_buffer_string(&text),
                            names[i].shortened != NULL ? names[i].shortened : names[i].whole);
    }
    tp_buffer_deinit(&text);
}

static void the_function_is_cut_last(void **state TP_UNUSED)
{
    static const struct {
        const char *whole;
        size_t columns;
        const char *fitted;
    } cases[] = {
        {"android.view.ViewGroup.draw", 27, "android.view.ViewGroup.draw"},
        {"android.view.ViewGroup.draw", 26, "view.ViewGroup.draw"},
        {"android.view.ViewGroup.draw", 12, "ViewGr….draw"},
        {"android.view.ViewGroup.draw", 8, "draw"},
        {"android.view.ViewGroup.draw", 3, "dr…"},
        {"app.Main.run(La/B;)V", 16, "Main.run(La/B;)V"},
        {"v8::internal::Heap<int>::operator<<(a::B)", 18, "Heap::operator<<"},
        {"app::Pool::run()::{lambda()#1}::operator()() const", 16, "run::{lambda#1}"},
        {"example.org/net/http.(*conn).serve.func1", 19, "(*conn).serve.func1"},
        {"inflate_fast.part.0", 8, "inflate…"},
        {"libcrypto.so.3+0x10", 10, "libcrypto…"},
        {"app.Handler: über.Task", 15, "app.Handler: ü…"},
    };
    struct tp_buffer text = {0};

    for (size_t i = 0; i < TP_COUNT_OF(cases); i++) {
        text.size = 0;
        tp_append_fitted_name(&text, cases[i].whole, cases[i].columns);
        assert_string_equal(tp_buffer_string(&text), cases[i].fitted);
    }
    tp_buffer_deinit(&text);
}

/* Recorders cut long names, which leaves brackets open at any place. */
static void every_piece_of_a_name_fits_and_stays_visible(void **state TP_UNUSED)
{
    struct tp_buffer text = {0};

    for (size_t i = 0; i < TP_COUNT_OF(names); i++) {
        size_t length = strlen(names[i].whole);

        for (size_t start = 0; start < length; start++) {
            for (size_t size = 1; start + size <= length; size++) {
                char *piece = tp_format("%.*s", (int)size, names[i].whole + start);
                size_t columns = 1 + (start + size) % 30;

                text.size = 0;
                tp_append_fitted_name(&text, piece, columns);
                assert_in_range(tp_utf8_length(tp_buffer_string(&text)), 1, columns);
                free(piece);
            }
        }
    }
    tp_buffer_deinit(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_all_but_their_scopes),
        cmocka_unit_test(the_function_is_cut_last),
        cmocka_unit_test(every_piece_of_a_name_fits_and_stays_visible),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
