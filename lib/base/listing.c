#include "base/listing.h"

enum { MOST_SHOWN = 5 };

bool tp_list_name(struct tp_listing *listing, const char *name)
{
    if (++listing->count > MOST_SHOWN)
        return false;
    tp_append_format(&listing->text, "%s%s", listing->count > 1 ? ", " : "", name);
    return true;
}

const char *tp_end_listing(struct tp_listing *listing)
{
    if (listing->count > MOST_SHOWN)
        tp_append_format(&listing->text, " and %zu more", listing->count - MOST_SHOWN);
    return tp_buffer_string(&listing->text);
}
