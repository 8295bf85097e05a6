#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/spaces.h"

enum { PROCESSES = 6, ADDRESSES = 64 };

static uint32_t map(struct tp_spaces *spaces, int32_t pid, enum tp_mmap_type type, uint64_t start,
                    uint64_t end)
{
    return tp_spaces_map(spaces,
                         &(struct tp_mmap){.pid = pid, .type = type, .start = start, .end = end});
}

static void fork_from(struct tp_spaces *spaces, int32_t parent, int32_t pid)
{
    tp_spaces_change(spaces, &(struct tp_process_change){
                                 .pid = pid, .action = TP_PROCESS_CHANGE_FORK, .parent = parent});
}

static void agrees_with_an_array_for_each_process(void **state TP_UNUSED)
{
    uint32_t expected[PROCESSES][ADDRESSES] = {{0}};
    struct tp_spaces spaces = {0};

    for (uint64_t step = 1; step <= 5000; step++) {
        uint64_t random = tp_hash_u64(step);
        int32_t pid = (int32_t)(random % PROCESSES);
        int32_t parent = (int32_t)((random >> 8) % PROCESSES);
        uint64_t start = (random >> 16) % ADDRESSES;
        uint64_t end = TP_MIN(start + (random >> 24) % 12, ADDRESSES);
        uint64_t action = (random >> 32) % 40;

        if (action == 0) {
            tp_spaces_change(
                &spaces, &(struct tp_process_change){.pid = pid, .action = TP_PROCESS_CHANGE_EXEC});
            memset(expected[pid], 0, sizeof expected[pid]);
        } else if (action < 6) {
            fork_from(&spaces, parent, pid);
            memmove(expected[pid], expected[parent], sizeof expected[pid]);
        } else {
            uint32_t row = map(&spaces, pid, TP_MMAP_USER, start, end);

            for (uint64_t address = start; address < end; address++)
                expected[pid][address] = row;
        }
        for (pid = 0; pid < PROCESSES; pid++)
            for (uint64_t address = 0; address < ADDRESSES; address++)
                assert_int_equal(tp_spaces_find(&spaces, pid, false, address),
                                 expected[pid][address]);
    }
    tp_spaces_deinit(&spaces);
}

static void modules_outrank_the_kernel_and_neither_is_user_memory(void **state TP_UNUSED)
{
    struct tp_spaces spaces = {0};
    uint32_t module = map(&spaces, -1, TP_MMAP_MODULE, 100, 200);
    uint32_t kernel = map(&spaces, -1, TP_MMAP_KERNEL, 0, UINT64_MAX);

    assert_int_equal(tp_spaces_find(&spaces, 7, true, 150), module);
    assert_int_equal(tp_spaces_find(&spaces, 8, true, 200), kernel);
    assert_int_equal(tp_spaces_find(&spaces, 7, false, 150), 0);
    assert_int_equal(tp_spaces_row(&spaces, module)->start, 100);
    tp_spaces_deinit(&spaces);
}

static void forks_share_what_they_do_not_change(void **state TP_UNUSED)
{
    enum { MAPPINGS = 100000, FORKS = 10000, PAGE = 4096, NODES_FOR_A_FORK = 100 };
    struct tp_spaces spaces = {0};

    for (uint64_t page = MAPPINGS; page > 0; page--)
        map(&spaces, 1, TP_MMAP_USER, page * PAGE, (page + 1) * PAGE);
    for (int32_t pid = 2; pid < FORKS; pid++) {
        uint64_t start = (uint64_t)pid * PAGE;

        fork_from(&spaces, 1, pid);
        assert_int_equal(tp_spaces_generations(&spaces, pid, false).memory,
                         tp_spaces_generations(&spaces, 1, false).memory);
        map(&spaces, pid, TP_MMAP_USER, start, start + PAGE);
        assert_int_not_equal(tp_spaces_find(&spaces, pid, false, start),
                             tp_spaces_find(&spaces, 1, false, start));
    }
    assert_true(spaces.forest.nodes.count < MAPPINGS + FORKS * NODES_FOR_A_FORK);
    tp_spaces_deinit(&spaces);
}

/* Returns one number for all the executable mappings of a process. */
static uint64_t digest_of_code(const struct tp_spaces *spaces, int32_t pid)
{
    uint64_t digest = 1;

    for (uint64_t address = 0; address < ADDRESSES; address++) {
        uint32_t row = tp_spaces_find(spaces, pid, false, address);
        bool is_code = row != 0 && tp_spaces_row(spaces, row)->executable;

        digest = tp_hash_u64(digest + (is_code ? row : 0)) | 1;
    }
    return digest;
}

static void equal_code_generations_have_the_same_code(void **state TP_UNUSED)
{
    enum { STEPS = 5000 };
    struct tp_spaces spaces = {0};
    struct tp_map digests = {0};

    for (uint64_t step = 1; step <= STEPS; step++) {
        uint64_t random = tp_hash_u64(step);
        int32_t pid = (int32_t)(random % PROCESSES);
        uint64_t start = (random >> 16) % ADDRESSES;
        uint64_t action = (random >> 32) % 40;

        if (action == 0)
            tp_spaces_change(
                &spaces, &(struct tp_process_change){.pid = pid, .action = TP_PROCESS_CHANGE_EXEC});
        else if (action < 4)
            fork_from(&spaces, (int32_t)((random >> 8) % PROCESSES), pid);
        else
            tp_spaces_map(&spaces, &(struct tp_mmap){.pid = pid,
                                                     .start = start,
                                                     .end = start + (random >> 24) % 12,
                                                     .executable = action < 8});

        uint64_t generation = tp_spaces_generations(&spaces, pid, false).code;

        if (tp_map_get(&digests, generation) == 0)
            tp_map_set(&digests, generation, digest_of_code(&spaces, pid));
        assert_int_equal(tp_map_get(&digests, generation), digest_of_code(&spaces, pid));
    }
    assert_true(digests.count < STEPS / 2); /* most mappings are of data */
    tp_map_deinit(&digests);
    tp_spaces_deinit(&spaces);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_array_for_each_process),
        cmocka_unit_test(modules_outrank_the_kernel_and_neither_is_user_memory),
        cmocka_unit_test(forks_share_what_they_do_not_change),
        cmocka_unit_test(equal_code_generations_have_the_same_code),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
