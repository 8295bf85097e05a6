/* Tells the frames of Android's runtime from the Java code that it runs.
 *
 * simpleperf hides each run of ART frames that calls or is called by an interpreted or JIT frame,
 * but keeps the native method that a JNI trampoline calls. It also hides a JIT frame whose caller
 * is the same method, interpreted. Code compiled ahead of time counts as native. */
#ifndef TP_FILTERS_SELECT_ART_H
#define TP_FILTERS_SELECT_ART_H

#include "base/text.h"
#include "model/mapping_name.h"

enum tp_art_role {
    TP_ART_ROLE_NONE,
    TP_ART_ROLE_RUNTIME,
    TP_ART_ROLE_TRAMPOLINE, /* part of the runtime */
    TP_ART_ROLE_INTERPRETED,
    TP_ART_ROLE_JIT,
};

static inline enum tp_art_role tp_art_role_of(const struct tp_frame *frame,
                                              const struct tp_mapping *mapping)
{
    const char *binary = tp_base_name(mapping->name);
    bool is_managed = frame->type == TP_FRAME_MANAGED || tp_holds_managed_code(mapping->name);
    bool is_compiled = tp_ends_with(binary, ".oat") || tp_ends_with(binary, ".odex");
    bool is_dex_in_apk = tp_ends_with(binary, ".apk") && mapping->start_offset == 0;

    /* Perfetto's sampler does not mark JIT code, but gives the name of ART's cache. */
    if (frame->type == TP_FRAME_JIT || tp_starts_with(binary, "memfd:jit-"))
        return TP_ART_ROLE_JIT;
    if (frame->type != TP_FRAME_OTHER && tp_ends_with(frame->name, "jni_trampoline"))
        return TP_ART_ROLE_TRAMPOLINE;
    if (tp_equal(binary, "libart.so") || tp_equal(binary, "libartd.so"))
        return TP_ART_ROLE_RUNTIME;
    if ((is_managed && !is_compiled) || is_dex_in_apk)
        return TP_ART_ROLE_INTERPRETED;
    return TP_ART_ROLE_NONE;
}

#endif
