load ../../support/common
load ../../support/totals

# browse [--firefox] SCENARIO FILE...: see browser/flame.js.
browse() {
    node "$ROOT/tests/browser/flame.js" "$@"
}

# Prints the left edge, top, width and tooltip of each box of an SVG file, which must be valid XML.
boxes() {
    python - "$1" <<'EOF'
import sys
from xml.etree import ElementTree

for title, rect, *_ in ElementTree.parse(sys.argv[1]).findall("{*}g"):
    print(*(round(float(rect.get(key))) for key in ("x", "y", "width")), title.text)
EOF
}

make_awkward_names() {
    make_profile names <<'EOF'
<b>main|5|5 </script><script>alert(1)</script>;<!--<script>;"'><img%20src=x>&amp%3B;a%1B%EF%BF%BF]]> 5
other wait 1
EOF
}

# Writes timed.tps: seeded calls on two threads, on a clock with more digits than a double has.
make_timed() {
    python - <<'END' | python -m support.schedule | record-load | frame-intern -q -o timed.tps
import random

generator = random.Random(1)
time, depths = 1_700_000_000_123_456_789, {"main": 0, "worker": 0}
for _ in range(3000):
    time += generator.randrange(1, 900)
    thread = generator.choice(list(depths))
    enters = generator.random() > depths[thread] / 8
    depths[thread] += 1 if enters else -1
    print(time, f"enter {thread} {generator.choice('abcdefgh')}" if enters else f"leave {thread}")
END
}

# do_jobs [--firefox]: everything that people do with a page, in one start of the browser.
do_jobs() {
    make_app
    make_timed
    make_profile searches --event cycles <<'END'
Dispatcher-1 a.Dispatcher.run 10
Dispatcher-1 [unknown] 20
Dispatcher-1 [kernel.kallsyms] 30
Dispatcher-1 a.Queue.get 5
Dispatcher-1 a.Queue.getAll 7
Dispatcher-1 androidx.constraintlayout.solver.widgets.ConstraintWidgetContainer.layout 28
END
    make_profile processes --event cycles <<<$'ui|7|7 draw 10\npool|8|7 work 20\npool|9|9 work 70'
    make_profile lines --event cycles <<'END'
main main;walk|native|a.out|tree.c|3 20
main main;walk|native|a.out|tree.c|2;walk|native|a.out|tree.c|2;walk|native|a.out|tree.c|3 30
main main;walk|native|a.out|tree.c|2;walk|native|a.out|tree.c|2;leaf 30
main main;walk|native|a.out|tree.c|2;leaf 10
main main;walk|native|a.out|tree.c|0 10
END
    printf 'secret\n\twalk(left);\n\tsum += a<b;\n' >tree.c
    flame-render --embed-source lines.tps -o lines.html
    python -m support.schedule <<'END' | record-load | frame-intern -o states.tps
1000000 in main
1050000 sample main cpu-clock run;parse
1100000 sample main sched:sched_switch run;read
1100000 out main S
1300000 in main
1350000 sample main cpu-clock run;parse
1400000 exit main
END
    for name in app timed states searches processes; do flame-render $name.tps -o $name.html; done
    { echo 'run;wide 1000' && seq -f 'run;narrow%04.0f 1' 0 2999; } | tracepipe - -o crowd.html
    echo "void ns::Pool<$(printf 'ns::Job::go(int),%.0s' {1..200})int>::run() 1" |
        tracepipe - -o long.html

    browse "$@" controls app.html functions app.html history app.html time timed.html \
        searches searches.html processes processes.html lines lines.html crowd crowd.html \
        longName long.html states states.html
}

@test "the page does its jobs in Chromium, with the report's figures" {
    do_jobs
}

@test "the page does its jobs in Firefox, with the report's figures" {
    do_jobs --firefox
}

@test "source text is embedded only on request, and only for lines that have weight" {
    make_profile lines --event cycles <<<$'main f|native|a.out|src/f.c|2 1\nmain g|native|a.out|g.c|1 1'
    mkdir checkout
    printf 'secret\n  hot();\n' >checkout/f.c
    tracepipe lines.tps --source-dir checkout -o plain.html
    assert_equal "$(python -m support.page plain.html source)" ""
    tracepipe lines.tps --embed-source --source-dir checkout -o source.html
    assert_equal "$(python -m support.page source.html source | xargs)" "hot();"
    assert_contains "$(python -m support.page source.html about)" "1 source file was not found, such as g.c"
}

@test "the page names the event, counts samples, and colours frames by type" {
    make_node
    flame-render node.tps >node.html
    browse types node.html
}

@test "names stay text in the page" {
    make_awkward_names
    flame-render --title '</title><i>x' names.tps -o names.html
    browse names names.html
}

@test "the page lists what was lost" {
    make_profile heap --event cycles <<<$'main kept 5\nmain freed -3'
    assert_one_line "$(flame-render heap.tps -o heap.html 2>&1)" "1 stack is left out, since a negative weight"
    browse losses heap.html
    fails_with 1 "negative weight" flame-render --strict heap.tps
}

@test "a heap's page nets what was freed against what was taken, as the report does" {
    python -c '
from sources.perfetto.heap_dumps import Trace, shop
trace = Trace()
shop(trace)
open("app.heapprofd", "wb").write(trace.encoded())'
    tracepipe app.heapprofd -o heap.tps
    assert_equal "$(flame-render --strict --event inuse_space heap.tps -o heap.html 2>&1)" ""
    browse heap heap.html
}

