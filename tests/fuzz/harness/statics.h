/* The fuzzing build puts this before each file of lib/ and tools/. It gathers their variables,
 * so that the harness can give each run those of a process that has just started. */
#pragma clang section data = "tp_data" bss = "tp_bss"
