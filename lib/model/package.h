/* The package of a function, read from its name. */
#ifndef TP_MODEL_PACKAGE_H
#define TP_MODEL_PACKAGE_H

#include "stream/records.h"

/* A part of the name; empty if there is no package. */
struct tp_package {
    const char *start;
    size_t length;
};

/* A Java or Go package, or the outermost namespace of C++ or Rust. `file` may be empty. */
struct tp_package tp_package_of(const char *name, const char *file, enum tp_frame_type type);

#endif
