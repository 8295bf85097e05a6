/* Short names for functions of C++, Rust, Go and Java, read from the whole name alone. */
#ifndef TP_MODEL_SHORT_NAME_H
#define TP_MODEL_SHORT_NAME_H

#include "base/buffer.h"

/* Appends the name without its return type, template arguments and parameters:
 *
 *     void ns::Pool<int>::run<ns::Job>(ns::Job&) const     ns::Pool::run
 *     main::{lambda(int)#1}::operator()(int) const         main::{lambda#1}
 *     <alloc::vec::Vec<T> as core::ops::Drop>::drop        alloc::vec::Vec::drop
 *     main.(*List[go.shape.int]).Push                      main.(*List).Push
 *     void app.Main.run(int)                               app.Main.run
 *
 * A name that does not read as one of these, such as that of a slice, is appended whole. */
void tp_append_short_name(struct tp_buffer *text, const char *name);

/* Appends the short name in at most `columns` characters. It gives up the outer scopes first, then
 * the end of the class, and only then the end of the function's own name. `name` is UTF-8. */
void tp_append_fitted_name(struct tp_buffer *text, const char *name, size_t columns);

/* The offsets in a short name of the function's own name, and of the class or other scope that
 * holds it. A lambda's own name starts with its function's. What has no scope gives 0. */
size_t tp_own_name_at(const char *short_name);
size_t tp_owner_at(const char *short_name);

/* Appends at most `columns` characters of UTF-8, of which the last is `…` if some are left out. */
void tp_append_cut(struct tp_buffer *text, const char *whole, size_t columns);

#endif
