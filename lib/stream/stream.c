#include "stream/stream.h"

const char *tp_fact(const struct tp_stream *stream, const char *key)
{
    uint32_t id = tp_intern_find(&stream->fact_keys, key, strlen(key));

    return id != 0 ? stream->fact_values.items[id - 1] : "";
}
