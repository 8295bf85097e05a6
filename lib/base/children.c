#include "base/children.h"

enum { FIRST_CAPACITY = 64 };

/* The index is rebuilt from the nodes, so the old slots can be freed before the new are made. */
void tp_grow_child_index(struct tp_child_index *index, const void *nodes, size_t count)
{
    free(index->slots);
    index->capacity = index->capacity == 0 ? FIRST_CAPACITY : index->capacity * 2;
    index->slots = tp_alloc(index->capacity, sizeof *index->slots);
    for (uint32_t node = 1; node < count; node++) {
        struct tp_edge edge;

        memcpy(&edge, (const char *)nodes + node * sizeof edge, sizeof edge);
        if (edge.parent + 1 == node)
            continue;

        size_t at = tp_home_slot(index, edge);

        while (index->slots[at] != 0)
            at = (at + 1) & (index->capacity - 1);
        index->slots[at] = node;
    }
}
