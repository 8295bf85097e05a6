/* Turns symbols into the names that people read. */
#ifndef TP_BINARY_DEMANGLE_H
#define TP_BINARY_DEMANGLE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"

/* Zeroed is empty. */
struct tp_demangler {
    struct tp_map known; /* a symbol's address to its index in `names` + 1 */
    TP_VEC(const char *) names;
    struct tp_arena arena;
    struct tp_buffer text;
};

/* Demangles C++ with its parameters, and Rust without its hash. It drops a symbol version, keeps
 * `@plt`, and shows the prefix of Android's linker as `[linker]`.
 *
 * Returns `symbol` itself if nothing changes. Answers are remembered by the symbol's address, so
 * it must outlive the demangler. */
const char *tp_demangle(struct tp_demangler *demangler, const char *symbol);

void tp_demangler_deinit(struct tp_demangler *demangler);

#endif
