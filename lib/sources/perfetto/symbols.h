/* The symbols and deobfuscation maps that tools append to a trace after it is recorded. */
#ifndef TP_SOURCES_PERFETTO_SYMBOLS_H
#define TP_SOURCES_PERFETTO_SYMBOLS_H

#include "base/map.h"
#include "schemas/perfetto.pb-c.h"
#include "stream/records.h"

/* Zeroed is empty. */
struct tp_perfetto_symbols {
    struct tp_arena arena; /* unpack the messages into this, since they are kept */

    struct tp_interner strings;
    struct tp_interner places;                        /* a path, a build id and an address */
    TP_VEC(const Perfetto__AddressSymbols *) symbols; /* by place */
    struct tp_map methods; /* by package and obfuscated name: the first of its members */
    TP_VEC(struct tp_perfetto_member) members;
    struct tp_map packages; /* by uid */

    /* The frame that is being named. */
    TP_VEC(struct tp_perfetto_level) levels;
    TP_VEC(const char *) texts;
    TP_VEC(uint64_t) lines;
    struct tp_buffer text;
};

void tp_perfetto_add_symbols(struct tp_perfetto_symbols *names,
                             const Perfetto__ModuleSymbols *module);
void tp_perfetto_add_deobfuscation(struct tp_perfetto_symbols *names,
                                   const Perfetto__DeobfuscationMapping *map);
void tp_perfetto_add_packages(struct tp_perfetto_symbols *names,
                              const Perfetto__PackagesList *list);

/* Gives a frame its final name, source line and inlined functions, which are valid until the next
 * call. If the mapping does not tell which app's map applies, `process` and `uid` do. `process` may
 * be NULL. */
void tp_perfetto_name_frame(struct tp_perfetto_symbols *names, struct tp_frame *frame,
                            const struct tp_mapping *mapping, const char *process, int32_t uid);

/* Appends a build id as text. */
void tp_perfetto_append_build_id(struct tp_buffer *text, ProtobufCBinaryData build_id);

void tp_perfetto_symbols_deinit(struct tp_perfetto_symbols *names);

#endif
