#include "model/call_sums.h"

#include "base/limits.h"
#include "base/platform.h"

/* A tree this large is no longer in the cache, and every lookup misses the TLB too. */
enum { MANY_NODES = 1 << 16 };

static struct tp_call_sum *child_of(struct tp_call_sums *sums, uint32_t parent, uint32_t label,
                                    uint32_t thread_id)
{
    uint32_t number = tp_child(&sums->children, parent, label);

    if (number > sums->nodes.count) {
        struct tp_call_sum *node = tp_arena_alloc(&sums->arena, sizeof *node);

        *node = (struct tp_call_sum){
            .last_method = TP_NO_METHOD, .number = number, .thread_id = thread_id};
        TP_PUSH(&sums->nodes, node);
        if (number == MANY_NODES)
            tp_prefer_huge_pages(64 * TP_MIB);
    }
    return sums->nodes.items[number - 1];
}

struct tp_call_sum *tp_call_sums_root(struct tp_call_sums *sums, uint32_t thread_id)
{
    return child_of(sums, 0, thread_id, thread_id);
}

struct tp_call_sum *tp_call_sums_callee(struct tp_call_sums *sums, struct tp_call_sum *caller,
                                        uint32_t method, uint32_t frame)
{
    caller->last_callee = child_of(sums, caller->number, frame, caller->thread_id);
    caller->last_method = method;
    return caller->last_callee;
}

void tp_call_sums_note_first_end(struct tp_call_sums *sums, struct tp_call_sum *node)
{
    TP_PUSH(&sums->ended, node);
}

void tp_call_sums_write(const struct tp_call_sums *sums, uint32_t event_id, struct tp_writer *out)
{
    for (size_t i = 0; i < sums->ended.count; i++) {
        const struct tp_call_sum *node = sums->ended.items[i];

        tp_put_total(out, &(struct tp_total){.thread_id = node->thread_id,
                                             .event_id = event_id,
                                             .callsite = node->callsite,
                                             .count = node->calls,
                                             .weight = node->self.wall,
                                             .cpu_time = node->self.cpu});
    }
}

void tp_call_sums_deinit(struct tp_call_sums *sums)
{
    free(sums->nodes.items);
    free(sums->ended.items);
    tp_children_deinit(&sums->children);
    tp_arena_deinit(&sums->arena);
}
