#include "model/heap_events.h"

#include "base/text.h"

const char *const tp_heap_measure_names[TP_HEAP_MEASURES] = {
    [TP_ALLOC_SPACE] = "alloc_space",
    [TP_INUSE_SPACE] = "inuse_space",
    [TP_ALLOC_OBJECTS] = "alloc_objects",
    [TP_INUSE_OBJECTS] = "inuse_objects",
};

char *tp_heap_event_name(const char *heap, enum tp_heap_measure measure)
{
    if (tp_equal(heap, TP_NATIVE_HEAP))
        return tp_strdup(tp_heap_measure_names[measure]);
    return tp_format("%s/%s/", heap, tp_heap_measure_names[measure]);
}

static bool ends_in_name_between_slashes(const char *event, const char *name)
{
    size_t size = strlen(event);
    size_t tail_size = strlen("//") + strlen(name);

    return size >= tail_size && event[size - tail_size] == '/' && event[size - 1] == '/' &&
           tp_starts_with(event + size - tail_size + 1, name);
}

enum tp_heap_measure tp_heap_measure_of(const char *event)
{
    for (enum tp_heap_measure measure = 0; measure < TP_HEAP_MEASURES; measure++) {
        const char *name = tp_heap_measure_names[measure];

        if (tp_equal(event, name) || ends_in_name_between_slashes(event, name))
            return measure;
    }
    return TP_NO_HEAP_MEASURE;
}

char *tp_heap_of(const char *event)
{
    const char *name = tp_heap_measure_names[tp_heap_measure_of(event)];

    if (tp_equal(event, name))
        return tp_strdup(TP_NATIVE_HEAP);
    return tp_format("%.*s", (int)(strlen(event) - strlen("//") - strlen(name)), event);
}
