/* Filling in protobuf-c messages. */
#ifndef TP_SINKS_COMMON_PROTO_FIELDS_H
#define TP_SINKS_COMMON_PROTO_FIELDS_H

#include "base/protobuf.h"

/* Sets an optional field. */
#define TP_SET(message, field, value) ((message).has_##field = true, (message).field = (value))

#endif
