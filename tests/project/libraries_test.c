/* Our wrappers of zstd and protobuf-c, where those libraries do less than a caller would assume. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>
#include <zstd.h>

#include "base/decompress.h"
#include "base/map.h"
#include "base/protobuf.h"
#include "schemas/perfetto.pb-c.h"

enum { PLAIN_SIZE = 300000, CHECKSUM_SIZE = 4 };

static uint8_t plain[PLAIN_SIZE];
static uint8_t unpacked[2 * PLAIN_SIZE + 1];

/* Appends a frame of `plain` that ends with a checksum. */
static void append_frame(struct tp_buffer *packed)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    size_t room = ZSTD_compressBound(PLAIN_SIZE);

    for (size_t i = 0; i < PLAIN_SIZE; i++)
        plain[i] = 'a' + tp_hash_u64(i / 3) % 4;
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);

    size_t size =
        ZSTD_compress2(compressor, tp_buffer_extend(packed, room), room, plain, PLAIN_SIZE);

    assert_false(ZSTD_isError(size));
    packed->size -= room - size;
    ZSTD_freeCCtx(compressor);
}

static size_t unpack(struct tp_decompressor *decompressor, const struct tp_buffer *packed,
                     size_t input_step, size_t output_step)
{
    size_t size = 0;

    for (size_t at = 0; at < packed->size; at += input_step) {
        struct tp_cursor input =
            tp_cursor_over(packed->bytes + at, TP_MIN(input_step, packed->size - at));
        size_t produced;

        do {
            produced = tp_decompress(decompressor, &input, unpacked + size,
                                     TP_MIN(output_step, sizeof unpacked - size));
            size += produced;
        } while (produced > 0);
    }
    return size;
}

static void assert_two_frames_come_out(const struct tp_buffer *packed, bool are_damaged)
{
    static const size_t steps[] = {1, 1000, sizeof unpacked};

    for (size_t in = 0; in < TP_COUNT_OF(steps); in++) {
        for (size_t out = 0; out < TP_COUNT_OF(steps); out++) {
            struct tp_decompressor *decompressor = tp_decompressor_create(TP_CODEC_ZSTD);

            memset(unpacked, 0, sizeof unpacked);
            assert_int_equal(unpack(decompressor, packed, steps[in], steps[out]), 2 * PLAIN_SIZE);
            assert_memory_equal(unpacked, plain, PLAIN_SIZE);
            assert_memory_equal(unpacked + PLAIN_SIZE, plain, PLAIN_SIZE);
            assert_int_equal(tp_decompressor_damage(decompressor) != NULL, are_damaged);
            assert_int_equal(tp_decompressor_is_complete(decompressor), !are_damaged);
            tp_decompressor_destroy(decompressor);
        }
    }
}

static void zstd_gives_all_that_precedes_damage_in_steps_of_any_size(TP_UNUSED void **state)
{
    struct tp_buffer packed = {0};

    append_frame(&packed);
    append_frame(&packed);
    assert_two_frames_come_out(&packed, false);
    packed.bytes[packed.size - CHECKSUM_SIZE] ^= 1;
    assert_two_frames_come_out(&packed, true);
    tp_buffer_deinit(&packed);
}

static void zstd_names_the_limit_on_its_window(TP_UNUSED void **state)
{
    static const uint8_t window_of_256_mib[] = {0x28, 0xb5, 0x2f, 0xfd, 0, (28 - 10) << 3};
    struct tp_decompressor *decompressor = tp_decompressor_create(TP_CODEC_ZSTD);
    struct tp_cursor input = tp_cursor_over(window_of_256_mib, sizeof window_of_256_mib);

    assert_int_equal(tp_decompress(decompressor, &input, unpacked, sizeof unpacked), 0);
    assert_non_null(strstr(tp_decompressor_damage(decompressor), "limit of 128 MiB"));
    tp_decompressor_destroy(decompressor);
}

static const void *unpack_repeats(const ProtobufCMessageDescriptor *descriptor, const char *field,
                                  size_t size, size_t repeats, struct tp_arena *arena)
{
    struct tp_buffer bytes = {0};

    for (size_t i = 0; i < repeats; i++)
        tp_append(&bytes, field, size);

    const void *message =
        tp_proto_unpack(descriptor, tp_cursor_over(bytes.bytes, bytes.size), arena);

    tp_buffer_deinit(&bytes);
    return message;
}

static void a_message_that_merges_into_itself_endlessly_is_refused(TP_UNUSED void **state)
{
    static const char process_with_cmdline[] = {3 << 3 | 2, 3, 2 << 3 | 2, 1, 'x'};
    const ProtobufCMessageDescriptor *descriptor = &perfetto__track_descriptor__descriptor;
    struct tp_arena arena = {0};
    const Perfetto__TrackDescriptor *track =
        unpack_repeats(descriptor, process_with_cmdline, sizeof process_with_cmdline, 10, &arena);

    assert_int_equal(track->process->n_cmdline, 10);
    assert_null(unpack_repeats(descriptor, process_with_cmdline, sizeof process_with_cmdline, 5000,
                               &arena));
    tp_arena_deinit(&arena);
}

static void the_densest_lists_of_messages_are_read(TP_UNUSED void **state)
{
    static const char empty_mapping[] = {(char)(19 << 3 | 2), 1, 0};
    static const char empty_frame[] = {6 << 3 | 2, 0};
    const ProtobufCMessageDescriptor *descriptor = &perfetto__interned_data__descriptor;
    struct tp_arena arena = {0};

    for (size_t count = 0; count < 300; count++) {
        assert_non_null(unpack_repeats(descriptor, empty_mapping, 3, count, &arena));
        assert_non_null(unpack_repeats(descriptor, empty_frame, 2, count, &arena));
        tp_arena_reset(&arena);
    }
    tp_arena_deinit(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zstd_gives_all_that_precedes_damage_in_steps_of_any_size),
        cmocka_unit_test(zstd_names_the_limit_on_its_window),
        cmocka_unit_test(a_message_that_merges_into_itself_endlessly_is_refused),
        cmocka_unit_test(the_densest_lists_of_messages_are_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