@test "a process that renames itself is one process, and its other threads stay whole" {
    python - <<'END'
from sources.perf import perf_data
recording = perf_data.Recording()
recording.comm(1, 7, "old", is_exec=True)
recording.fork(2, 7, parent=7, tid=8)
recording.comm(3, 7, "pool", tid=8)
recording.sample(4, 7, [0x1000], tid=8)
recording.comm(5, 7, "new")
recording.sample(6, 7, [0x1000], tid=8)
recording.write("perf.data")
END
    tracepipe -q perf.data -o page.html
    assert_equal "$(python -m support.page page.html about | jq -c '[.threads[].name]')" '["pool"]'
}

@test "the page works with 200,000 call sites" {
    awk 'BEGIN { for (i = 0; i < 200000; i++)
        printf "top%d;middle%d;leaf%d 1\n", i / 10000, i / 100 % 100, i % 100 }' >wide.folded
    folded-tokenize wide.folded | flame-render -o wide.html
    browse wide wide.html
}

@test "the page and SVG work with a stack 50,000 deep" {
    { seq -s ';' -f 'step%.0f' 0 49999 | tr '\n' ' ' && echo 7; } | folded-tokenize >deep.tps
    flame-render deep.tps -o deep.html
    browse deep deep.html
    flame-render deep.tps -o deep.svg
    assert_equal "$(grep -c '^<g>' deep.svg)" 50001
}

@test "SVG boxes are as wide as their weight, widest first, below their caller" {
    make_app
    flame-render --weight cpu --root none app.tps -o app.svg
    assert_equal "$(boxes app.svg | sort -k2,2n -k1,1n)" "\
16 66 1247 all (wall time: 1.00 s, 100.0%; CPU time: 51.0 ms, 100.0%)
16 84 1223 app.Main.run (wall time: 100 ms, 10.0%; CPU time: 50.0 ms, 98.0%)
1240 84 23 java.lang.Object.wait (wall time: 900 ms, 90.0%; CPU time: 1.00 ms, 2.0%)
16 102 733 app.io.Disk\$Reader.read (wall time: 30.0 ms, 3.0%; CPU time: 30.0 ms, 58.8%)
750 102 366 app.ui.View.draw (wall time: 60.0 ms, 6.0%; CPU time: 15.0 ms, 29.4%)
750 120 121 app.ui.View.draw (wall time: 20.0 ms, 2.0%; CPU time: 5.00 ms, 9.8%)"
}

@test "SVG labels keep the function, and warnings stay inside the picture" {
    make_profile long --event cycles <<'END'
main wide 90
main outer::inner::deeper::Pool<outer::Job>::run(int) 10
main freed -1
END
    flame-render --format svg long.tps >long.svg
    assert_contains "$(sed -n 's/.*>\([^<]*\)<\/text><\/g>/\1/p' long.svg)" "Pool::run"

    local detail
    detail=$(printf 'word%03d ' {1..100})
    { cat long && cat <<END; } | record-load | flame-render -q --weight period -o wrapped.svg
{"kind": "event", "id": 2, "name": "$detail", "type": "samples"}
{"kind": "total", "event_id": 2, "thread_id": 1, "callsite": 1, "count": 1}
END
    sed -n 's/.*"#a35200">\(.*\)<\/text>/\1/p' wrapped.svg >warnings
    assert_contains "$(tr '\n' ' ' <warnings)" "${detail% }"
    (($(wc -L <warnings) <= 1248 * 100 / 665))
}

@test "the suffix picks SVG in either case, as it does for the driver" {
    make_app
    flame-render app.tps -o APP.SVG
    flame-render --format svg app.tps | cmp - APP.SVG
}

@test "names stay text in SVG" {
    make_awkward_names
    flame-render --format svg --title $'<\xff>' names.tps >names.svg
    run boxes names.svg
    assert_contains "$output" " </script><script>alert(1)</script> (wall"
    assert_contains "$output" " \"'><img src=x>&amp; (wall"
    assert_contains "$output" " a �]]> (wall"
}

@test "a profile with no weight still gives a picture" {
    make_profile idle </dev/null
    flame-render idle.tps -o idle.svg
    assert_equal "$(boxes idle.svg)" ""
    flame-render idle.tps -o idle.html
    browse empty idle.html
}

@test "the main thread stays apart from its namesakes, and is passed over if it only starts them" {
    first_view() {
        flame-render "$1" -o page.html
        python -m support.page page.html about | jq -c '[[.threads[].name], .firstThread]'
    }
    make_profile node --event cycles <<<$'node|7|7 serve 10\nnode|8|7 compile 60\nnode|9|7 collect 30'
    make_profile java --event cycles <<<$'java|7|7 launch 1\njava|8|7 work 99'
    assert_equal "$(first_view node.tps)" '[["node","node (other threads)"],0]'
    assert_equal "$(first_view java.tps)" '[["java","java (other threads)"],-1]'
}

@test "the order of the inputs does not change the page" {
    make_app
    make_profile more <<<'main app.Main.run;org.lib.Json.parse 5'
    cmp <(flame-render app.tps more.tps) <(cat more.tps app.tps | flame-render)
}

@test "a real trace opens on its main thread, with the known total on all threads" {
    need_corpus
    art-tokenize -q "$CORPUS/art/fenix-buffered.trace.gz" | frame-intern -q -o a.tps
    flame-render a.tps -o a.html
    browse fenix a.html time a.html
}
