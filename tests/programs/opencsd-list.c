/* Decodes a trace with OpenCSD's C API and images in memory: the tests' oracle and the benchmark's
 * peer. tests/sources/etm/etm_snapshot.py makes its arguments from a snapshot.
 *
 *   opencsd-list list|count FORMAT TRACE [unit PROFILE REGISTER...]... [image ADDRESS FILE]...
 *
 * `list` prints the words of etm-list.c, and `count` only ranges, instructions and exceptions. */
#include <inttypes.h>
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>

#include "base/source.h"
#include "base/text.h"

enum { CONFIGR, TRACEIDR, IDR0, IDR1, IDR2, IDR8, DEVARCH, REGISTER_COUNT };

static uint64_t ranges, instructions, exceptions;
static TP_VEC(struct tp_source *) files;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "opencsd-list: cannot %s\n", what);
        exit(1);
    }
}

static struct tp_cursor read_whole(const char *path)
{
    struct tp_error err = {0};
    struct tp_source *source = tp_source_open(path, &err);

    require(source != NULL && tp_source_make_seekable(source, &err), "open a file");
    TP_PUSH(&files, source);
    return tp_source_peek(source, tp_source_size(source));
}

static ocsd_datapath_resp_t count(const void *context TP_UNUSED, ocsd_trc_index_t index TP_UNUSED,
                                  uint8_t id TP_UNUSED, const ocsd_generic_trace_elem *element)
{
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
        ranges++;
        instructions += element->num_instr_range;
    }
    exceptions += element->elem_type == OCSD_GEN_TRC_ELEM_EXCEPTION;
    return OCSD_RESP_CONT;
}

static void print_range(uint8_t id, const ocsd_generic_trace_elem *range)
{
    bool is_indirect = range->last_i_type == OCSD_INSTR_BR_INDIRECT;
    bool is_branch = is_indirect || range->last_i_type == OCSD_INSTR_BR;
    const char *branch = is_indirect ? "indirect" : "direct";

    printf("%02x range %" PRIx64 " %" PRIx64 " %u %s%s%s\n", id, range->st_addr, range->en_addr,
           range->num_instr_range, is_branch ? branch : "none",
           is_branch && range->last_i_subtype == OCSD_S_INSTR_BR_LINK ? " link" : "",
           is_branch && range->last_instr_exec ? " taken" : "");
}

static ocsd_datapath_resp_t list(const void *context TP_UNUSED, ocsd_trc_index_t index TP_UNUSED,
                                 uint8_t id, const ocsd_generic_trace_elem *element)
{
    static bool in_gap[UINT8_MAX + 1];
    ocsd_gen_trc_elem_t type = element->elem_type;
    uint32_t cycles = element->has_cc ? element->cycle_count : 0;

    if (type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
        print_range(id, element);
    else if (type == OCSD_GEN_TRC_ELEM_EXCEPTION)
        printf("%02x exception %u %" PRIx64 "\n", id, element->exception_number, element->en_addr);
    else if (type == OCSD_GEN_TRC_ELEM_TIMESTAMP)
        printf("%02x timestamp %" PRIu64 " %u\n", id, element->timestamp, cycles);
    else if (type == OCSD_GEN_TRC_ELEM_CYCLE_COUNT)
        printf("%02x cycles %u\n", id, cycles);
    else if (type == OCSD_GEN_TRC_ELEM_EVENT)
        printf("%02x event %u\n", id, element->trace_event.ev_number);
    else if (type == OCSD_GEN_TRC_ELEM_PE_CONTEXT)
        printf("%02x context %d %u %u\n", id, element->context.exception_level,
               element->context.ctxt_id_valid ? element->context.context_id : 0,
               element->context.vmid_valid ? element->context.vmid : 0);
    else if (type == OCSD_GEN_TRC_ELEM_ADDR_NACC && !in_gap[id])
        printf("%02x missing %" PRIx64 "\n", id, element->st_addr);
    else if (type == OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH)
        printf("%02x unknown %u\n", id, element->num_instr_range);
    in_gap[id] = type == OCSD_GEN_TRC_ELEM_ADDR_NACC;
    return OCSD_RESP_CONT;
}

static dcd_tree_handle_t create_tree(const char *format)
{
    if (tp_equal(format, "source_data"))
        return ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
    return ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
                                tp_equal(format, "coresight")
                                    ? OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC
                                    : OCSD_DFRMTR_HAS_FSYNCS | OCSD_DFRMTR_HAS_HSYNCS);
}

