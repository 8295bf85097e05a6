#!/usr/bin/env bats
# What a perf.data file holds that is not read.

load ../../support/common

@test "records and parts of samples that are not read are named once, with their counts" {
    python -c "from sources.perf.perf_data import *
r = Recording([Event(branch_type=8)])
for time in 1, 2:
    r.sample(time, 10, [0x1000], branches=[(0x1000, 0x2000, 0)])
for kind in 5, 5, 5, 19:
    r.add_timed(kind, bytes(24), 3, 10, 10)
r.add(69, bytes(8))
r.add(99)
r.write('perf.data')
r.write('pipe.data', pipe=True)"
    for file in perf.data pipe.data; do
        assert_equal "$(tracepipe -q "$file" | grep 'not read' | sort -r)" \
            "  5 records were not read: 3 THROTTLE, 1 CGROUP, 1 of type 99.
  2 samples also hold recent branches, which were not read."
    done
}
