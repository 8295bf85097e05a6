#include "base/protobuf.h"
#include "catalog/entries.h"

/* A profile has no magic number, so every field must be one that a profile could have. */
static enum tp_confidence recognise(const struct tp_excerpt *start)
{
    enum { LAST_FIELD = 15, FEWEST_FIELDS = 3 };
    struct tp_cursor bytes = start->bytes;
    struct tp_proto_field field;
    size_t count = 0;

    for (; start->is_binary && tp_proto_next_field(&bytes, &field); count++) {
        if (field.number > LAST_FIELD || (field.wire_type != PROTOBUF_C_WIRE_TYPE_VARINT &&
                                          field.wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED))
            return TP_NOT_THIS;
    }
    return count >= FEWEST_FIELDS ? TP_PLAUSIBLE : TP_NOT_THIS;
}

const struct tp_format tp_pprof_format = {
    .name = "a pprof profile",
    .recognise = recognise,
    .tool = "pprof-tokenize",
    .resolving = "frame-symbolize",
};
