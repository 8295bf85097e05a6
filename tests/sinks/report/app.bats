#!/usr/bin/env bats
# An app's own view in the report of a system trace.

load ../../support/common

trace_with() {
    python "$BATS_TEST_DIRNAME/shop_launch.py" t.pftrace "$@"
}

launch_trace() {
    trace_with 10 'S|5|launching: com.shop|0' 110 'F|5|launching: com.shop|0'
}

# Prints the report from its line about the app to its last janky frame, with single spaces.
app_view() {
    tracepipe --strict "$@" | awk '/^(App|Launches|Janky)/ { on = 1 } /^Janky/ { last = 1 }
        last && $0 == "" { on = 0 } on && NF { $1 = $1; print }'
}

@test "the report leads with the launched app, with or without --process" {
    launch_trace
    local expected="App com.shop, pid 10
Launch 100.0 ms: --time @0.010000000s..@0.110000000s
Main 25.0 ms running, 5.0 ms runnable, 60.0 ms sleeping, 10.0 ms with no state
Main thread's slices in the launch
total % running runnable sleeping slice
62.0 ms 62.0 17.0 ms 5.0 ms 40.0 ms bindApplication
58.0 ms 58.0 13.0 ms 5.0 ms 40.0 ms inflate
28.0 ms 28.0 8.0 ms 20.0 ms [no slice]
Main thread's longest waits in the launch
wait at state woken by slice
40.0 ms +20.0 ms sleeping binder (system_server) inflate
20.0 ms +80.0 ms sleeping [no slice]
5.0 ms +60.0 ms runnable inflate
Janky frames: 2 of the app's 3
frame --time cause
30.0 ms @0.150000000s..@0.180000000s App Deadline Missed
18.0 ms @0.130000000s..@0.148000000s Display HAL"
    assert_equal "$(app_view t.pftrace)" "$expected"
    assert_equal "$(app_view t.pftrace --process '^com.shop$')" "$expected"
    tracepipe t.pftrace -o t.tps
    assert_equal "$(app_view t.tps)" "$expected"
    assert_equal "$(tracepipe t.pftrace --by thread | grep -c '^App')" 0
}

@test "--process names another app, and a frame's --time shows that frame" {
    launch_trace
    assert_equal "$(app_view t.pftrace --process shopping)" "App com.shopping, pid 30
Main 42.0 ms running
Janky frames: 1 of the app's 1
frame --time cause
90.0 ms @0.100000000s..@0.190000000s App Deadline Missed"
    assert_equal "$(tracepipe t.pftrace --time @0.150000000s..@0.180000000s --thread main --format folded |
        cut -d' ' -f1)" "com.shop;draw"
    assert_equal "$(tracepipe t.pftrace --time @0.05s.. | grep -c '^Launch')" 0
}

@test "with no launch, the janky frames of every app are listed" {
    trace_with
    assert_equal "$(app_view t.pftrace | head -n 3)" "Janky frames: 3 of 4
frame --time app cause
90.0 ms @0.100000000s..@0.190000000s com.shopping App Deadline Missed"
}

@test "a launch marked by id has its type, and of several the slowest leads" {
    trace_with 10 'S|5|launchingActivity#1|0' 40 'F|5|launchingActivity#1|0' \
        41 'I|5|launchingActivity#1:completed-cold:com.shop' \
        42 'S|5|launchingActivity#2|0' 92 'F|5|launchingActivity#2|0' \
        93 'I|5|launchingActivity#2:completed-hot:com.shop'
    assert_equal "$(app_view t.pftrace | head -n 6)" "Launches and their main threads
launch running runnable sleeping type --time app
50.0 ms 15.0 ms 5.0 ms 30.0 ms hot @0.042000000s..@0.092000000s com.shop
30.0 ms 10.0 ms 10.0 ms cold @0.010000000s..@0.040000000s com.shop
App com.shop, pid 10
Launch 50.0 ms, hot: --time @0.042000000s..@0.092000000s"
}

@test "a real warm start has the times that a separate reader found" {
    need_corpus
    local trace=$CORPUS/timelines/api32_startup_warm.perfetto-trace.zst
    assert_equal "$(app_view "$trace" | head -n 3)" \
        "App androidx.benchmark.integration.macrobenchmark.target, pid 7663
Launch 144.5 ms: --time @157479.798544912s..@157479.943088125s
Main 12.3 ms running, 2.3 ms runnable, 129.9 ms sleeping"
}