/* `words` is the profile (A, M, or M7 for Armv7-M), then the registers. */
static void add_unit(dcd_tree_handle_t tree, char **words)
{
    uint32_t registers[REGISTER_COUNT];
    unsigned char id;

    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers[i] = (uint32_t)strtoul(words[i + 1], NULL, 0);

    bool is_ete = registers[DEVARCH] != 0;
    ocsd_etmv4_cfg etm = {.reg_configr = registers[CONFIGR],
                          .reg_traceidr = registers[TRACEIDR],
                          .reg_idr0 = registers[IDR0],
                          .reg_idr1 = registers[IDR1],
                          .reg_idr2 = registers[IDR2],
                          .reg_idr8 = registers[IDR8],
                          .arch_ver = tp_equal(words[0], "M7") ? ARCH_V7 : ARCH_V8,
                          .core_prof = words[0][0] == 'M' ? profile_CortexM : profile_CortexA};
    ocsd_ete_cfg ete = {.reg_configr = registers[CONFIGR],
                        .reg_traceidr = registers[TRACEIDR],
                        .reg_idr0 = registers[IDR0],
                        .reg_idr1 = registers[IDR1],
                        .reg_idr2 = registers[IDR2],
                        .reg_idr8 = registers[IDR8],
                        .reg_devarch = registers[DEVARCH],
                        .arch_ver = ARCH_AA64,
                        .core_prof = profile_CortexA};

    require(ocsd_dt_create_decoder(tree, is_ete ? OCSD_BUILTIN_DCD_ETE : OCSD_BUILTIN_DCD_ETMV4I,
                                   OCSD_CREATE_FLG_FULL_DECODER, is_ete ? (void *)&ete : &etm,
                                   &id) == OCSD_OK,
            "create a decoder");
}

static void add_image(dcd_tree_handle_t tree, char **words)
{
    struct tp_cursor image = read_whole(words[1]);

    require(ocsd_dt_add_buffer_mem_acc(tree, strtoull(words[0], NULL, 0), OCSD_MEM_SPACE_ANY,
                                       image.next, (uint32_t)image.left) == OCSD_OK,
            "add an image");
}

static void decode(dcd_tree_handle_t tree, struct tp_cursor trace)
{
    for (uint32_t done = 0, used = 0; done < trace.left; done += used) {
        ocsd_datapath_resp_t response = ocsd_dt_process_data(
            tree, OCSD_OP_DATA, done, (uint32_t)trace.left - done, trace.next + done, &used);

        require(OCSD_DATA_RESP_IS_CONT(response) && used > 0, "decode the trace");
    }
    ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
}

int main(int argc, char **argv)
{
    require(argc >= 4, "run without a mode, a format and a trace");

    dcd_tree_handle_t tree = create_tree(argv[2]);
    bool counts = tp_equal(argv[1], "count");

    for (int next = 4; next < argc;) {
        bool is_unit = tp_equal(argv[next], "unit");
        int word_count = is_unit ? 1 + REGISTER_COUNT : 2;

        require(next + word_count < argc, "parse the arguments");
        (is_unit ? add_unit : add_image)(tree, argv + next + 1);
        next += 1 + word_count;
    }
    ocsd_dt_set_gen_elem_outfn(tree, counts ? count : list, NULL);
    decode(tree, read_whole(argv[3]));
    if (counts)
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", ranges, instructions, exceptions);

    ocsd_destroy_dcd_tree(tree);
    for (size_t i = 0; i < files.count; i++)
        tp_source_close(files.items[i]);
    free(files.items);
    return 0;
}
